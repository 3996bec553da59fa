"""Users' text stays text, and secrets and rare values stay out, in every table and file that is written."""

import csv
import gzip
import json
from contextlib import suppress

import pyarrow as pa
import sqlalchemy as sa

from tests.project import day, events

MARKUP = "=</text></style><!--sign-offs--><script>{{ 7 * 7 }}'; --"


def stored(url):
    """Yield every cell of every table, unpacked."""
    engine, tables = sa.create_engine(url, poolclass=sa.NullPool), sa.MetaData()
    tables.reflect(engine)
    with engine.connect() as connection:
        for cell in (cell for t in tables.sorted_tables for row in connection.execute(t.select()) for cell in row):
            if isinstance(cell, bytes):
                for unpack in (gzip.decompress, lambda b: pa.CompressedInputStream(pa.BufferReader(b), "zstd").read()):
                    with suppress(OSError):
                        cell = unpack(cell)
            yield str(cell)


def test_text_stays_text_and_secrets_and_rare_values_stay_out(blank, cli, new_database):
    frame = events(days=17, per_day=200).rename(columns={"income": MARKUP})
    frame[MARKUP] += 3 * (frame.day >= 15)
    frame.loc[frame.channel == "web", "channel"] = MARKUP
    frame.loc[:8, "channel"] = "rare-in-reference"
    frame.loc[frame.index[-9:], "channel"] = "rare-and-new"
    frame.loc[frame.index[-60:-9], "channel"] = "common-and-new"
    text = json.dumps(MARKUP)
    source, store = (sa.make_url(new_database("postgresql")) for _ in range(2))
    source, store = (url if url.password else url.set(password="open-sesame") for url in (source, store))
    frame.to_sql("events", sa.create_engine(source, poolclass=sa.NullPool), index=False)
    blank.config.write_text(f"""
        store.url = "{store.render_as_string(False)}"
        [models.{text}]
        source = {{ url = "{source.render_as_string(False)}", table = "events" }}
        reference = {{ start = {day(0)}, end = {day(14)}, reason = {text} }}
        inventory = {{ owner = {text}, limitations = [{text}] }}
        [models.{text}.columns]
        time = "scored_at"
        score = "score"
        label = "label"
        numeric = [{text}]
        categorical = ["channel"]
        segments = ["channel"]
    """)
    period = ("report", MARKUP, "--period", "2026-01")
    commands = [
        ("run", "--as-of", day(17)),
        (*period, "--issue", "--who", MARKUP),
        ("sign", MARKUP, 1, "--role", MARKUP, "--decision", "rejected", "--comment", MARKUP),
        *((*period, "--format", each) for each in ("html", "csv", "json")),
        ("verify", "--recompute"),
    ]
    results = [cli(*words, "--config", blank.config) for words in commands]
    assert [result.exit_code for result in results] == [3, 0, 0, 0, 0, 0, 0], [each.output for each in results]

    files = {path: path.read_text() for path in (blank.folder / "reports").rglob("*.*") if path.suffix}
    everything = " ".join([*files.values(), *stored(store), *(result.output for result in results)])
    assert "common-and-new" in everything
    for hidden in ("open-sesame", f":{source.password}@", "rare-in-reference", "rare-and-new"):
        assert hidden not in everything
    assert {path.suffix for path in files} == {".html", ".csv", ".json"}
    for path, content in files.items():
        if path.suffix == ".html":
            assert "<script" not in content
            assert "&lt;script&gt;{{ 7 * 7 }}" in content
        if path.suffix == ".csv":
            assert not any(cell.startswith("=") for row in csv.reader(content.splitlines()) for cell in row)
