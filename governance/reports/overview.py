"""Statuses at a glance: of each model, of each check, and of each recent window."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import tzinfo

from governance.checks.catalogue import CHECKS
from governance.findings import Finding, Status, verdict
from governance.reports import labels
from governance.reports.story import by_check, headline
from governance.runs import Run
from governance.store.attempts import Attempts
from governance.store.glances import RunStatus
from governance.windows import Window
from governance.words import counted

_COUNTED = {
    Status.BREACH: "in breach",
    Status.ERROR: "failed",
    Status.WARN: "to watch",
    Status.OK: "passed",
    Status.INSUFFICIENT_DATA: "not judged",
}

CORE_CHECKS = ("quality", "drift", "calibration", "performance")  # shown even when they did not run


@dataclass(frozen=True)
class Standing:
    check: str
    question: str
    status: Status
    detail: str
    provisional: bool


def of_model(latest: Sequence[Finding], tried: Attempts, *, lapsed: bool = False) -> tuple[Status, str]:
    """Return a model's status and headline: its latest window's, unless that is an OK which is out of date."""
    unknown = Status.ERROR if tried.failing_since else Status.INSUFFICIENT_DATA
    if not latest:
        return unknown, "No window has been evaluated yet."
    if (tried.failing_since or lapsed) and verdict(latest) is Status.OK:
        return unknown, "This model's health is not known now. Its latest window showed no problem."
    return verdict(latest), headline(latest)


def failures(tried: Attempts, zone: tzinfo) -> str:
    """Say why a model's runs are failing, if they are."""
    if not tried.failing_since:
        return ""
    since = labels.moment(tried.failing_since, zone)
    return f"{tried.cause} {counted(tried.failures, 'run')} in a row failed, from {since} on."


def standings(findings: Sequence[Finding]) -> list[Standing]:
    """Return every check's standing. One that did not run is shown as such, and not left out."""
    found = by_check(findings)
    return [_standing(name, found.get(name, [])) for name in CHECKS if name in found or name in CORE_CHECKS]


def timeline(runs: Iterable[Run | RunStatus]) -> dict[Window, Status]:
    """Return each window's most pressing status over its stages, oldest first."""
    return {run.window: run.status for run in sorted(runs, key=lambda run: (run.window, -run.status.rank))}


def _standing(check: str, findings: Sequence[Finding]) -> Standing:
    counts = Counter(finding.status for finding in findings)
    status = min(counts, key=lambda status: status.rank, default=Status.NOT_APPLICABLE)
    detail = ", ".join(f"{counts[each]:,} {said}" for each, said in _COUNTED.items() if counts[each])
    unjudged = "Described, not judged" if status is Status.INFO else "Nothing to judge"
    provisional = bool(findings) and all(finding.provisional for finding in findings)
    return Standing(check, CHECKS[check].question, status, detail or unjudged, provisional)
