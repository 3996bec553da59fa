"""Performance that scores would have if they were calibrated: confidence-based performance estimation (CBPE)."""

from dataclasses import dataclass
from math import nan, sqrt

import numpy as np

from governance.stats.base import Counts, Estimate, Floats, dot
from governance.stats.ranking import auc_variance


@dataclass(frozen=True)
class Expected:
    """The positives and negatives to expect at each distinct score, in rising order of score.

    Intervals are for the value that these events will show once their outcomes are known.
    """

    scores: Floats
    counts: Counts
    chances: Floats

    def auc(self) -> Estimate:
        positives, negatives, n = self.counts * self.chances, self.counts * (1 - self.chances), int(self.counts.sum())
        some, others = float(positives.sum()), float(negatives.sum())
        if min(some, others) < 1:
            return Estimate.undefined(n)
        area = dot(positives, np.cumsum(negatives) - negatives / 2) / some / others
        return Estimate.normal(area, sqrt(auc_variance(area, round(some), round(others))), n, least=0, most=1)

    def precision(self, threshold: float) -> Estimate:
        (hits, variance), n = (
            self._positives(self.scores >= threshold),
            int(self.counts[self.scores >= threshold].sum()),
        )
        return Estimate.normal(hits / n, sqrt(variance) / n, n, least=0, most=1) if n else Estimate.undefined(0)

    def recall(self, threshold: float) -> Estimate:
        (hits, above), (misses, below) = (
            self._positives(s) for s in (self.scores >= threshold, self.scores < threshold)
        )
        every = hits + misses or nan
        error = sqrt(misses**2 * above + hits**2 * below) / every**2  # by the delta method
        return Estimate.normal(hits / every, error, int(self.counts.sum()), least=0, most=1)

    def _positives(self, kept: np.ndarray) -> tuple[float, float]:
        """The mean and the variance of their number among some scores."""
        counts, chances = self.counts[kept], self.chances[kept]
        return dot(counts, chances), dot(counts, chances * (1 - chances))
