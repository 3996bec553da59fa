from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from governance.errors import InputError
from governance.reports import period


@pytest.mark.parametrize(
    ("text", "start", "end", "name"),
    [
        ("2026-Q4", "2026-10-01", "2027-01-01", "2026-Q4"),
        ("2026q1", "2026-01-01", "2026-04-01", "2026-Q1"),
        ("2028-02", "2028-02-01", "2028-03-01", "2028-02"),
        ("2026", "2026-01-01", "2027-01-01", "2026"),
        ("2026-03-29", "2026-03-29", "2026-03-30", "2026-03-29"),
        ("2026-04..2026-06-30", "2026-04-01", "2026-07-01", "2026-Q2"),
        ("2026-Q1..2026-05", "2026-01-01", "2026-06-01", "2026-01..2026-05"),
        ("2026-03-02..2026-04-15", "2026-03-02", "2026-04-16", "2026-03-02..2026-04-15"),
    ],
)
def test_a_period_takes_in_both_its_ends_in_the_models_zone(text, start, end, name):
    zone = ZoneInfo("Europe/London")
    parsed = period.parse(text, zone)
    assert [parsed.start, parsed.end] == [datetime.fromisoformat(each).replace(tzinfo=zone) for each in (start, end)]
    assert period.name(parsed, zone) == name


@pytest.mark.parametrize("text", ["", "Q1", "2026-Q5", "2026-13", "2026-02-30", "9999", "2026-05..2026-03", "2026.."])
def test_anything_else_is_refused(text):
    with pytest.raises(InputError, match="period"):
        period.parse(text, UTC)
