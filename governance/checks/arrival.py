"""Are labels arriving, and do those so far already settle anything?"""

import math

from governance.checks.check import Evidence, Measure, Measured, Metric, Probe, binary
from governance.checks.shares import Part, described
from governance.config import Model, Monitored
from governance.findings import Finding, Status
from governance.runs import Stage
from governance.stats.base import dot
from governance.stats.movement import Signal
from governance.words import counted, number


def of_labels(evidence: Evidence) -> Measured:
    labels, ripeness, name = evidence.summary.labels, evidence.ripeness, evidence.model.columns.label
    if labels is None:
        return
    known = Part(labels.rows - labels.unknown, labels.rows)
    yield described("quality", "labelled_share", name, known, None, "have a label")
    if ripeness.overdue:
        yield Finding("quality", "labels_overdue", 1, ripeness.overdue, Status.BREACH, name)
    else:
        yield Finding("quality", "labels_overdue", 0, "No earlier window's labels are overdue.", Status.OK, name)
    if ripeness.repeats:
        reason = f"The labels repeat an event's id in {counted(ripeness.repeats, 'row')}. Each event counts once."
        yield Finding("quality", "duplicate_labels", ripeness.repeats, reason, Status.WARN, name)


def early(evidence: Evidence) -> Measured:
    """Positives only accumulate, so an excess over all that the window should ever have cannot be undone by delay."""
    tally = evidence.ripeness.so_far.get(evidence.version)
    if not (evidence.ripeness.pending and tally and tally.n):
        return
    expected = dot(tally.counts, tally.scores)
    variance = dot(tally.counts, tally.scores * (1 - tally.scores)) / tally.n
    if not variance:
        return
    reason = f"The model expected {number(expected)} positives in all, and {tally.n_positive:,} have happened so far."
    yield Probe(
        Finding("calibration", "positives_so_far", tally.n_positive / expected, reason, n=tally.n),
        Signal(tally.n_positive / tally.n, expected / tally.n, tally.n, variance, share=True),
        least=math.log(1.2) * variance,
        sides=(1,),
        enough=math.inf,  # it can breach, but never pass
        anchored=True,
        early=True,
        moves_like="observed_expected",
        shown=lambda rate: rate * tally.n / expected,
    )


def gives_probabilities(model: Model) -> bool:
    return binary(model) and model.score_kind != "raw"


_LABELS = (
    Metric("labelled_share", "Labelled", "Share of events whose outcome is known.", "lower", unit="share"),
    Metric(
        "labels_overdue",
        "Labels overdue",
        "1 if an earlier window still cannot be judged, long after its labels should have come.",
        "higher",
        "Its labels' usual delay, and the time that windows are revisited for",
    ),
    Metric(
        "duplicate_labels",
        "Repeated labels",
        "Rows of the labels' own source that were left out because another has their id.",
        "higher",
        unit="count",
    ),
)
_EARLY = Metric(
    "positives_so_far",
    "Positives so far",
    "Positives that have already happened, for each one expected once all outcomes are known.",
    "higher",
    "Odds too high by 20%",
)
MEASURES = (
    Measure("quality", Stage.OUTCOMES, of_labels, _LABELS, lambda model: isinstance(model, Monitored)),
    Measure("calibration", Stage.OUTCOMES, early, (_EARLY,), gives_probabilities),
)
