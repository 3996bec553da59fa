"""Does the model still tell positives from negatives?"""

import math
from dataclasses import replace

from governance.checks.check import Evidence, Measure, Measured, Metric, Probe, binary, estimated
from governance.checks.tallies import labelled
from governance.findings import Finding, Status
from governance.runs import Stage
from governance.stats import ranking
from governance.stats.base import Estimate
from governance.stats.movement import Signal
from governance.stats.tally import Tally
from governance.summaries.outcomes import threshold_of
from governance.words import interval, number, percent

_ENOUGH = 20  # about this many of the rarer outcome, below which AUC is far from normal


def measure(evidence: Evidence) -> Measured:
    tally = labelled(evidence, "performance", "auc")
    if isinstance(tally, Finding):
        yield tally
        return
    before = evidence.profile.summary.outcomes if evidence.profile else None
    auc = _auc(tally, before.tally if before else None)
    yield _of_new_version(auc, evidence) if isinstance(auc, Probe) and not evidence.own_profile else auc
    if evidence.segment is None:
        yield from _at_the_top(tally, threshold_of(evidence.model))


def _at_the_top(tally: Tally, threshold: float | None) -> Measured:
    chance = f"Random scores would give {number(tally.n_positive / tally.n)}."
    yield _described("average_precision", ranking.average_precision(tally), chance, "It takes both outcomes.")
    if threshold is None:
        for metric in ("precision", "recall"):
            yield Finding("performance", metric, None, "No threshold is set.", Status.NOT_APPLICABLE)
        return
    precision, recall = ranking.precision(tally, threshold), ranking.recall(tally, threshold)
    reason = f"Of the events at or above the threshold, {percent(precision.value)} were positive."
    yield _described("precision", precision, reason, "No event reached the threshold.")
    reason = f"Of the positives, {percent(recall.value)} were at or above the threshold."
    yield _described("recall", recall, reason, "No event was positive.")


def _auc(tally: Tally, before: Tally | None) -> Finding | Probe:
    auc = ranking.auc(tally)
    if not math.isfinite(auc.value):
        outcome = "positive" if tally.n_positive else "negative"
        return _described("auc", auc, "", f"AUC is undefined: every outcome is {outcome}.")
    reason = f"AUC is {number(auc.value)} ({interval(auc)})"
    if tally.scores.size == 1:
        reason = "Every event has the same score, so AUC is 0.5"
    elif auc.upper < 0.5:
        reason = f"Positives tend to have the lower scores: {reason}"
    if before is None or _size(before) < _ENOUGH:
        return estimated("performance", "auc", auc, f"{reason}.")
    was = ranking.auc(before).value
    variance = ranking.auc_variance(min((was + auc.value) / 2, 0.99), tally.n_positive, tally.n_negative) * _size(tally)
    finding = estimated("performance", "auc", auc, f"{reason}, against {number(was)} in the reference.")
    signal = Signal(auc.value, was, _size(tally), variance, _size(before))
    # A raw score may run either way, and it is a move toward one half that loses information.
    return Probe(finding, signal, least=0.03, sides=(-1 if was >= 0.5 else 1,), enough=_ENOUGH)


def _of_new_version(probe: Probe, evidence: Evidence) -> Finding:
    """Another version's AUC is no limit, as it may have served other events. A clear loss is still worth a look."""
    finding, signal, (side,) = probe.finding, probe.signal, probe.sides
    best = finding.upper if side < 0 else finding.lower
    worse = best is not None and side * (best - signal.expected) > probe.least
    warns = worse and signal.n >= probe.enough and not evidence.ripeness.pending
    reason = f"{finding.reason} That reference is another version's, so this opens no incident."
    return replace(finding, reason=reason, status=Status.WARN if warns else finding.status)


def _size(tally: Tally) -> float:
    """The sample size that AUC's precision follows: near the count of the rarer outcome."""
    return tally.n_positive * tally.n_negative / max(tally.n, 1)


def _described(metric: str, estimate: Estimate, reason: str, otherwise: str) -> Finding:
    return estimated("performance", metric, estimate, reason if math.isfinite(estimate.value) else otherwise)


_METRICS = (
    Metric(
        "auc",
        "AUC",
        "The chance that a positive outscores a negative, with DeLong's interval.",
        "lower",
        "0.03 below the reference",
    ),
    Metric("average_precision", "Average precision", "The precision at each positive's score, averaged.", "lower"),
    Metric(
        "precision",
        "Precision",
        "Share of events at or above the threshold that were positive.",
        "lower",
        unit="share",
    ),
    Metric("recall", "Recall", "Share of positives that scored at or above the threshold.", "lower", unit="share"),
)
MEASURES = (Measure("performance", Stage.OUTCOMES, measure, _METRICS, binary, by_segment=True),)
