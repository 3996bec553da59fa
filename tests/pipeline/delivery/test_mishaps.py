"""A full disk, a read-only folder, a locked store and Ctrl-C each say what happened, and leave the store whole."""

import signal
import sqlite3
from contextlib import closing, contextmanager

import pytest
import sqlalchemy as sa

from tests.pipeline.delivery import mishaps
from tests.project import day


@pytest.fixture
def begun(office):
    """One window is stored. Two more are due, and the test must leave them to be finished."""
    office.set_up(faulty=[16]).run(15)
    yield office
    assert office.run(17, patience=0).exit_status == 3
    office.assert_all_once()
    assert not list(office.project.folder.rglob("*.tmp"))


@contextmanager
def pragma(setting):
    def apply(connection):
        connection.exec_driver_sql(f"PRAGMA {setting}")
        connection.rollback()

    sa.event.listen(sa.Engine, "engine_connect", apply)
    try:
        yield
    finally:
        sa.event.remove(sa.Engine, "engine_connect", apply)


def test_a_full_disk(cli, begun):
    with pragma("max_page_count = 1"):  # the file may keep its size, and no more
        result = cli("run", "--as-of", day(17), "--config", begun.project.config)
    assert result.exit_code == 1
    assert "keeps what it had: database or disk is full" in result.stderr


def test_a_write_that_the_system_cuts_short(begun):
    ending = mishaps.run(begun, 17, mishaps.limit_files, 70_000)
    assert ending.status == 1
    assert "keeps what it had: disk I/O error" in ending.said
    assert "Traceback" not in ending.said


@pytest.mark.parametrize(
    ("folder", "message"),
    [(".", "keeps what it had: attempt to write a readonly database"), ("reports/credit", "Permission denied")],
)
def test_a_read_only_folder(begun, folder, message):
    (begun.project.folder / folder).chmod(0o500)
    ending = mishaps.run(begun, 17, mishaps.obey_permissions)
    (begun.project.folder / folder).chmod(0o700)
    assert ending.status == 1
    assert message in ending.said
    assert "Traceback" not in ending.said


def test_a_locked_store(cli, begun):
    with closing(sqlite3.connect(begun.project.folder / "governance.db")) as other, pragma("busy_timeout = 10"):
        other.execute("BEGIN IMMEDIATE")
        result = cli("run", "--as-of", day(17), "--config", begun.project.config)
    assert result.exit_code == 1
    assert "keeps what it had: database is locked" in result.stderr


def test_ctrl_c(begun):
    ending = mishaps.run(begun, 17, mishaps.signal_after, signal.SIGINT, "store.findings", "save", 3)
    assert ending.status == 130
    assert ending.said == "Error: Interrupted. What was finished is stored, and the next run takes up the rest.\n"
    assert begun.project.sql("SELECT count(*) FROM runs WHERE stage = 'inputs'") == [(2,)]
    assert begun.project.sql("SELECT name FROM leases") == []


def test_a_backup_takes_the_place_of_a_lost_store(begun):
    store = begun.project.folder / "governance.db"
    with closing(sqlite3.connect(store)) as database:
        database.execute("VACUUM INTO ?", [str(store.with_name("backup.db"))])
    begun.run(16)
    store.with_name("backup.db").replace(store)
    assert begun.run(17).models[0].evaluated == 2
