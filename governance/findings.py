"""The unit of every result: one metric, its uncertainty, its limit, and a verdict in a sentence."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import StrEnum


class Status(StrEnum):
    """From the most pressing to the least."""

    BREACH = "breach"
    ERROR = "error"
    WARN = "warn"
    OK = "ok"
    INSUFFICIENT_DATA = "insufficient_data"
    INFO = "info"
    NOT_APPLICABLE = "not_applicable"

    @property
    def rank(self) -> int:
        return _RANKS[self]

    @property
    def judged(self) -> bool:
        return self in (Status.BREACH, Status.WARN, Status.OK)


FLAGS = (Status.BREACH, Status.WARN)  # what a judged finding is when it does not pass
PROBLEMS = (*FLAGS, Status.ERROR)
_RANKS = {status: rank for rank, status in enumerate(Status)}


@dataclass(frozen=True)
class Finding:
    check: str
    metric: str
    value: float | None = None
    reason: str = ""
    status: Status = Status.INFO
    column: str | None = None
    segment: str | None = None
    class_label: str | None = None
    model_version: str | None = None
    lower: float | None = None  # of the value's 95% interval
    upper: float | None = None
    n: int | None = None
    limit: float | None = None  # where this window alone would breach, on the side that the value leans to
    provisional: bool = False

    @property
    def subject(self) -> tuple[str, str, str | None, str | None, str | None, str | None]:
        """What was measured. It is the same from one window to the next."""
        return self.check, self.metric, self.column, self.segment, self.class_label, self.model_version


def verdict(findings: Iterable[Finding]) -> Status:
    """Return the status of a set of findings as a whole.

    Clean data says nothing about the model, so passing the quality checks alone does not make it OK.
    """
    statuses = {f.status for f in findings if f.check != "quality" or f.status is not Status.OK}
    return min(statuses | {Status.INSUFFICIENT_DATA}, key=_RANKS.__getitem__)


def exit_status(findings: Collection[Finding]) -> int:
    """Return 3 for a breach, 1 if a check failed, 4 if nothing could be judged, and 0 otherwise."""
    return {Status.BREACH: 3, Status.ERROR: 1, Status.INSUFFICIENT_DATA: 4}.get(verdict(findings), 0)
