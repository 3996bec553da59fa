from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise
from zoneinfo import ZoneInfo

import pandas as pd
import pytest

from governance.errors import InputError
from governance.windows import Calendar, Length, instant, parse_instant

ZONES = ["UTC", "Europe/London", "America/Sao_Paulo", "Asia/Kolkata", "Australia/Lord_Howe"]


def calendar(length, zone="UTC"):
    return Calendar(Length.parse(length), ZoneInfo(zone))


@pytest.mark.parametrize("zone", ZONES)
@pytest.mark.parametrize("length", ["1h", "6h", "1d", "3d", "1w", "1mo", "3mo", "1y"])
def test_windows_partition_time(length, zone):
    cut = calendar(length, zone)
    start = datetime(2018, 10, 1, 7, 13, tzinfo=UTC)
    windows = list(islice(cut.since(start), 900 if length == "1h" else 200))
    assert windows[0].start <= start < windows[0].end
    assert all(before.end == after.start for before, after in pairwise(windows))
    assert all(cut.holding(w.start) == w == cut.holding(w.end - timedelta(microseconds=1)) for w in windows)


@pytest.mark.parametrize(("day", "hours"), [(datetime(2026, 3, 29, 12), 23), (datetime(2026, 10, 25, 12), 25)])
def test_a_day_follows_the_clocks(day, hours):
    window = calendar("1d", "Europe/London").holding(day.replace(tzinfo=UTC))
    assert window.end - window.start == timedelta(hours=hours)
    assert len(list(calendar("1h", "Europe/London").within(window.start, window.end))) == hours


@pytest.mark.parametrize(("length", "start"), [("1w", "2026-05-11"), ("3mo", "2026-04-01"), ("1y", "2026-01-01")])
def test_windows_start_where_the_calendar_does(length, start):
    assert str(calendar(length).holding(datetime(2026, 5, 14, tzinfo=UTC)).start.date()) == start


def test_an_instant_is_a_plain_datetime_whatever_it_was_given_as():
    moment = instant(pd.Timestamp("2026-07-01 02:00"), ZoneInfo("Europe/Paris"))
    assert (type(moment), moment) == (datetime, datetime(2026, 7, 1, tzinfo=UTC))


@pytest.mark.parametrize("text", ["0001-01-01", "9999-12-31T23:00"])
def test_a_time_at_the_end_of_the_calendar_is_refused(text):
    with pytest.raises(InputError, match="--since must lie in the years 1900 to 2999"):
        parse_instant(text, "--since", ZoneInfo("Asia/Tokyo"))
