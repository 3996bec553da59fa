"""The calendar of checks: a row for each, and a cell for each window, or for each day of shorter ones."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import groupby

from governance.reports.period.attendance import Mark, worst
from governance.reports.period.contents import PeriodReport
from governance.reports.section import Table
from governance.windows import Window

# A sign as well as a colour, in characters that any font has.
KEY = {
    Mark.OK: ("•", "Passed"),
    Mark.PARTIAL: ("½", "Passed as far as it could be judged"),
    Mark.WARN: ("!", "Warning"),
    Mark.BREACH: ("B", "Breach"),
    Mark.INSUFFICIENT_DATA: ("?", "Could not be judged"),
    Mark.ERROR: ("E", "Failed"),
    Mark.ABSENT: ("x", "Did not run"),
    Mark.INFO: ("i", "Described, not judged"),
    Mark.NOT_APPLICABLE: ("-", "Not applicable"),
}
_LONG_WINDOWS_IN_A_ROW = 14


@dataclass(frozen=True)
class Sheet:
    title: str
    heads: list[str]
    rows: dict[str, list[Mark | None]]  # by check; None where no window was due


def sheets(report: PeriodReport) -> Iterator[Sheet]:
    zone = report.model.timezone
    days = {
        day: list(own) for day, own in groupby(report.attendance.windows, lambda w: w.start.astimezone(zone).date())
    }
    if report.model.window.nominal <= timedelta(days=1):
        for first in dict.fromkeys(day.replace(day=1) for day in days):
            month = [first + timedelta(days=offset) for offset in range(31)]
            heads = [str(day.day) if day.month == first.month else "" for day in month]
            cells = [days.get(day, []) if day.month == first.month else [] for day in month]
            yield _sheet(report, f"{first:%b %Y}", heads, cells)
        return
    starts: list[date] = list(days)
    for place in range(0, len(starts), _LONG_WINDOWS_IN_A_ROW):
        row = starts[place : place + _LONG_WINDOWS_IN_A_ROW]
        title = " to ".join(dict.fromkeys(str(day.year) for day in (row[0], row[-1])))
        yield _sheet(report, title, [f"{day.day} {day:%b}" for day in row], [days[day] for day in row])


def gaps(report: PeriodReport) -> Table:
    rows = [
        (gap.status, gap.check.capitalize(), f"{len(gap.windows):,}", report.during(gap.windows), gap.reason)
        for gap in report.attendance.gaps
    ]
    heads = ("Status", "Check", "Windows", "Between", "A reason, from the last of them")
    return Table("Why checks, or parts of them, gave no verdict", heads, rows, figures=["Windows"])


def _sheet(report: PeriodReport, title: str, heads: list[str], cells: list[list[Window]]) -> Sheet:
    rows = {
        check: [worst(marks[window] for window in cell) if cell else None for cell in cells]
        for check, marks in report.attendance.marks.items()
    }
    return Sheet(title, heads, rows)
