"""Performance estimated from the scores, for a window whose outcomes are or were late."""

from collections.abc import Iterator

from governance.checks.catalogue import metric
from governance.findings import Finding
from governance.reports import labels
from governance.reports.contents import WindowReport
from governance.reports.section import Section, Table

_HEADS = ("Metric", "Estimate", "95% interval", "From the outcomes")
_INTRO = (
    "These are estimates, not measurements. They say what the scores would achieve if they were as well calibrated "
    "as in the reference, so they follow a change in the population but cannot see one in how outcomes follow from "
    "the scores. They never breach."
)


def section(report: WindowReport) -> Section | None:
    guesses = [finding for finding in report.findings if finding.metric.startswith("estimated_")]
    if not guesses:
        return None
    record = " ".join(finding.reason for finding in report.findings if finding.metric == "estimation_error")
    table = Table("Estimates beside the truth", _HEADS, list(_rows(report, guesses)), _HEADS[1:], record)
    return Section("Estimated performance", [_INTRO], tables=[table])


def _rows(report: WindowReport, guesses: list[Finding]) -> Iterator[tuple[str, ...]]:
    measured = {(f.metric, f.model_version): f for f in report.findings if f.check == "performance" and not f.segment}
    for guess in guesses:
        name = guess.metric.removeprefix("estimated_")
        truth = None if guess.provisional else measured.get((name, guess.model_version))
        yield (
            report.titled(metric("performance", name).title, guess.model_version),
            labels.value(guess, guess.value),
            labels.interval(guess),
            labels.value(truth, truth.value) if truth else "Not known yet",
        )
