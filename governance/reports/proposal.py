"""A proposed calibration map, and what it would gain."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import numpy as np

from governance.config import Monitored
from governance.reports import formulas
from governance.stats import calibration, ranking, recalibration
from governance.stats.base import Estimate
from governance.stats.recalibration import Choice, Map, Sigmoid
from governance.stats.tally import Tally
from governance.summaries.summary import Version

_LEAST_GAIN = 0.001  # of the log loss: about what odds that are 10% off cost


@dataclass(frozen=True)
class Proposal:
    model: Monitored
    version: Version
    column: str  # the score's, quoted for SQL
    changed: datetime | None  # when calibration last changed, if events before that were left out
    fitted: tuple[datetime, datetime]  # the first and the last event of each part
    judged: tuple[datetime, datetime]
    choice: Choice
    map: Map | None
    earlier: Tally  # the two parts, by their scores as logged
    later: Tally

    @cached_property
    def before(self) -> Tally | None:
        """Raw scores are no probabilities, so there is nothing to compare with."""
        kind = self.model.score_kind
        return None if kind == "raw" else recalibration.mapped(self.later, Sigmoid(kind))

    @cached_property
    def after(self) -> Tally | None:
        return recalibration.mapped(self.later, self.map) if self.map and self.choice.method != "none" else None

    @cached_property
    def gain(self) -> Estimate:
        """The fall in log loss on the later events. Raw scores are held against the earlier event rate."""
        scores, rate = self.later.scores, self.earlier.n_positive / self.earlier.n
        before = Sigmoid(self.model.score_kind)(scores) if self.before else np.full(scores.size, rate)
        return recalibration.gain(self.later, before, self.map(scores) if self.map else before)

    @property
    def worthwhile(self) -> bool:
        after = self.after
        return (
            after is not None and self.gain.lower > 0 and self.gain.value >= _LEAST_GAIN * figures_of(after)["log_loss"]
        )

    @property
    def sql(self) -> str | None:
        return formulas.as_sql(self.map, self.column, self.model.score_kind) if self.map and self.worthwhile else None


def figures_of(tally: Tally) -> dict[str, float]:
    return {
        "brier": calibration.brier(tally).value,
        "log_loss": calibration.log_loss(tally).value,
        "ece": calibration.ece(tally),
        "ece_floor": calibration.ece_floor(tally),
        "auc": ranking.auc(tally).value,
        "observed_expected": calibration.observed_expected(tally).value,
    }
