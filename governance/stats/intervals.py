"""An interval for each event, and the scores that say how good such intervals were."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, logit, ndtr, ndtri

from governance.stats.base import Counts, Floats
from governance.stats.choices import Target

Mask = NDArray[np.bool_]

LEVEL = 0.95  # where none is stated


@dataclass(frozen=True)
class Intervals:
    """Closed intervals. A bound may be infinite, and NaN marks an event that has no interval.

    With bounds alone, each side of the point is taken as half of a normal curve that fits its bound.
    """

    point: Floats
    lower: Floats
    upper: Floats
    level: float = LEVEL
    of: Target = "probability"
    stand_in: bool = False  # they describe a model fitted in the production model's place

    @staticmethod
    def normal(
        mean: ArrayLike, sd: ArrayLike, level: float = LEVEL, of: Target = "probability", stand_in: bool = False
    ) -> "Intervals":
        mean, sd = np.asarray(mean, np.float64), np.asarray(sd, np.float64)
        lower, upper = mean - _z(level) * sd, mean + _z(level) * sd
        if of == "probability":
            lower, upper = lower.clip(0, 1), upper.clip(0, 1)
        return _Normal(mean, lower, upper, level, of, stand_in, error=sd)

    @staticmethod
    def log_odds(mean: Floats, sd: Floats, level: float = LEVEL, stand_in: bool = False) -> "Intervals":
        """Intervals for probabilities whose log-odds are normal."""
        lower, upper = expit(mean - _z(level) * sd), expit(mean + _z(level) * sd)
        return _LogOdds(expit(mean), lower, upper, level, "probability", stand_in, mean=mean, error=sd)

    @staticmethod
    def drawn(draws: ArrayLike, level: float = LEVEL, of: Target = "probability", stand_in: bool = False) -> "Drawn":
        """Take a row of draws for each event. A bound at rank (m + 1) p of m leaves out a share p of new draws."""
        ordered = np.sort(np.asarray(draws, np.float64), axis=1)
        spoilt = ~(np.isfinite(ordered[:, 0]) & np.isfinite(ordered[:, -1]))
        ordered[spoilt] = np.nan
        size = ordered.shape[1]
        level = reachable(level, size)
        whole, part = divmod(max((size + 1) * (1 - level) / 2 - 1, 0), 1)
        near, far = int(whole), min(int(whole) + 1, size - 1)
        lower = ordered[:, near] + part * (ordered[:, far] - ordered[:, near])
        upper = ordered[:, -1 - near] + part * (ordered[:, -1 - far] - ordered[:, -1 - near])
        return Drawn(ordered.mean(axis=1), lower, upper, level, of, stand_in, draws=ordered)

    @cached_property
    def width(self) -> Floats:
        """Negative where the bounds are crossed, and NaN where there is no interval."""
        with np.errstate(invalid="ignore", over="ignore"):
            return self.upper - self.lower

    @property
    def sd(self) -> Floats:
        return self.width / (2 * _z(self.level))

    def mass_above(self, threshold: float) -> Floats:
        """The probability that the true value is at or above a threshold. NaN without a sound interval."""
        return np.where(self.width >= 0, self._mass_above(threshold), np.nan)

    def _mass_above(self, threshold: float) -> Floats:
        middle = np.clip(self.point, self.lower, self.upper)
        with np.errstate(invalid="ignore"):
            reach = np.where(threshold > middle, self.upper - middle, middle - self.lower)
        return ndtr(standardised(middle - threshold, reach / _z(self.level)))


@dataclass(frozen=True, kw_only=True)
class _Normal(Intervals):
    error: Floats

    @property
    def sd(self) -> Floats:
        return self.error

    def _mass_above(self, threshold: float) -> Floats:
        return ndtr(standardised(self.point - threshold, self.error))


@dataclass(frozen=True, kw_only=True)
class _LogOdds(Intervals):
    mean: Floats
    error: Floats

    def _mass_above(self, threshold: float) -> Floats:
        return ndtr(standardised(self.mean - logit(threshold), self.error))


@dataclass(frozen=True, kw_only=True)
class Drawn(Intervals):
    draws: Floats  # each event's, in rising order

    @property
    def sd(self) -> Floats:
        return np.asarray(self.draws.std(axis=1))

    def _mass_above(self, threshold: float) -> Floats:
        return np.asarray((self.draws >= threshold).mean(axis=1))


def reachable(level: float, draws: int) -> float:
    """The level that so many draws can give: a new one falls outside all m of them 2 times in m + 1."""
    return min(level, (draws - 1) / (draws + 1))


def standardised(distance: Floats, sd: Floats) -> Floats:
    """A distance in SDs. With no spread at all, a distance of nothing counts as being past the mark."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        return np.where((sd == 0) & (distance == 0), np.inf, distance / sd)


def interval_score(y: Floats, lower: Floats, upper: Floats, level: float) -> Floats:
    """Each event's width, plus 2 / (1 - level) times the distance by which its outcome was missed."""
    missed = np.maximum(lower - y, 0) + np.maximum(y - upper, 0)
    return np.asarray(upper - lower + 2 / (1 - level) * missed)


def crps(y: Floats, ordered: Floats) -> Floats:
    """Each event's continuous ranked probability score, from its draws in rising order."""
    size = ordered.shape[1]
    spread = np.einsum("ij,j->i", ordered, (2 * np.arange(size) + 1 - size) / size**2)
    return np.asarray(np.abs(ordered - y[:, None]).mean(axis=1) - spread)


def rank_counts(y: Floats, draws: Floats) -> Floats:
    """Count the outcomes that had 0, 1, ... m draws below them. A tie is shared among the ranks that it spans."""
    first: Counts = (draws < y[:, None]).sum(axis=1)
    after: Counts = (draws <= y[:, None]).sum(axis=1) + 1
    each, size = 1 / (after - first), draws.shape[1] + 2
    return np.cumsum(np.bincount(first, each, size) - np.bincount(after, each, size), dtype=np.float64)[:-1]


def _z(level: float) -> float:
    if not 0 <= level < 1:
        raise ValueError(f"A level lies between 0 and 1, such as 0.9, and cannot be {level}.")
    return float(ndtri((1 + level) / 2))
