"""Every release opens, verifies and reads the stores that earlier ones wrote."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import governance
from governance.store import arrivals, references, runs
from governance.store.schema import evidence_tables, metadata

RELEASES = Path(__file__).parent / "releases"


def counts(database):
    tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()]
    return {name: database.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in tables}


def restore(project, path):
    """Load a release's store, and return what its heading records and the rows of each table."""
    text = path.read_text(encoding="utf-8")
    shutil.copy(RELEASES / "governance.toml", project.config)
    with closing(sqlite3.connect(project.folder / "governance.db")) as database:
        database.executescript(text)
        return dict(re.findall(r"^-- (\w+) (\S+)$", text, re.MULTILINE)), counts(database)


def test_this_release_has_a_small_store_with_rows_in_every_table(project):
    _, rows = restore(project, path := RELEASES / f"{governance.__version__}.sql")
    evidence_tables()  # imports every table
    assert {name for name, n in rows.items() if n} == {*metadata.tables, "governance_version"}
    assert path.stat().st_size < 300_000


@pytest.mark.parametrize("path", sorted(RELEASES.glob("*.sql")), ids=lambda path: path.stem)
def test_a_released_store_is_opened_whole_verified_and_read(project, cli, path):
    def command(*words, status=0):
        result = cli(*words, "--config", project.config, "--json")
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if result.stdout else result.stderr

    def page(*words):
        return Path(command("report", "credit", *words)["report"]).read_text(encoding="utf-8")

    recorded, rows = restore(project, path)
    command("verify", "--head", recorded["head"])
    assert all(project.sql(f"SELECT count(*) FROM {name}")[0][0] >= n for name, n in rows.items())

    with project.store() as store, store.reading() as connection:
        stored = [runs.from_row(row) for row in connection.execute(runs.runs.select())]
        assert max(run.revision for run in stored) > 1
        assert all(runs.summaries_of(connection, stored))
        assert any(runs.signals_of(connection, stored))
        for row in connection.execute(references.references.select()).all():
            assert sum(profile.rows for profile in references.load(connection, row.id).profiles) == row.row_count
        assert arrivals.load(connection, "credit")

    assert "<svg" in page()
    assert "The feed of ages is down." in page("--period", "2026-01")
    assert "Repair the feed." in page("--issued", 1)
    assert [(each["state"], "age" in each["columns"]) for each in command("alerts", "list")] == [("acknowledged", True)]
    assert command("explain", "credit", recorded["explained"], "--issue", 1)["reasons"][0]["text"] == "Your income"
    assert "was erased" in command("explain", "credit", recorded["erased"], status=2)
    assert "legal hold 1" in command("erase", "credit", recorded["explained"], status=2)
    command("verify", "--head", recorded["head"])
