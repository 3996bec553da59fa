"""A numeric column, counted on a grid that is frozen on the reference."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from governance.stats.base import Counts, Floats

_QUANTILES = 1_000  # no open cell holds more than a thousandth of the reference, which bounds the error of KS


@dataclass(frozen=True)
class Histogram:
    """K knots make 2K + 1 cells: below the first knot, at it, between it and the next, and so on.

    A knot has a cell to itself so that tied values are counted exactly.
    """

    counts: Counts
    offsets: Floats  # for each open cell, the summed distance of its values from `Grid.anchors`
    missing: int
    invalid: int

    @cached_property
    def n(self) -> int:
        """The number of valid values."""
        return int(self.counts.sum())

    @property
    def rows(self) -> int:
        return self.n + self.missing + self.invalid


@dataclass(frozen=True)
class Grid:
    knots: Floats  # from the reference's least value to its greatest
    deciles: Floats  # the distinct ones, all of them knots

    @classmethod
    def fit(cls, sample: Floats, extremes: Floats) -> "Grid":
        """Place knots on a sample of the reference's values, and on the least and greatest of them all."""
        values = np.sort(sample)
        values = values[: np.searchsorted(values, np.inf)]
        if not values.size:
            return cls(np.unique(extremes), np.empty(0))
        last = values.size - 1
        below, tenths = np.divmod(last * np.arange(1, 10), 10)  # R's default quantiles, free of rounding at ties
        deciles = np.unique(values[below] + (values[np.minimum(below + 1, last)] - values[below]) * tenths / 10)
        knots = values[np.append(True, values[1:] > values[:-1])]
        if knots.size > _QUANTILES:
            tail = np.geomspace(1, 5 * last / _QUANTILES, 25)  # a long tail makes wide cells, which blur Wasserstein
            ranks = np.concatenate([np.linspace(0, last, _QUANTILES + 1), tail, last - tail])
            knots = values[ranks.round().astype(int)]
        return cls(np.unique(np.concatenate([knots, deciles, extremes])), deciles)

    @cached_property
    def anchors(self) -> Floats:
        """Each open cell's left knot. The first cell has none, and takes its right one."""
        return np.concatenate([self.knots[:1], self.knots]) if self.knots.size else np.zeros(1)

    def count(self, values: Floats) -> Histogram:
        ordered = np.sort(values)  # INVALID sorts after every number, and MISSING after that
        valid, present = np.searchsorted(ordered, [np.inf, np.nan]).tolist()
        bounds = np.empty(2 * self.knots.size + 2, np.int64)
        bounds[0], bounds[-1] = 0, valid
        bounds[1:-1:2] = np.searchsorted(ordered, self.knots, "left")
        bounds[2:-1:2] = np.searchsorted(ordered, self.knots, "right")
        counts = np.diff(bounds)
        sums = np.zeros(counts.size)
        with np.errstate(over="ignore", invalid="ignore"):  # values near the largest float
            sums[counts > 0] = np.add.reduceat(ordered[:valid], bounds[:-1][counts > 0])
            offsets = sums[::2] - counts[::2] * self.anchors
        return Histogram(counts, offsets, missing=values.size - present, invalid=present - valid)

    def means(self, histogram: Histogram) -> Floats:
        """Return the mean value in each cell."""
        means = np.empty(histogram.counts.size)
        means[1::2] = self.knots
        means[::2] = self.anchors + histogram.offsets / np.maximum(histogram.counts[::2], 1)
        return means

    def quantile(self, histogram: Histogram, share: float) -> float:
        return self.quantiles(histogram, [share])[0]

    def quantiles(self, histogram: Histogram, shares: Sequence[float]) -> list[float]:
        cells = np.searchsorted(np.cumsum(histogram.counts), [max(share * histogram.n, 0.5) for share in shares])
        return [float(value) for value in self.means(histogram)[cells]]

    def by_decile(self, histogram: Histogram) -> Counts:
        """Count in the reference's deciles, closed on the right, then the missing and the invalid."""
        return np.append(np.add.reduceat(histogram.counts, self._decile_starts), [histogram.missing, histogram.invalid])

    @cached_property
    def _decile_starts(self) -> Counts:
        after = 2 * np.searchsorted(self.knots, self.deciles) + 2
        # Where one value fills every decile it gets a bin of its own, or a move below it would not show.
        return np.concatenate([[0], after - 1, after] if after.size == 1 else [[0], after])
