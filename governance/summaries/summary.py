"""All that is known of one model version in one window."""

from dataclasses import dataclass

from governance.summaries.inputs import Inputs
from governance.summaries.outcomes import Outcomes

Version = str | None  # None where the events name no version


@dataclass(frozen=True)
class Summary:
    """Each stage fills in its own parts, so the summaries of a window's stages add up to the whole."""

    inputs: Inputs | None = None
    outcomes: Outcomes | None = None
    duplicates: int = 0  # rows left out because another row has their id
