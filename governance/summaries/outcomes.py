"""The summary of how scores turned out. It is made from a window's narrow columns, held in full."""

from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import expit, logit

from governance.config import Model
from governance.events import numbers
from governance.stats.base import Floats
from governance.stats.tally import Tally
from governance.summaries import segments
from governance.words import FEWEST_TO_NAME


@dataclass(frozen=True)
class Labels:
    rows: int
    unknown: int  # events whose label has not arrived
    invalid: int  # events whose label cannot be read

    @classmethod
    def of(cls, events: pa.Table, model: Model) -> "Labels":
        if model.task == "multiclass":
            levels = events[model.columns.label]
            declared = pc.is_in(levels, pa.array(list(model.columns.scores), pa.string()))
            valid = int(np.count_nonzero(np.asarray(declared)))
            return cls(len(levels), levels.null_count, len(levels) - levels.null_count - valid)
        labels = numbers(events, model.columns.label or "")
        return cls(labels.size, int(np.isnan(labels).sum()), int(np.isinf(labels).sum()))


@dataclass(frozen=True)
class Grade:
    """How the labelled events of one rating grade turned out."""

    n: int
    positives: int
    expected: float

    @classmethod
    def of(cls, labels: Floats, scores: Floats) -> "Grade":
        return cls(labels.size, int(labels.sum()), float(scores.sum()))


@dataclass(frozen=True)
class Outcomes:
    tally: Tally  # of the events with a valid score and label, on the scale of `as_probability`
    grades: dict[str, Grade] = field(default_factory=dict)

    @classmethod
    def of(cls, events: pa.Table, model: Model) -> "Outcomes | None":
        if model.task != "binary":
            return None
        return cls(Tally.of(*_usable(events, model)), _grades(events, model))

    def compact(self) -> "Outcomes":
        return replace(self, tally=coarse(self.tally))


def _usable(events: pa.Table, model: Model) -> tuple[Floats, Floats]:
    scores, labels = numbers(events, model.columns.score or ""), numbers(events, model.columns.label or "")
    usable = np.isfinite(scores) & np.isfinite(labels)
    return labels[usable], as_probability(scores[usable], model)


def _grades(events: pa.Table, model: Model) -> dict[str, Grade]:
    columns = model.columns
    if columns.grade is None or columns.grade not in events.schema.names:
        return {}
    parts = segments.groups(events.select([columns.grade, columns.score, columns.label]), columns.grade)
    grades = {name: Grade.of(*_usable(part, model)) for name, part in parts}
    return {name: grade for name, grade in grades.items() if grade.n >= FEWEST_TO_NAME}


def as_probability(scores: Floats, model: Model) -> Floats:
    """Put scores on the scale of probabilities. Raw scores have none, and stay as they are."""
    if model.score_kind == "logit":
        return expit(scores)
    return scores / 100 if model.score_kind == "percent" else scores


def as_logged(score: float, model: Model) -> float:
    """Undo `as_probability`, to name a score as the user knows it."""
    if model.score_kind == "logit":
        return float(logit(score))
    return 100 * score if model.score_kind == "percent" else score


def threshold_of(model: Model) -> float | None:
    """The decision threshold on the scale of a tally."""
    return None if model.threshold is None else float(as_probability(np.array(model.threshold), model))


def coarse(tally: Tally) -> Tally:
    """Merge neighbouring scores into their mean, keeping the counts and the sum of scores.

    No merged group spans more than 0.25% of the events, and groups shrink to single events at the extremes.
    """
    middle = (np.cumsum(tally.counts) - tally.counts / 2) / max(tally.n, 1)
    _, starts = np.unique(np.round(100 * logit(middle)), return_index=True)
    if starts.size == tally.scores.size:
        return tally
    positives, negatives = np.add.reduceat(tally.positives, starts), np.add.reduceat(tally.negatives, starts)
    means = np.add.reduceat(tally.scores * tally.counts, starts) / (positives + negatives)
    # Rounding must not carry a mean out of its group: past 1, say, or across a threshold that ties sit on.
    return Tally(np.clip(means, tally.scores[starts], np.maximum.reduceat(tally.scores, starts)), positives, negatives)
