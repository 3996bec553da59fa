"""Whether a window's labels are complete enough to judge it by."""

from dataclasses import dataclass

from governance.runs import Summaries

_MOSTLY_LABELLED = 0.99


@dataclass(frozen=True)
class Ripeness:
    pending: str | None = None  # a sentence on why the outcomes are provisional, or None if they are final

    @classmethod
    def of(cls, summaries: Summaries) -> "Ripeness":
        """Tell from the labels alone, as a one-off check must."""
        counts = [summary.labels for summary in summaries.values() if summary.labels]
        if sum(labels.unknown for labels in counts) > (1 - _MOSTLY_LABELLED) * sum(labels.rows for labels in counts):
            return cls("Some outcomes are not known yet, and those known first are seldom typical.")
        return cls()
