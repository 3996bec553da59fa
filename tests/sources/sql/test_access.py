import socket
import sqlite3
import subprocess
import sys
import traceback
from contextlib import closing

import pytest
import sqlalchemy as sa

from governance import databases
from governance.config import SourceSpec
from governance.errors import GovernanceError, InputError
from governance.events import Kind, Layout
from governance.sources.sql import SqlSource, table_names

IDS = Layout({"id": Kind.NUMBER})
PASSWORD = "hunter" + "2"  # in two parts, so that no line of a traceback holds it


def failure(url):
    with pytest.raises(GovernanceError) as caught:
        list(SqlSource(SourceSpec(url=url, table="events")).batches(IDS, None))
    assert PASSWORD not in "".join(traceback.format_exception(caught.value))
    return caught.value


def test_views_and_awkward_names(db):
    db.fill("x REAL", [(1.5,)])
    db.run('CREATE VIEW "Prêts 100%" AS SELECT id, x AS "Größe: 5%", x AS "select" FROM events')
    source = db.source(table="Prêts 100%")
    assert table_names(db.url) == ["Prêts 100%", "events"]
    assert source.columns() == ["id", "Größe: 5%", "select"]
    assert db.read(source, **{"Größe: 5%": Kind.NUMBER, "select": Kind.LEVEL})["Größe: 5%"] == [1.5]
    assert source.peek(1)["select"].to_pylist() == [1.5]


def test_a_table_in_a_schema(warehouse):
    db = warehouse("postgresql")
    db.run('CREATE SCHEMA "Risk"', 'CREATE TABLE "Risk"."events.v2" AS SELECT 7 AS id')
    assert db.read(db.source(table='Risk."events.v2"')) == {"id": [7]}


@pytest.mark.parametrize("ending", ["", ";", " -- it's done", "; -- done;\n /* really */ "])
def test_a_query_is_run_as_written(db, ending):
    db.fill("c TEXT", [("a :b %(c)s ?;",), ("other",)])
    query = f"-- 100% of :these\nWITH e AS (SELECT * FROM events) SELECT * FROM e WHERE c LIKE '% :b %(c)s ?;'{ending}"
    assert db.read(db.source(query=query), c=Kind.LEVEL) == {"id": [0], "c": ["a :b %(c)s ?;"]}


def test_an_empty_table_has_columns_and_no_events(db):
    db.run("CREATE TABLE events (id INTEGER, at TEXT)")
    assert db.source().peek(5).to_pydict() == {"id": [], "at": []}
    assert db.read(at=Kind.TIME) == {"id": []}


def test_a_sqlite_table_without_rowid(warehouse):
    db = warehouse("sqlite")
    db.run("CREATE TABLE events (id INTEGER PRIMARY KEY) WITHOUT ROWID", "INSERT INTO events VALUES (1), (1025)")
    assert db.read() == {"id": [1, 1025]}


@pytest.mark.usefixtures("small_batches")
def test_rows_written_during_a_sqlite_read_are_left_for_the_next(warehouse):
    db = warehouse("sqlite")
    db.fill("x REAL", [(1,)] * 9_000)
    db.run("PRAGMA journal_mode = WAL")
    batches = db.source().batches(IDS, None)
    first = next(batches)
    # From another process, as a scoring service would.
    write = "import sqlite3, sys; sqlite3.connect(sys.argv[1], isolation_level=None).execute('DELETE FROM events')"
    subprocess.run([sys.executable, "-c", write, sa.make_url(db.url).database], check=True)
    assert len(first) + sum(map(len, batches)) == 9_000


def test_mistakes_name_the_fix(db):
    db.fill("x REAL", [(1,)])
    with pytest.raises(InputError, match=r"no table 'event'\. Did you mean 'events'"):
        db.source(table="event").columns()
    with pytest.raises(InputError, match=r"no column 'ids'.*Did you mean 'id'"):
        db.source().batches(Layout({"ids": Kind.ID}), None)
    for query in ("SELEKT 1", "SELECT nothing_here FROM events", "DELETE FROM events"):
        with pytest.raises(InputError, match="Correct the source's"):
            db.source(query=query).columns()


def test_a_column_dropped_after_opening_is_an_error_and_never_a_constant(db):
    db.fill('"Old" REAL', [(1,)])
    source = db.source()
    source.columns()
    db.run('ALTER TABLE events DROP COLUMN "Old"')
    with pytest.raises(InputError, match="Old"):
        list(source.batches(Layout({"Old": Kind.LEVEL}), None))


