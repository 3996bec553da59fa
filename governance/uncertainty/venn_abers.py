"""Venn-Abers: what isotonic calibration would say of a score, had its event been a negative or a positive."""

import numpy as np
from numpy.typing import ArrayLike

from governance.stats.base import Counts, Floats
from governance.stats.intervals import LEVEL, Intervals
from governance.stats.tally import Tally
from governance.uncertainty.method import Method, examples, matrix

_Point = tuple[int, int]  # events so far, and positives so far


class VennAbers(Method):
    """One of the two bounds is calibrated. They have no level: `level` only sets how `mass_above` reads them."""

    def __init__(self, x: ArrayLike, y: ArrayLike, level: float = LEVEL) -> None:
        x, y = examples(x, y, level, binary=True)
        tally = Tally.of(y, x[:, 0])
        upper = _with_a_positive(tally.counts, tally.positives)
        lower = 1 - _with_a_positive(tally.counts[::-1], tally.negatives[::-1])[::-1]
        steps = np.flatnonzero((np.diff(lower) != 0) | (np.diff(upper) != 0))  # far fewer than the scores
        after = np.append(0, steps + 1)
        self.level, self._scores, self._lower, self._upper = level, tally.scores[steps], lower[after], upper[after]

    def intervals(self, x: ArrayLike) -> Intervals:
        scores = matrix(x)[:, 0]
        lower = np.where(np.isnan(scores), np.nan, self._lower[np.searchsorted(self._scores, scores, "right")])
        upper = np.where(np.isnan(scores), np.nan, self._upper[np.searchsorted(self._scores, scores, "left")])
        return Intervals(upper / (1 - lower + upper), lower, upper, self.level)


def _with_a_positive(counts: Counts, positives: Counts) -> Floats:
    """Return the isotonic fit at one more positive, put before each score in turn and then after the last.

    An isotonic fit is the slope of the lower hull of the running totals. The new positive moves the totals before it
    one down and one to the left, and its fit is the slope of the hull's bridge from those to the rest. Both ends of
    the bridge only ever move to the right, so one pass finds them all.
    """
    totals = list(zip([0, *np.cumsum(counts).tolist()], [0, *np.cumsum(positives).tolist()], strict=True))
    hull: list[_Point] = []  # from right to left
    for point in reversed(totals):
        _uncover(hull, point)
        hull.append(point)
    left, slopes = (-1, -1), []
    _uncover(hull, left)
    for events, hits in totals:
        if _below(moved := (events - 1, hits - 1), left, hull[-1]):
            left = moved
            _uncover(hull, left)
        slopes.append((hull[-1][1] - left[1]) / (hull[-1][0] - left[0]))
    return np.array(slopes)


def _uncover(hull: list[_Point], left: _Point) -> None:
    """Drop the corners that stop being corners when the hull starts from `left`."""
    while len(hull) > 1 and not _below(hull[-1], left, hull[-2]):
        hull.pop()


def _below(point: _Point, start: _Point, end: _Point) -> bool:
    return (point[1] - start[1]) * (end[0] - start[0]) < (end[1] - start[1]) * (point[0] - start[0])
