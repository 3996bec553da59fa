"""What a reference's numeric column looks like, worked out once so that each window is quick to compare."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from governance.stats import distances
from governance.stats.base import Counts, Floats
from governance.summaries.histogram import Grid, Histogram
from governance.words import FEWEST_TO_NAME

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
        middle = np.cumsum(self.shares) - self.shares / 2
        return ndtri(np.clip(middle, 0.001, 0.999))

    @cached_property
    def scale(self) -> float:
        """A standard deviation that outliers cannot inflate, in the column's units. A constant has a small one."""
        means, shares = self.grid.means(self.histogram), self.shares
        for values in (np.clip(means, self.quantile(0.005), self.quantile(0.995)), means):
            if np.ptp(values[shares > 0]) > 0:
                return float(np.sqrt(np.pi / 2) * (shares @ np.abs(values - shares @ values)))
        return max(abs(self.median), 1e-6) / 100

    @cached_property
    def median(self) -> float:
        return self.quantile(0.5)

    @cached_property
    def tails(self) -> tuple[slice, slice]:
        """The cells below the 1st percentile, and those above the 99th."""
        low, high = np.searchsorted(np.cumsum(self.shares), [_TAIL, 1 - _TAIL]).tolist()
        return slice(0, low), slice(high + 1, None)

    @cached_property
    def point_masses(self) -> Counts:
        """The cells of single values that many events share, commonest first."""
        cells = np.flatnonzero((self.shares >= _POINT_MASS) & (self.histogram.counts >= FEWEST_TO_NAME))
        return cells[np.argsort(-self.shares[cells], kind="stable")]

    def quantile(self, share: float) -> float:
        return self.grid.quantile(self.histogram, share)

    def wasserstein(self, current: Histogram) -> float:
        reference = self.histogram
        return distances.wasserstein(
            self.grid.knots, reference.counts, reference.offsets, current.counts, current.offsets
        )
