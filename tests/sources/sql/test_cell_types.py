from datetime import UTC, datetime
from decimal import Decimal
from uuid import UUID

import numpy as np
import pytest
from numpy.testing import assert_equal

from governance.events import INVALID, MISSING, Kind, Layout
from governance.sources.sql.database import Database

KEY = UUID("f81d4fae-7dec-11d0-a765-00a0c91e6bf6")
AWKWARD = 'naïve, "quoted"\r\n100% 🙂'


@pytest.mark.parametrize("reader", ["arrow", "sqlalchemy"])
def test_every_database_and_reader_gives_the_same_events(db, reader):
    db.fill(
        "at TIMESTAMP(6) NULL, x DOUBLE PRECISION, n NUMERIC(10,5), code NUMERIC(10,5), y BOOLEAN, c TEXT, big BIGINT",
        [
            ("2026-02-01 10:00:00.123456", 0.1 + 0.2, Decimal("0.25"), 10, True, AWKWARD, 2**53 + 1),
            ("2026-02-01 23:59:59", -1e300, Decimal("1.234"), Decimal("1.5"), False, "007", -(2**63) + 1),
            (None,) * 7,
        ],
    )
    source = db.source()
    if reader == "sqlalchemy":
        source._database = Database(db.url)
    events = db.read(
        source, at=Kind.TIME, x=Kind.NUMBER, n=Kind.NUMBER, code=Kind.LEVEL, y=Kind.LABEL, c=Kind.LEVEL, big=Kind.ID
    )
    assert_equal(
        events,
        {
            "id": [0, 1, 2],
            "at": [datetime(2026, 2, 1, 10, 0, 0, 123456, UTC), datetime(2026, 2, 1, 23, 59, 59, 0, UTC), None],
            "x": [0.1 + 0.2, -1e300, MISSING],
            "n": [0.25, 1.234, MISSING],
            "code": ["10", "1.5", None],
            "y": [1, 0, MISSING],
            "c": [AWKWARD, "007", None],
            "big": ["9007199254740993", "-9223372036854775807", None],
        },
    )


def test_a_lone_column_of_nulls_keeps_its_rows(db):
    db.fill("x REAL", [(None,), (None,), (1,), (None,)])
    assert sum(map(len, db.source().batches(Layout({"x": Kind.NUMBER}), None))) == 4


def test_a_column_retyped_as_text_is_still_read_as_numbers(db):
    db.fill("x TEXT", [("0.5",), ("broken",), (None,)])
    assert_equal(db.read(x=Kind.NUMBER)["x"], [0.5, INVALID, MISSING])


def test_peek_shows_the_first_rows_as_they_are_held(db):
    db.fill("x DOUBLE PRECISION, c TEXT", [(0.1, "it's"), (None, "007"), (3.5, "c")])
    assert db.source().peek(2).to_pydict() == {"id": [0, 1], "x": [0.1, None], "c": ["it's", "007"]}


@pytest.mark.parametrize(
    ("dialect", "declared", "literal"),
    [
        ("postgresql", "UUID", f"'{KEY}'"),
        ("postgresql", "BYTEA", f"'\\x{KEY.hex}'"),
        ("mariadb", "UUID", f"'{KEY}'"),
        ("mariadb", "BINARY(16)", f"X'{KEY.hex}'"),
        ("sqlite", "BLOB", f"X'{KEY.hex}'"),
    ],
)
def test_a_uuid_is_spelt_the_same_however_it_is_stored(warehouse, dialect, declared, literal):
    db = warehouse(dialect)
    db.run(f"CREATE TABLE events (id INTEGER, k {declared})", f"INSERT INTO events VALUES (0, {literal})")
    assert db.read(k=Kind.ID)["k"] == [str(KEY)]


def test_postgresql_types(warehouse):
    db = warehouse("postgresql")
    db.run("CREATE TYPE channel AS ENUM ('web', 'shop')", "CREATE DOMAIN share AS NUMERIC")
    db.fill(
        "e channel, s share, c CHAR(5), at TIMESTAMPTZ", [("web", 0.5, "ab", "infinity"), ("shop", "NaN", "c", None)]
    )
    events = db.read(e=Kind.LEVEL, s=Kind.NUMBER, c=Kind.LEVEL, at=Kind.TIME)
    assert_equal(events, {"id": [0, 1], "e": ["web", "shop"], "s": [0.5, MISSING], "c": ["ab", "c"], "at": [None] * 2})
    assert db.source().peek(2).num_rows == 2


def test_mysql_types(warehouse):
    db = warehouse("mariadb")
    db.fill(
        "e ENUM('web', 'shop'), u BIGINT UNSIGNED, y BIT(1), c TEXT CHARACTER SET latin1, at DATETIME",
        [("shop", 2**64 - 1, 1, "café", "0000-00-00 00:00:00"), ("web", 0, 0, None, "2026-02-01")],
    )
    assert db.read(e=Kind.LEVEL, u=Kind.ID, y=Kind.LABEL, c=Kind.LEVEL, at=Kind.TIME) == {
        "id": [0, 1],
        "e": ["shop", "web"],
        "u": ["18446744073709551615", "0"],
        "y": [1, 0],
        "c": ["café", None],
        "at": [None, datetime(2026, 2, 1, tzinfo=UTC)],
    }
    assert db.source().unplaceable(Layout({"at": Kind.TIME}, "at")) == 1


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("keys", [{}, {"query": "SELECT * FROM events"}], ids=["table", "query"])
@pytest.mark.parametrize("junk_at", [3, 4_500])
def test_sqlite_junk_costs_no_other_cell_its_value(warehouse, junk_at, keys):
    db = warehouse("sqlite")
    x = [1.234, *(np.random.default_rng(0).integers(1, 2**40, 4_999) / 2**40).tolist()]
    rows = [["junk" if i == junk_at else value, None if i < 4_000 else 0.5, 2**60 + i] for i, value in enumerate(x)]
    db.fill("x REAL, late INTEGER, k", rows)
    x[junk_at] = INVALID
    events = db.read(db.source(**keys), x=Kind.NUMBER, late=Kind.NUMBER, k=Kind.ID)
    assert events["x"] == x
    assert events["k"] == [str(2**60 + i) for i in range(5_000)]
    np.testing.assert_array_equal(events["late"], [MISSING] * 4_000 + [0.5] * 1_000)
