"""Binary outcomes counted by score: all that any calibration or ranking statistic needs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from governance.stats.base import Counts, Floats


@dataclass(frozen=True)
class Tally:
    """The positives and negatives at each distinct score, in rising order of score."""

    scores: Floats
    positives: Counts
    negatives: Counts

    @classmethod
    def of(cls, labels: Floats, scores: Floats) -> "Tally":
        """Count labels of 1 and 0 by their finite scores."""
        labels, scores = np.asarray(labels), np.asarray(scores, dtype=np.float64)
        if labels.shape != scores.shape or not (np.isfinite(scores) & ((labels == 0) | (labels == 1))).all():
            raise ValueError("Each event needs a label of 0 or 1 and a finite score.")
        distinct, counts = np.unique(scores, return_counts=True)
        positives = np.bincount(np.searchsorted(distinct, np.sort(scores[labels == 1])), minlength=distinct.size)
        return cls(distinct, positives, counts - positives)

    @cached_property
    def counts(self) -> Counts:
        return self.positives + self.negatives

    @cached_property
    def n(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def n_positive(self) -> int:
        return int(self.positives.sum())

    @property
    def n_negative(self) -> int:
        return self.n - self.n_positive

    def where(self, kept: np.ndarray | slice) -> "Tally":
        """Return the part that a mask or a slice of `scores` selects."""
        return Tally(self.scores[kept], self.positives[kept], self.negatives[kept])

    def __add__(self, other: "Tally") -> "Tally":
        distinct, place = np.unique(np.concatenate([self.scores, other.scores]), return_inverse=True)
        positives = np.bincount(place, np.concatenate([self.positives, other.positives]), distinct.size)
        negatives = np.bincount(place, np.concatenate([self.negatives, other.negatives]), distinct.size)
        return Tally(distinct, positives.astype(np.int64), negatives.astype(np.int64))
