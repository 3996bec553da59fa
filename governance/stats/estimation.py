"""Performance that scores would have if they were calibrated: confidence-based performance estimation (CBPE)."""

from dataclasses import dataclass
from math import inf, nan, sqrt

import numpy as np

from governance.stats.base import Counts, Estimate, Floats, dot


@dataclass(frozen=True)
class Expected:
    """The chance of a positive at each distinct score, in rising order of score.

    Intervals are for the value that these events will show once their outcomes are known, by the delta method.
    Chances that were fitted to a sample have that sample's noise too.
    """

    scores: Floats
    counts: Counts
    chances: Floats
    fitted_on: float = inf  # events

    def auc(self) -> Estimate:
        positives, negatives, n = self.counts * self.chances, self.counts * (1 - self.chances), int(self.counts.sum())
        some, others = float(positives.sum()), float(negatives.sum())
        if min(some, others) < 1:
            return Estimate.undefined(n)
        area = dot(positives, np.cumsum(negatives) - negatives / 2) / some / others
        ranks = np.cumsum(self.counts) - self.counts / 2
        pull = (ranks - some - area * (others - some)) / some / others  # of one event's turning out positive
        return self._around(area, dot(positives * (1 - self.chances), pull**2), n)

    def precision(self, threshold: float) -> Estimate:
        flagged = self.scores >= threshold
        (hits, variance), n = self._positives(flagged), int(self.counts[flagged].sum())
        return self._around(hits / n, variance / n**2, n) if n else Estimate.undefined(0)

    def recall(self, threshold: float) -> Estimate:
        hits, above = self._positives(self.scores >= threshold)
        misses, below = self._positives(self.scores < threshold)
        every = hits + misses or nan
        return self._around(hits / every, (misses**2 * above + hits**2 * below) / every**4, int(self.counts.sum()))

    def _around(self, value: float, variance: float, n: int) -> Estimate:
        return Estimate.normal(value, sqrt(variance * (1 + self.counts.sum() / self.fitted_on)), n, least=0, most=1)

    def _positives(self, kept: np.ndarray) -> tuple[float, float]:
        """The mean and the variance of their number among some scores."""
        counts, chances = self.counts[kept], self.chances[kept]
        return dot(counts, chances), dot(counts, chances * (1 - chances))
