"""How much of a window the checks by segment leave out, and whether a segment's events have stopped."""

from collections import Counter
from collections.abc import Collection

from governance.checks.check import Evidence, Measure, Measured, Metric, Probe
from governance.checks.shares import Part, compared
from governance.config import Model
from governance.findings import Finding, Status
from governance.runs import Stage, Summaries
from governance.summaries import segments
from governance.summaries.reference import Reference
from governance.summaries.summary import Summary
from governance.words import FEWEST_TO_NAME, percent

_MUCH = 0.5
_STOPPED = 0.8  # of its share lost. A lesser change in the mix is for the drift check.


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


def traffic(summaries: Summaries, model: Model, reference: Reference) -> Measured:
    """A group with no events has no findings of its own. Versions are added up, since a group may move between them."""
    rows, groups = _counted(summaries.values())
    rows_before, groups_before = _counted({each.version: each.summary for each in reference.profiles}.values())
    for column in segments.columns(model) if rows else ():
        present = segments.of_column(groups, column)
        if not present:  # the column itself is lost, or every group is small; other findings say which
            continue
        # A group that is not checked apart is not counted either, so it is given the most that it could have.
        hidden = min(present.values()) if len(present) >= segments.MOST_GROUPS else FEWEST_TO_NAME - 1
        most = min(hidden * len(summaries), rows - sum(present.values()))
        for name, before in segments.of_column(groups_before, column).items():
            if name == f"{column}={segments.MISSING}":
                continue
            now, then = Part(present.get(name, most), rows), Part(before, rows_before)
            exact = name in present or not most
            some = percent(now.share) if exact else f"at most {percent(now.share)}"
            reason = f"The group {name} has {some} of the events, against {percent(then.share)} in the reference."
            value = now.share if exact else None
            finding = Finding("quality", "segment_share", value, reason, column=column, segment=name, n=rows)
            yield Probe(finding, compared(now, then), _STOPPED * then.share, sides=(-1,))


def _counted(summaries: Collection[Summary]) -> tuple[int, Counter[str]]:
    groups: Counter[str] = Counter()
    for summary in summaries:
        groups.update({name: group.inputs.rows for name, group in summary.segments.items() if group.inputs})
    return sum(summary.inputs.rows for summary in summaries if summary.inputs), groups


_UNSEGMENTED = Metric(
    "unsegmented_share",
    "In no segment",
    "Share of events whose group is too small to check apart, or beyond the limit on groups.",
    "higher",
    unit="share",
)
_SHARE = Metric(
    "segment_share",
    "Segment's share",
    "Share of events in a group that the reference has.",
    "lower",
    "Four fifths gone",
    "share",
)
MEASURES = (Measure("quality", Stage.INPUTS, measure, (_UNSEGMENTED, _SHARE)),)
