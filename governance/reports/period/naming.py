"""Periods, as people write them: 2026-Q1, 2026-03, 2026, 2026-03-05, or a range such as 2026-03..2026-05."""

import re
from datetime import date, datetime, time, timedelta, tzinfo

from governance.errors import InputError
from governance.windows import Length, Window, instant

_FORM = re.compile(r"(19\d\d|2\d{3})(?:-?Q([1-4])|-(\d\d)(?:-(\d\d))?)?", re.IGNORECASE | re.ASCII)


def parse(text: str, zone: tzinfo) -> Window:
    """A range takes in both of its ends."""
    first, dots, last = text.partition("..")
    try:
        start, end = _days(first)[0], _days(last if dots else first)[1]
    except ValueError:
        raise InputError(
            f"{text!r} is not a period. Write one such as 2026-Q1, 2026-03, 2026 or 2026-03-02..2026-04-15."
        ) from None
    if start >= end:
        raise InputError(f"The period {text} ends before it starts. Put the earlier date first.")
    return Window(instant(start, zone), instant(end, zone))


def name(period: Window, zone: tzinfo) -> str:
    first, last = period.start.astimezone(zone), period.end.astimezone(zone) - timedelta(days=1)
    months, days = (f"{first:{form}}..{last:{form}}" for form in ("%Y-%m", "%Y-%m-%d"))
    short = (f"{first:%Y}", quarter_of(first), f"{first:%Y-%m}", f"{first:%Y-%m-%d}", months)
    return next((each for each in short if parse(each, zone) == period), days)


def quarter_of(day: date) -> str:
    return f"{day.year}-Q{(day.month + 2) // 3}"


def _days(text: str) -> tuple[date, date]:
    match = _FORM.fullmatch(text.strip())
    if match is None:
        raise ValueError(text)
    year, quarter, month, day = match.groups()
    start = datetime.combine(
        date(int(year), 3 * int(quarter) - 2 if quarter else int(month or 1), int(day or 1)), time()
    )
    return start, Length.parse("1d" if day else "1mo" if month else "3mo" if quarter else "1y").after(start)
