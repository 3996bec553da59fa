"""Whether a window's labels are complete enough to judge it by."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from governance.runs import Summaries
from governance.stats.base import dot
from governance.stats.tally import Tally
from governance.summaries.arrivals import Intake
from governance.summaries.summary import Summary, Version

PARTLY_KNOWN = "Some outcomes are not known yet, and those known first are seldom typical."


@dataclass(frozen=True)
class Ripeness:
    pending: str | None = None  # a sentence on why the outcomes are provisional, or None if they are final
    late: bool = False  # they are final now, but had to be waited for
    overdue: str | None = None  # a sentence on why the model's outcomes cannot be judged, when by now they should be
    repeats: int = 0  # rows of the labels' own source that were left out
    absent: Sequence[str] = ()  # the model's columns that have not come at all
    misses: Sequence[float] = ()  # how far off the latest estimates of AUC proved to be
    # Every scored event of a binary model, with those that have no label yet counted as negatives.
    so_far: Mapping[Version, Tally] = field(default_factory=dict)

    @classmethod
    def of(cls, summaries: Summaries) -> "Ripeness":
        """Tell from the labels alone, as a one-off check must."""
        return cls(None if sum(map(_intake, summaries.values()), Intake()).complete else PARTLY_KNOWN)


def _intake(summary: Summary) -> Intake:
    if summary.labels is None:
        return Intake()
    rows, labelled = summary.labels.rows, summary.labels.rows - summary.labels.unknown
    tally = summary.outcomes.tally if summary.outcomes else None
    if tally is None or not ((tally.scores >= 0) & (tally.scores <= 1)).all():
        return Intake(rows, labelled)
    return Intake(rows, labelled, tally.n_positive, owed=dot(tally.counts, tally.scores))
