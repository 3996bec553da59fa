import bz2
import gzip
import zipfile
from datetime import UTC, date, datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from governance.config import SourceSpec
from governance.errors import InputError
from governance.events import Kind, Layout
from governance.sources import files, open_source, read

LAYOUT = Layout({"day": Kind.TIME, "amount": Kind.NUMBER, "code": Kind.LEVEL}, "day")
CLEAN = "day,amount,code\n2026-01-31,1234.5,007\n2026-02-01,0.25,NA\n"
EVENTS = [
    {"day": datetime(2026, 1, 31, tzinfo=UTC), "amount": 1234.5, "code": "007"},
    {"day": datetime(2026, 2, 1, tzinfo=UTC), "amount": 0.25, "code": "NA"},
]


def events(path, content=None, **settings):
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    source = open_source(SourceSpec(path=path, **settings))
    return [row for batch in read(source, LAYOUT) for row in batch.to_pylist()]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.strip(),
        CLEAN.replace("code\n", "code\n,(EUR),-\n") + "Total,1234.75,\n",
        CLEAN.replace(",", "\t"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ", "),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Scores, January\n\n" + CLEAN + "\n,,\n  \n",
        "Scores,,\nExported,2026-02-02,\n,,\n" + CLEAN,
        "sep=;\n Day ;AMOUNT;code\n31.01.2026;1.234,5;007\n01.02.2026;0,25;NA\n",
        ',day,amount,code\n0,1/31/2026,"1,234.50",007\n1,2/1/2026,.25,NA\n',
        "day,amount,code\n\uff12\uff10\uff12\uff16/01/31,\uff11\uff12\uff13\uff14\uff0e\uff15,007\n2026-02-01,0.25,NA\n",
        "day,amount,code\n2026-01-31,1234.5,007,\n2026-02-01,0.25,NA,\n",
    ],
)
@pytest.mark.parametrize("kept_bytes", [0, files.KEPT_BYTES])
def test_a_file_saved_the_ordinary_way(tmp_path, monkeypatch, content, kept_bytes):
    monkeypatch.setattr(files, "KEPT_BYTES", kept_bytes)
    assert events(tmp_path / "events.csv", content) == EVENTS


def test_compression(tmp_path):
    assert events(tmp_path / "e.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)) == EVENTS
    assert events(tmp_path / "e.csv.bz2", bz2.compress(CLEAN.encode())) == EVENTS
    assert events(tmp_path / "e.CSV.zst", pa.compress(CLEAN.encode(), "zstd", asbytes=True)) == EVENTS
    with zipfile.ZipFile(tmp_path / "e.zip", "w") as archive:
        archive.writestr("e.csv", CLEAN)
        archive.writestr("__MACOSX/._e.csv", "")
    assert events(tmp_path / "e.zip") == EVENTS


def test_parquet(tmp_path):
    pq.write_table(pa.Table.from_pylist(EVENTS), tmp_path / "e.parquet")
    assert events(tmp_path / "e.parquet") == EVENTS


def test_json_lines_whose_types_vary(tmp_path):
    lines = (
        '{"day": "2026-01-31", "amount": "1234.5", "code": "007"}\n\n{"code": "NA", "day": 20260201, "amount": 0.25}'
    )
    assert events(tmp_path / "e.jsonl", lines) == EVENTS


def test_a_workbook_with_a_title_and_then_a_second_sheet(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "e.xlsx"
    for row in ["Scores"], [], list(LAYOUT.kinds), [date(2026, 1, 31), "1234.5", "007"], [], ["2026-02-01", 0.25, "NA"]:
        book.active.append(row)
    notes = book.create_sheet("Notes")
    book.save(path)
    assert events(path) == EVENTS
    for row in ["Read me"], [], ["Scores of January, one row for each event."], ["Exported", date(2026, 2, 2)]:
        notes.append(row)
    book.move_sheet(notes, -1)
    book.save(path)
    assert events(path) == EVENTS
    notes.append(["2026-01-01", 5, "A"])
    book.save(path)
    assert events(path, sheet="Sheet") == EVENTS
    with pytest.raises(InputError, match=r"'Notes' and 'Sheet'\. Set sheet"):
        events(path)


@pytest.mark.parametrize("content", ["", "\n\n", "day,amount,code", "day,amount,code\n,,\n"])
def test_no_rows_are_no_batches(tmp_path, content):
    assert events(tmp_path / "e.csv", content) == []


def test_settings_settle_what_is_ambiguous(tmp_path):
    path, content = tmp_path / "e.csv", "day;amount\n03/04/2026;1.234\n"
    with pytest.raises(InputError, match=r"e\.csv holds '03/04/2026'.*date_format"):
        events(path, content, decimal=",")
    with pytest.raises(InputError, match=r"e\.csv holds '1\.234'.*decimal"):
        events(path, date_format="%d/%m/%Y")
    assert events(path, date_format="%d/%m/%Y", decimal=",") == [
        {"day": datetime(2026, 4, 3, tzinfo=UTC), "amount": 1234}
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("e.csv", None, "does not exist"),
        ("e.pdf", "%PDF", "Save it as .csv"),
        ("e.csv", CLEAN + "2026-02-02,1\n", "row 4 has 2 cells, but the header has 3"),
        ("e.csv", CLEAN.replace("007", '"007'), "never closed"),
        ("e.csv", CLEAN.replace("code", "day"), "more than one column named 'day'"),
        ("e.csv", CLEAN.partition("\n")[2], "no header"),
        ("e.csv", CLEAN.encode("utf-16"), "not UTF-8"),
        ("e.csv", CLEAN.replace("NA", "é").encode("cp1252"), "not UTF-8"),
        ("e.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)[:30], "cannot be read"),
        ("e.parquet", CLEAN, "cannot be read"),
        ("e.xlsx", CLEAN, "cannot be read"),
        ("e.jsonl", '{"day": 1}\n{"day"', "line 2"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        events(tmp_path / name, content)
