"""How much of a window the checks by segment leave out."""

from governance.checks.check import Evidence, Measure, Measured, Metric
from governance.findings import Finding, Status
from governance.runs import Stage
from governance.summaries import segments
from governance.words import FEWEST_TO_NAME, percent

_MUCH = 0.5


def measure(evidence: Evidence) -> Measured:
    inputs = evidence.summary.inputs
    if inputs is None or not inputs.rows:
        return
    for column in segments.columns(evidence.model):
        groups = segments.of_column(evidence.summary.segments, column).values()
        share = 1 - sum(group.inputs.rows for group in groups if group.inputs) / inputs.rows
        crowded = share > 0 and len(groups) == segments.MOST_GROUPS
        why = f"only the largest {segments.MOST_GROUPS} are" if crowded else f"each has under {FEWEST_TO_NAME} events"
        reason = f"{percent(share).capitalize()} of events are in groups of {column} that are not checked apart: {why}."
        if not groups:
            reason = f"No group of {column} has {FEWEST_TO_NAME} events, or the source lacks that column."
        yield Finding(
            "quality",
            "unsegmented_share",
            share,
            reason if share else f"Every group of {column} is checked apart.",
            Status.WARN if crowded else Status.INSUFFICIENT_DATA if share > _MUCH else Status.INFO,
            column,
            n=inputs.rows,
        )


_METRIC = Metric(
    "unsegmented_share",
    "In no segment",
    "Share of events whose group is too small to check apart, or beyond the limit on groups.",
    "higher",
    unit="share",
)
MEASURES = (Measure("quality", Stage.INPUTS, measure, (_METRIC,)),)
