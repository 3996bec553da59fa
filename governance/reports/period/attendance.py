"""Which checks ran in which windows, and which could not."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

import sqlalchemy as sa

from governance.checks.catalogue import CHECKS
from governance.findings import Status
from governance.runs import Run
from governance.store import findings
from governance.windows import Window


class Mark(StrEnum):
    """How a check fared in a window, from the most pressing to the least."""

    BREACH = "breach"
    ERROR = "error"
    ABSENT = "absent"
    WARN = "warn"
    INSUFFICIENT_DATA = "insufficient_data"
    PARTIAL = "partial"
    OK = "ok"
    INFO = "info"
    NOT_APPLICABLE = "not_applicable"


@dataclass(frozen=True)
class Gap:
    """The windows in which a check, or a part of it, gave no verdict."""

    check: str
    status: Status
    windows: list[Window]
    reason: str  # one of the latest window's


@dataclass(frozen=True)
class Attendance:
    windows: list[Window]  # all that were due, oldest first
    missed: list[Window]  # those that were never evaluated
    marks: dict[str, dict[Window, Mark]]  # by check
    gaps: list[Gap]

    def counts(self, check: str) -> Counter[Mark]:
        return Counter(self.marks[check].values())

    def having(self, mark: Mark) -> set[Window]:
        return {window for marks in self.marks.values() for window, own in marks.items() if own is mark}


def take(connection: sa.Connection, runs: Sequence[Run], due: Iterable[Window]) -> Attendance:
    statuses: defaultdict[tuple[str, Window], set[Status]] = defaultdict(set)
    unjudged: defaultdict[tuple[str, Status], dict[Window, str]] = defaultdict(dict)
    for run, check, status, reason in findings.statuses_of(connection, runs):
        statuses[check, run.window].add(status)
        if status in (Status.ERROR, Status.INSUFFICIENT_DATA):
            unjudged[check, status][run.window] = reason
    evaluated = sorted({run.window for run in runs})
    missed = [window for window in due if not overlaps(window, evaluated)]
    windows, seen = sorted([*evaluated, *missed]), {check for check, _ in statuses}
    checks = [check for check in dict.fromkeys([*CHECKS, *sorted(seen)]) if check in seen]
    marks = {check: {window: _mark(statuses[check, window]) for window in windows} for check in checks}
    gaps = [Gap(check, status, sorted(why), why[max(why)]) for (check, status), why in sorted(unjudged.items())]
    return Attendance(windows, missed, marks, gaps)


def worst(marks: Iterable[Mark]) -> Mark:
    return min(marks, key=list(Mark).index)


def overlaps(window: Window, others: Sequence[Window]) -> bool:
    """`others` are in order, and apart from one another."""
    before = bisect_left(others, window.end, key=lambda other: other.start)
    return before > 0 and others[before - 1].end > window.start


def _mark(statuses: Collection[Status]) -> Mark:
    if not statuses:
        return Mark.ABSENT
    status = min(statuses, key=lambda status: status.rank)
    return Mark.PARTIAL if status is Status.OK and Status.INSUFFICIENT_DATA in statuses else Mark(status)
