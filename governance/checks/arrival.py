"""Are labels and columns arriving, and do the labels so far already settle anything?"""

import math
from dataclasses import replace

from governance.checks.check import Evidence, Measure, Measured, Metric, Probe, gives_probabilities
from governance.checks.shares import Part, described
from governance.config import Model, Monitored
from governance.findings import Finding, Status
from governance.runs import Stage
from governance.stats.base import dot
from governance.stats.movement import Signal
from governance.words import counted, listed, number


def of_labels(evidence: Evidence) -> Measured:
    labels, ripeness, name = evidence.summary.labels, evidence.ripeness, evidence.model.columns.label
    if labels is None:
        return
    known = Part(labels.rows - labels.unknown, labels.rows)
    yield described("quality", "labelled_share", name, known, None, "have a label")
    if ripeness.repeats:
        spec = evidence.model.labels if isinstance(evidence.model, Monitored) else None
        status = Status.INFO if spec and spec.time else Status.WARN  # a dated history of labels is meant to repeat
        reason = f"The labels repeat an event's id in {counted(ripeness.repeats, 'row')}. Each event counts once."
        yield Finding("quality", "duplicate_labels", ripeness.repeats, reason, status, name)


def overdue(evidence: Evidence) -> Measured:
    """This goes with the inputs, since it is final as the window closes."""
    why, name = evidence.ripeness.overdue, evidence.model.columns.label
    reason, status = (why, Status.BREACH) if why else ("No earlier window's labels are overdue.", Status.OK)
    yield Finding("quality", "labels_overdue", int(why is not None), reason, status, name)


def lost(evidence: Evidence) -> Measured:
    """Features, scores and labels have their own findings. Without these others, checks would just fall silent."""
    columns = evidence.model.columns
    reported = {*columns.features, *columns.outputs, columns.label}
    if names := [name for name in evidence.ripeness.absent if name not in reported]:
        reason = f"The source no longer has {listed(names)}. Restore what is gone, or take it out of the configuration."
        yield Finding("quality", "lost_columns", len(names), reason, Status.BREACH)
    else:
        yield Finding("quality", "lost_columns", 0, "No id, version, segment or other such column is lost.", Status.OK)


def early(evidence: Evidence) -> Measured:
    """Positives only accumulate, so an excess over all that the window should ever have cannot be undone by delay."""
    ripeness, outcomes = evidence.ripeness, evidence.summary.outcomes
    tally = ripeness.so_far.get(evidence.version) if ripeness.pending else outcomes and outcomes.tally
    if not (tally and tally.n and (ripeness.pending or ripeness.late)):
        return
    expected = dot(tally.counts, tally.scores)
    variance = dot(tally.counts, tally.scores * (1 - tally.scores)) / tally.n
    if not variance:
        return
    happened = f"{tally.n_positive:,} {'has' if tally.n_positive == 1 else 'have'} happened"
    reason = f"The model expected {number(expected)} positives in all, and {happened} so far."
    finding = Finding("calibration", "positives_so_far", tally.n_positive / expected, reason, n=tally.n)
    if not ripeness.pending:  # described and not left out, so that an incident which it opened can end
        yield replace(finding, reason="The outcomes are final, so observed / expected takes over from this.")
        return
    yield Probe(
        finding,
        Signal(tally.n_positive / tally.n, expected / tally.n, tally.n, variance, share=True),
        least=math.log(1.2) * variance,
        sides=(1,),
        enough=math.inf,  # it can breach, but never pass
        anchored=True,
        early=True,
        moves_like="observed_expected",
        shown=lambda rate: rate * tally.n / expected,
    )


def _awaits_labels(model: Model) -> bool:
    return isinstance(model, Monitored) and model.columns.label is not None


_LABELS = (
    Metric("labelled_share", "Labelled", "Share of events whose outcome is known.", "lower", unit="share"),
    Metric(
        "duplicate_labels",
        "Repeated labels",
        "Rows of the labels' own source that were left out because another has their id.",
        "higher",
        unit="count",
    ),
)
_OVERDUE = Metric(
    "labels_overdue",
    "Labels overdue",
    "1 if outcomes still cannot be judged, long after their labels should have come or for want of positives.",
    "higher",
    "Its labels' usual delay, and the time that windows are revisited for",
)
_LOST = Metric(
    "lost_columns",
    "Lost columns",
    "Columns that the source no longer has, other than features, scores and labels.",
    "higher",
    "Any",
    "count",
)
_EARLY = Metric(
    "positives_so_far",
    "Positives so far",
    "Positives that have already happened, for each one expected once all outcomes are known.",
    "higher",
    "Odds too high by 20%",
)
MEASURES = (
    Measure("quality", Stage.OUTCOMES, of_labels, _LABELS, _awaits_labels),
    Measure("quality", Stage.INPUTS, overdue, (_OVERDUE,), _awaits_labels),
    Measure("quality", Stage.INPUTS, lost, (_LOST,), lambda model: isinstance(model, Monitored)),
    Measure("calibration", Stage.OUTCOMES, early, (_EARLY,), gives_probabilities),
)
