"""What a reference's numeric column looks like, worked out once so that each window is quick to compare."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from governance.stats import distances
from governance.stats.base import Counts, Floats
from governance.summaries.histogram import Grid, Histogram
from governance.words import FEWEST_TO_NAME

LANDMARKS = (0.1, 0.5, 0.9)
_TAIL = 0.01
_POINT_MASS = 0.02


@dataclass(frozen=True)
class Shape:
    grid: Grid
    histogram: Histogram  # with at least one valid value

    @cached_property
    def shares(self) -> Floats:
        return self.histogram.counts / self.histogram.n

    @cached_property
    def normal_scores(self) -> Floats:
        """Where each cell would lie if the reference were standard normal, so that no outlier counts for much."""
        counts = self.histogram.counts
        middle = (np.cumsum(counts) - counts / 2 + 0.5) / (self.histogram.n + 1)
        return ndtri(np.clip(middle, 0.001, 0.999))

    @cached_property
    def location(self) -> tuple[float, float]:
        """The mean and variance of the normal scores."""
        return self._moments(self.normal_scores)

    @cached_property
    def spread(self) -> tuple[float, float]:
        """The mean and variance of their absolute values."""
        return self._moments(np.abs(self.normal_scores))

    @cached_property
    def scale(self) -> float:
        """A standard deviation that outliers cannot inflate, in the column's units. A constant has a small one."""
        means, shares = self.grid.means(self.histogram), self.shares
        low, high = self.grid.quantiles(self.histogram, (0.005, 0.995))
        for values in (np.clip(means, low, high), means):
            if np.ptp(values[shares > 0]) > 0:
                return float(np.sqrt(np.pi / 2) * (shares @ np.abs(values - shares @ values)))
        return max(abs(self.landmarks[1]), 1e-6) / 100

    @cached_property
    def landmarks(self) -> list[float]:
        """The 10th percentile, the median and the 90th percentile."""
        return self.grid.quantiles(self.histogram, LANDMARKS)

    @cached_property
    def tails(self) -> tuple[slice, slice]:
        """The cells below the 1st percentile, and those above the 99th."""
        low, high = np.searchsorted(np.cumsum(self.shares), [_TAIL, 1 - _TAIL]).tolist()
        return slice(0, low), slice(high + 1, None)

    @cached_property
    def point_masses(self) -> Counts:
        """The cells of single values that many events share, commonest first."""
        cells = np.flatnonzero((self.shares >= _POINT_MASS) & (self.histogram.counts >= FEWEST_TO_NAME))
        cells = cells[cells % 2 == 1]
        return np.take(cells, np.argsort(-self.shares[cells], kind="stable"))

    def quantile(self, share: float) -> float:
        return self.grid.quantile(self.histogram, share)

    def settled(self, current: Histogram) -> Counts:
        """Count new values that all but equal a reference value as that value. Ranks would magnify such a move."""
        counts, means = current.counts.copy(), self.grid.means(current)
        strays = 2 * np.flatnonzero((counts[::2] > 0) & (self.histogram.counts[::2] == 0))
        left, right = np.maximum(strays - 1, 1), np.minimum(strays + 1, counts.size - 2)
        nearest = np.where(means[strays] - means[left] <= means[right] - means[strays], left, right)
        near = (np.abs(means[strays] - means[nearest]) <= self.scale / 100) & (self.histogram.counts[nearest] > 0)
        np.add.at(counts, nearest[near], counts[strays[near]])
        counts[strays[near]] = 0
        return counts

    def overshoot(self, current: Histogram) -> float:
        """How far the values outside the reference's range lie from it on average, at the end where that is more."""
        means, knots = self.grid.means(current), self.grid.knots
        return float(max(knots[0] - means[0], means[-1] - knots[-1]))

    def wasserstein(self, current: Histogram) -> float:
        reference = self.histogram
        return distances.wasserstein(
            self.grid.knots, reference.counts, reference.offsets, current.counts, current.offsets
        )

    def _moments(self, values: Floats) -> tuple[float, float]:
        mean = float(self.shares @ values)
        return mean, float(self.shares @ (values - mean) ** 2)
