"""The date in a written time: 2026-01-31, 31/01/2026, Sat, 31 Jan 2026, January 31st, 2026."""

import re
from collections.abc import Callable
from datetime import date

# Given a value such as 03/04/2026, returns whether "day" or "month" comes first in its column.
Order = Callable[[str], str]

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +")
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/. ]+(\d\d?)(?:[-/. ]+(\d\d?))?|(\d\d)(\d\d))\.?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")


def day(written: str, order: Order) -> date | None:
    words = _WEEKDAY.sub("", written.lower())
    try:
        if match := _YEAR_FIRST.fullmatch(words):
            return date(int(match[1]), int(match[2] or match[4]), int(match[3] or match[5] or 1))
        if match := _YEAR_LAST.fullmatch(words):
            first, second = int(match[1]), int(match[3])
            day_first = first == second or (evident_order(words) or order(written)) == "day"
            return date(_year(match[4]), *((second, first) if day_first else (first, second)))
        return _with_month_name(words)
    except ValueError:
        return None


def evident_order(written: str) -> str | None:
    """Return "day" or "month" if the date itself shows which comes first."""
    match = _YEAR_LAST.fullmatch(_WEEKDAY.sub("", written.lower()))
    if match is None:
        return None
    if int(match[3]) > 12:
        return "month"
    return "day" if int(match[1]) > 12 or match[2] == "." else None  # nobody writes the month first with dots


def _with_month_name(words: str) -> date:
    (name,) = re.findall(r"[a-z]{3,}", words)
    first, second = re.findall(r"\d+", words)
    year, number = (first, second) if len(first) == 4 else (second, first)
    return date(_year(year), _MONTHS.index(name[:3]) + 1, int(number[:3]))


def _year(digits: str) -> int:
    year = int(digits[:5])
    return year if len(digits) > 2 else year + (2000 if year < 69 else 1900)  # the POSIX rule
