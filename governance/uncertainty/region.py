"""Where a model can be trusted. A narrow interval is not enough: far from its data, a model is often surest."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from governance.errors import InputError
from governance.stats.base import Floats
from governance.stats.intervals import Intervals, Mask
from governance.uncertainty.method import Scaler, matrix

_ANCHORS = 1_000
_NEIGHBOUR = 5
_KEPT = 0.99  # of the reference's own rows, by their distances
_MARGIN = 0.1  # of a column's range, beyond each end
_BLOCK = 128


class Support:
    """The inputs that lie within each column's range, and about as near to the reference's rows as those do."""

    def __init__(self, x: ArrayLike, seed: int = 0) -> None:
        x = matrix(x)
        if len(x) <= _NEIGHBOUR or not np.isfinite(x).all():
            raise InputError(f"A support takes more than {_NEIGHBOUR} rows, all of finite numbers.")
        self._scaled = Scaler.of(x)
        rows = self._scaled(x)[np.random.default_rng(seed).permutation(len(x))]
        margin = _MARGIN * np.ptp(rows, axis=0) + 1e-9
        self._low, self._high = rows.min(axis=0) - margin, rows.max(axis=0) + margin
        self._anchors, others = rows[:_ANCHORS], rows[_ANCHORS : 5 * _ANCHORS]
        own = self._distances(self._anchors, _NEIGHBOUR + 1)  # an anchor's nearest is itself
        self._reach = np.quantile(np.append(own, self._distances(others, _NEIGHBOUR)), _KEPT) + 1e-9

    def holds(self, x: ArrayLike) -> Mask:
        rows = self._scaled(x)
        within = np.asarray(((rows >= self._low) & (rows <= self._high)).all(axis=1))
        rows, lengths = rows[within], (self._anchors**2).sum(axis=1)
        # The squared distance less the reach, as one product. Counting the near anchors is quicker than sorting them.
        left = np.column_stack([rows, (rows**2).sum(axis=1) - self._reach, np.ones(len(rows))])
        right = np.vstack([-2 * self._anchors.T, np.ones_like(lengths), lengths])
        blocks = np.array_split(left, len(left) // _BLOCK + 1)
        within[within] = (
            np.concatenate([(block @ right <= 0).sum(axis=1, dtype=np.int16) for block in blocks]) >= _NEIGHBOUR
        )
        return within

    def _distances(self, rows: Floats, neighbour: int) -> Floats:
        """Return the squared distance from each row to its so-manyth nearest anchor."""
        return np.partition(cdist(rows, self._anchors, "sqeuclidean"), neighbour - 1)[:, neighbour - 1]


def narrow(intervals: Intervals, max_width: float | None) -> Mask:
    """A missing, crossed or unbounded interval is never narrow enough."""
    width = intervals.width
    return np.asarray(np.isfinite(width) & (width >= 0) & (width <= (max_width or np.inf)))


def operating_region(intervals: Intervals, supported: Mask, max_width: float | None = 0.25) -> Mask:
    return narrow(intervals, max_width) & supported