@pytest.mark.parametrize(("dialect", "call"), [("postgresql", "nextval('tally')"), ("mariadb", "nextval(tally)")])
def test_a_query_cannot_write(warehouse, dialect, call):
    db = warehouse(dialect)
    db.run("CREATE SEQUENCE tally")
    with pytest.raises(InputError, match=r"(?i)read.only"):
        db.read(db.source(query=f"SELECT {call} AS id"))
    with pytest.raises(InputError, match=r"(?i)read.only"):
        db.source(query=f"SELECT {call} AS id").peek(1)
    assert db.run(f"SELECT {call}") == [(1,)]


@pytest.mark.parametrize(
    ("dialect", "query"),
    [
        ("postgresql", "SELECT generate_series(1, 50000000) AS id"),
        ("mariadb", "SELECT seq AS id FROM seq_1_to_50000000"),
    ],
)
def test_a_lost_connection_is_never_taken_for_the_end(warehouse, dialect, query):
    db = warehouse(dialect)
    batches = db.source(query=query).batches(IDS, None)
    next(batches)
    if dialect == "postgresql":
        others = "datname = current_database() AND pid != pg_backend_pid()"
        db.run(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}")
    else:
        others = db.run("SELECT id FROM information_schema.processlist WHERE db = database() AND id != connection_id()")
        db.run(*(f"KILL {number}" for (number,) in others))
    with pytest.raises(GovernanceError, match="failed") as caught:
        list(batches)
    assert caught.value.exit_status == 1


def test_an_abandoned_read_leaves_the_source_usable(db, small_batches):
    db.fill("x REAL", [(1,)] * 5_000)
    source = db.source()
    with closing(source.batches(IDS, None)) as batches:
        next(batches)
    assert len(db.read(source)["id"]) == 5_000


def test_a_mistyped_sqlite_path_creates_nothing(tmp_path):
    assert "no SQLite database" in str(failure(f"sqlite:///{tmp_path}/typo.db"))
    assert not list(tmp_path.iterdir())


def test_a_file_that_is_no_database(tmp_path):
    (tmp_path / "events.db").write_text("id,score\n" * 50)
    assert isinstance(failure(f"sqlite:///{tmp_path}/events.db"), InputError)


def test_a_sqlite_path_with_awkward_characters(tmp_path):
    path = tmp_path / "prêts #1.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE events (id)")
    assert table_names(f"sqlite:///{path}") == ["events"]


@pytest.mark.parametrize("scheme", ["postgresql", "postgres", "mysql", "mariadb"])
def test_an_unreachable_server_is_a_failure_of_the_work(scheme):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        error = failure(f"{scheme}://me:{PASSWORD}@127.0.0.1:{deaf.getsockname()[1]}/risk")
    assert (error.exit_status, str(error)[:17]) == (1, "Cannot connect to")


@pytest.mark.parametrize("dialect", ["postgresql", "mariadb"])
def test_an_unknown_option_or_database_is_the_users_to_correct(warehouse, dialect):
    url = warehouse(dialect).url
    assert isinstance(failure(f"{url}?colour=red"), InputError)
    assert isinstance(failure(f"{url}_typo"), InputError)


@pytest.mark.parametrize("url", ["nosuch://me:{}@host/db", "postgresql://me:a@{}@host/db", "mysql://me:{}/db"])
def test_a_bad_url_is_not_repeated(url):
    assert isinstance(failure(url.format(PASSWORD)), InputError)


@pytest.mark.parametrize(("scheme", "driver"), [("postgresql", "psycopg"), ("mysql", "pymysql")])
def test_a_missing_driver_names_its_extra(monkeypatch, scheme, driver):
    monkeypatch.setitem(sys.modules, driver, None)
    assert f"model-governance[{scheme}]" in str(failure(f"{scheme}://me:{PASSWORD}@host/risk"))


def test_names_and_messages_hold_no_secret():
    url = "postgresql+psycopg://me:p%40ss@host:5432/risk?sslpassword=other"
    assert databases.without_secrets(url) == "postgresql://host:5432/risk"
    assert databases.describe(OSError("tried p@ss, p%40ss and other.\nmore"), url) == "tried ***, *** and ***"
