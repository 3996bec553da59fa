"""The summary of how a multiclass model's scores turned out."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import softmax

from governance.config import Model
from governance.events import numbers
from governance.stats.base import Counts, Floats
from governance.stats.regression import Spread
from governance.stats.tally import Tally
from governance.summaries.outcomes import Outcomes, as_probability


@dataclass(frozen=True)
class Classes:
    """All but the last two fields are of the events with a declared class and a valid score for every class."""

    each: dict[str, Outcomes]  # a class against the rest
    top: Outcomes  # the highest score, against whether its class was the one that happened
    confusion: dict[str, dict[str, int]]  # by what happened, then by what was predicted; without the empty cells
    loss: Spread  # minus the log of the probability given to what happened, where that was above zero
    scored: int  # events with a valid score for every class, labelled or not
    unnormalised: int  # those of them whose probabilities do not add up to 1

    @classmethod
    def of(cls, events: pa.Table, model: Model) -> "Classes | None":
        if model.task != "multiclass":
            return None
        names = list(model.columns.scores)
        scores = np.stack([numbers(events, column) for column in model.columns.outputs])
        whole = np.isfinite(scores).all(axis=0)
        scores = (
            softmax(scores[:, whole], 0) if model.score_kind == "logit" else as_probability(scores[:, whole], model)
        )
        off = np.abs(scores.sum(axis=0) - 1) > _rounding(len(names))
        actual = class_numbers(events, model)[whole]
        scores, actual = scores[:, actual >= 0], actual[actual >= 0]
        predicted, given = scores.argmax(axis=0), scores[actual, np.arange(actual.size)]
        return cls(
            each={name: _outcomes(actual == place, scores[place]) for place, name in enumerate(names)},
            top=_outcomes(actual == predicted, scores.max(axis=0)),
            confusion=_confusion(names, actual, predicted),
            loss=Spread.of(-np.log(given[given > 0])),
            scored=off.size,
            unnormalised=int(off.sum()),
        )

    def count(self, actual: str, predicted: str) -> int:
        return self.confusion.get(actual, {}).get(predicted, 0)

    def predicted(self, name: str) -> int:
        return sum(self.count(actual, name) for actual in self.confusion)


def class_numbers(events: pa.Table, model: Model) -> Counts:
    """Return each label's place among the declared classes, or -1 if it is unknown or none of them."""
    labels = events[model.columns.label].cast(pa.string())
    return np.asarray(pc.index_in(labels, pa.array(list(model.columns.scores))).fill_null(-1), np.int64)


def _rounding(classes: int) -> float:
    """How far from 1 probabilities can add up when they were logged to two decimal places."""
    return min(0.005 * classes, 0.05) + 1e-9


def _outcomes(happened: np.ndarray, scores: Floats) -> Outcomes:
    return Outcomes(Tally.of(happened, scores))


def _confusion(names: list[str], actual: Counts, predicted: Counts) -> dict[str, dict[str, int]]:
    cells = np.bincount(actual * len(names) + predicted, minlength=len(names) ** 2).reshape(len(names), -1)
    return {name: {names[i]: int(row[i]) for i in np.flatnonzero(row)} for name, row in zip(names, cells, strict=True)}
