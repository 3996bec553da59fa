"""Intervals for outcomes that assume no shape: quantile regression and split conformal prediction."""

import math

import numpy as np
from numpy.typing import ArrayLike

from governance.errors import InputError
from governance.stats.base import Floats
from governance.stats.intervals import LEVEL, Intervals, Mask
from governance.uncertainty.method import Method, examples, matrix


class Conformal(Method):
    """The prediction, give or take one margin. Fit it on predictions of events that the model was not trained on."""

    def __init__(self, x: ArrayLike, y: ArrayLike, level: float = LEVEL) -> None:
        x, y = examples(x, y, level)
        self.level = level
        self.margin, self.doubt = _margin(np.abs(y - x[:, 0]), level)

    def intervals(self, x: ArrayLike) -> Intervals:
        point = matrix(x)[:, 0]
        return Intervals(point, point - self.margin, point + self.margin, self.level, "outcome")


class Quantiles(Method):
    """Boosted trees for each bound and for the median. Nothing guarantees their coverage."""

    def __init__(self, x: ArrayLike, y: ArrayLike, level: float = LEVEL, seed: int = 0) -> None:
        from sklearn.ensemble import HistGradientBoostingRegressor

        x, y = examples(x, y, level)
        leaf = max(min(math.ceil(5 / (1 - level)), y.size // 8), 1)  # enough rows to see a tail
        self.level = level
        self._models = [
            HistGradientBoostingRegressor(
                loss="quantile", quantile=share, max_depth=4, min_samples_leaf=leaf, random_state=seed
            ).fit(x, y)
            for share in ((1 - level) / 2, 0.5, (1 + level) / 2)
        ]

    def intervals(self, x: ArrayLike) -> Intervals:
        lower, point, upper = np.sort([model.predict(matrix(x)) for model in self._models], axis=0)
        return Intervals(point, lower, upper, self.level, "outcome", stand_in=True)


class ConformalQuantiles(Method):
    """Quantile regression on two thirds of the rows, with its bounds moved so that they cover the other third."""

    def __init__(self, x: ArrayLike, y: ArrayLike, level: float = LEVEL, seed: int = 0) -> None:
        x, y = examples(x, y, level)
        held, fitted = np.split(np.random.default_rng(seed).permutation(y.size), [math.ceil(y.size / 3)])
        self._quantiles = Quantiles(x[fitted], y[fitted], level, seed)
        rough = self._quantiles.intervals(x[held])
        self.margin, self.doubt = _margin(np.maximum(rough.lower - y[held], y[held] - rough.upper), level)

    def intervals(self, x: ArrayLike) -> Intervals:
        rough = self._quantiles.intervals(x)
        lower = np.minimum(rough.lower - self.margin, rough.point)
        upper = np.maximum(rough.upper + self.margin, rough.point)
        return Intervals(rough.point, lower, upper, rough.level, "outcome", stand_in=True)


class ConformalSets(Method):
    """The classes whose probability reaches a cut. `x` has a column for each class, and `y` numbers them from 0."""

    def __init__(self, x: ArrayLike, y: ArrayLike, level: float = LEVEL) -> None:
        x, y = examples(x, y, level)
        if not np.isin(y, np.arange(x.shape[1])).all():
            raise InputError(f"Number the classes from 0 to {x.shape[1] - 1}, in the order of their columns.")
        margin, self.doubt = _margin(-x[np.arange(y.size), y.astype(int)], level)
        self.level, self.cut = level, -margin

    def sets(self, x: ArrayLike) -> Mask:
        return matrix(x) >= self.cut

    def intervals(self, x: ArrayLike) -> Intervals:
        """Write each set as the first so many classes from the likeliest down, so that its width is its size."""
        x = matrix(x)
        sizes = np.where(np.isfinite(x).all(axis=1), self.sets(x).sum(axis=1), np.nan)
        return Intervals(np.ones(len(x)), np.zeros(len(x)), sizes, self.level, "class")


def _margin(errors: Floats, level: float) -> tuple[float, str]:
    """Return the error that a new one stays within with a chance of at least `level`, and any doubt about it."""
    rank = math.ceil((errors.size + 1) * level - 1e-9)
    if rank > errors.size:
        return math.inf, f"{errors.size:,} events are too few for a finite bound at a level of {level:g}."
    return float(np.partition(errors, rank - 1)[rank - 1]), ""
