"""Binary outcomes counted by score: all that any calibration or ranking statistic needs."""

from collections.abc import Iterable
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

    @classmethod
    def grouped(cls, scores: Floats, positives: Counts, negatives: Counts) -> "Tally":
        """Put counts in order of score, merging those that share one."""
        distinct, place = np.unique(scores, return_inverse=True)
        merged = (np.bincount(place, counts, distinct.size).astype(np.int64) for counts in (positives, negatives))
        return cls(distinct, *merged)

    @classmethod
    def pooled(cls, tallies: Iterable["Tally"]) -> "Tally":
        parts = ((tally.scores, tally.positives, tally.negatives) for tally in tallies)
        return cls.grouped(*map(np.concatenate, zip(*parts, strict=True)))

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
        return Tally.pooled([self, other])
