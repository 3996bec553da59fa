from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pandas as pd
import pytest

from governance.config import SourceSpec, parse
from governance.events import Kind, Layout
from governance.sources import open_source
from governance.windows import Calendar, Length, Window

NEW_YORK = ZoneInfo("America/New_York")
# Four days of half hours around the night that New York's clocks go back.
MOMENTS = [datetime(2026, 10, 30, 12, tzinfo=UTC) + timedelta(minutes=30 * i) for i in range(192)]
DAY = Window(datetime(2026, 11, 1, tzinfo=UTC), datetime(2026, 11, 2, tzinfo=UTC))


def wall(form, zone=NEW_YORK):
    return lambda moment: moment.astimezone(zone).strftime(form)


def offset(hours):
    return lambda moment: moment.astimezone(timezone(timedelta(hours=hours))).isoformat()


SPELLINGS = {
    "space": wall("%Y-%m-%d %H:%M:%S"),
    "T": wall("%Y-%m-%dT%H:%M:%S.%f"),
    "minutes": wall("%Y-%m-%d %H:%M"),
    "date": wall("%Y-%m-%d"),
    "Z": wall("%Y-%m-%dT%H:%M:%SZ", UTC),
    "utc": wall("%Y-%m-%d %H:%M:%S", UTC),
    "+00": wall("%Y-%m-%d %H:%M:%S+00", UTC),
    "own offset": lambda moment: moment.astimezone(NEW_YORK).isoformat(),
    "any offset": lambda moment: offset([14, -12, 5.5][int(moment.timestamp()) // 1800 % 3])(moment),
    "s": lambda moment: int(moment.timestamp()),
    "float s": lambda moment: moment.timestamp() - 2**-20,
    "ms": lambda moment: int(moment.timestamp()) * 10**3,
    "us": lambda moment: int(moment.timestamp()) * 10**6 - 1,
    "ns": lambda moment: int(moment.timestamp()) * 10**9 - 1,
    "s or ms": lambda moment: int(moment.timestamp()) * (1_000 if moment.minute else 1),
    "s or text": lambda moment: int(moment.timestamp()) if moment.minute else moment.isoformat(),
    "digits": lambda moment: int(wall("%Y%m%d")(moment)),
    "words": wall("%d %b %Y %H:%M"),
    "a stray": lambda moment: wall("%b %d %Y %H:%M" if moment == DAY.start else "%Y-%m-%d %H:%M")(moment),
}
UNSEARCHABLE = ("digits", "words", "a stray")
CASES = [
    *(("sqlite", "", spelling) for spelling in SPELLINGS),
    ("postgresql", "TIMESTAMP", "space"),
    ("postgresql", "TIMESTAMPTZ", "Z"),
    ("postgresql", "DATE", "date"),
    ("postgresql", 'TEXT COLLATE "en-x-icu"', "any offset"),
    ("postgresql", "BIGINT", "ms"),
    ("mariadb", "DATETIME", "space"),
    ("mariadb", "TIMESTAMP NULL", "utc"),
    ("mariadb", "DATE", "date"),
    ("mariadb", "VARCHAR(40)", "T"),
    ("mariadb", "BIGINT", "us"),
]


@pytest.mark.parametrize(("dialect", "declared", "spelling"), CASES)
def test_a_period_misses_no_row_and_spares_its_neighbours(warehouse, dialect, declared, spelling):
    db = warehouse(dialect)
    db.fill(f"at {declared}", [(SPELLINGS[spelling](moment),) for moment in MOMENTS] + [(None,)])
    source, layout = db.source(), Layout({"at": Kind.TIME}, "at", NEW_YORK)
    times = db.read(source, zone=NEW_YORK, at=Kind.TIME)["at"]
    long_day = Calendar(Length.parse("1d"), NEW_YORK).holding(DAY.end)
    hours = [Window(start, start + timedelta(hours=1)) for start in (DAY.start + timedelta(hours=h) for h in (0, 5, 6))]
    for period in (long_day, *hours):
        inside = [i for i, time in enumerate(times) if time and period.start <= time < period.end]
        assert db.read(source, period, NEW_YORK, at=Kind.TIME)["id"] == inside
        if spelling not in UNSEARCHABLE:
            spare = {"any offset": 60, "own offset": 30, "date": 50}.get(spelling, 6)
            assert sum(map(len, source.batches(layout, period))) <= len(inside) + spare
    assert source.unplaceable(layout) == 1


@pytest.mark.parametrize(
    ("dialect", "declared", "hour"),
    [
        ("postgresql", "TIMESTAMP", 17),
        ("postgresql", "TIMESTAMPTZ", 12),
        ("mariadb", "DATETIME", 17),
        ("mariadb", "TIMESTAMP", 12),
    ],
)
def test_the_servers_zone_changes_nothing(warehouse, dialect, declared, hour):
    db = warehouse(dialect)
    db.fill(f"at {declared}", [("2026-11-01 12:00:00" + "Z" * (dialect == "postgresql"),)])
    option = (
        "options=-c+timezone%3DAsia/Tokyo" if dialect == "postgresql" else "init_command=SET+time_zone%3D'%2B09:00'"
    )
    moment = datetime(2026, 11, 1, hour, tzinfo=UTC)
    period = Window(moment, moment + timedelta(minutes=1))
    assert db.read(db.source(url=f"{db.url}?{option}"), period, NEW_YORK, at=Kind.TIME)["at"] == [moment]


def test_a_date_format_is_applied_after_reading(db):
    db.fill("at TEXT", [("01/11/2026",), ("11/01/2026",), ("soon",)])
    source = db.source(date_format="%d/%m/%Y")
    assert db.read(source, DAY, at=Kind.TIME)["id"] == [0]
    assert source.unplaceable(Layout({"at": Kind.TIME}, "at")) == 1


@pytest.mark.parametrize("good", ["2026-11-01 10:00:00", 1_793_527_200])
def test_unreadable_times_are_counted(warehouse, good):
    db = warehouse("sqlite")
    db.fill("at", [(good,), (None,), ("",), ("never",), ("2026-13-45 10:00:00",), (0,)])
    assert db.source().unplaceable(Layout({"at": Kind.TIME}, "at")) == 5
    assert db.read(period=DAY, at=Kind.TIME)["id"] == [0]


def test_the_index_on_the_time_column_serves(db):
    declared = "TEXT" if db.dialect == "sqlite" else "TIMESTAMP"
    db.fill(f"at {declared}", [(f"{DAY.start - timedelta(days=i):%Y-%m-%d %H:%M:%S}",) for i in range(2_000)])
    db.run("CREATE INDEX by_time ON events (at)")
    sql = db.source().statement(Layout({"id": Kind.ID, "at": Kind.TIME}, "at"), DAY)
    plan = str(db.run(("EXPLAIN QUERY PLAN " if db.dialect == "sqlite" else "EXPLAIN ") + sql))
    assert {"sqlite": "SEARCH events USING INDEX", "postgresql": "Index Cond", "mariadb": "'range'"}[db.dialect] in plan


def test_text_from_before_the_windows_at_hand_is_not_read_again(tmp_path):
    times = [None, "", "junk", "2026-02-30", "2026-03-01", "2026-04-31", "2026-05-01"]
    pd.DataFrame({"at": times}).to_sql("events", url := f"sqlite:///{tmp_path / 'events.db'}")
    source, layout = (
        open_source(parse(SourceSpec, {"url": url, "table": "events"}, origin="")),
        Layout({"at": Kind.TIME}, "at"),
    )
    assert (source.unplaceable(layout), source.unplaceable(layout, datetime(2026, 4, 1, tzinfo=UTC))) == (5, 4)
