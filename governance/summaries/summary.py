"""All that is known of one model version in one window."""

from dataclasses import dataclass, field

from governance.summaries.attribution import Attribution
from governance.summaries.classes import Classes
from governance.summaries.dependence import Dependence
from governance.summaries.inputs import Inputs
from governance.summaries.intervals import Coverage, Widths
from governance.summaries.outcomes import Labels, Outcomes
from governance.summaries.region import Region
from governance.summaries.residuals import Residuals

Version = str | None  # None where the events name no version


@dataclass(frozen=True)
class Summary:
    """Each stage fills in its own parts, so the summaries of a window's stages add up to the whole."""

    inputs: Inputs | None = None
    duplicates: int = 0  # rows left out because another row has their id
    dependence: Dependence | None = None
    widths: Widths | None = None

    labels: Labels | None = None
    outcomes: Outcomes | None = None  # of a binary model
    residuals: Residuals | None = None  # of a regression
    classes: Classes | None = None  # of a multiclass model
    coverage: Coverage | None = None

    attribution: Attribution | None = None
    region: Region | None = None

    segments: dict[str, "Summary"] = field(default_factory=dict)  # their inputs hold the score alone

    @property
    def rows(self) -> int:
        counted = self.inputs or self.labels
        return counted.rows if counted else 0
