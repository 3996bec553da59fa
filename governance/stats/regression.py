"""The errors of numeric predictions. An error is the outcome minus the prediction, so a positive one fell short."""

from dataclasses import dataclass
from math import exp, nan, sqrt

import numpy as np
from scipy.special import logit

from governance.stats.base import Counts, Estimate, Floats, Z, dot

FIFTHS = 5


@dataclass(frozen=True)
class Spread:
    """A sample's size, its mean, and the sums of its deviations' squares and cubes."""

    n: int = 0
    mean: float = 0.0
    squares: float = 0.0
    cubes: float = 0.0

    @classmethod
    def of(cls, values: Floats) -> "Spread":
        if not values.size:
            return cls()
        mean = float(values.mean())
        deviations = values - mean
        return cls(values.size, mean, dot(deviations, deviations), dot(deviations * deviations, deviations))

    def __add__(self, other: "Spread") -> "Spread":
        """Pool about the new mean. Sums of raw powers would cancel where values are large and alike."""
        if not (self.n and other.n):
            return self if self.n else other
        n = self.n + other.n
        mean = self.mean + (other.mean - self.mean) * other.n / n
        moved = [(part, part.mean - mean) for part in (self, other)]
        squares = sum(part.squares + part.n * d * d for part, d in moved)
        cubes = sum(part.cubes + 3 * d * part.squares + part.n * d * d * d for part, d in moved)
        return Spread(n, mean, squares, cubes)

    @property
    def variance(self) -> float:
        return self.squares / (self.n - 1) if self.n > 1 else nan

    @property
    def sd(self) -> float:
        return sqrt(self.variance)

    @property
    def skewness(self) -> float:
        return self.cubes / self.squares / sqrt(self.squares / self.n) if self.squares else 0.0

    def estimate(self, least: float = -np.inf) -> Estimate:
        """The mean, with its interval."""
        if not self.n:
            return Estimate.undefined(0)
        return Estimate.normal(self.mean, self.sd / sqrt(self.n), self.n, least=least)

    def root(self) -> Estimate:
        """The square root of the mean, for a sample of squares."""
        mean = self.estimate(least=0.0)
        return Estimate(sqrt(mean.value), sqrt(mean.lower), sqrt(mean.upper), self.n)


@dataclass(frozen=True)
class Bands:
    """Sums over groups of events with neighbouring predictions, in rising order of prediction."""

    counts: Floats
    predictions: Floats
    errors: Floats
    absolute: Floats
    squared: Floats
    scatter: Floats  # of the errors' distances from the mean error of their fifth, in the events summarized with them

    @classmethod
    def of(cls, predictions: Floats, errors: Floats) -> "Bands":
        """Group events finely: none spans a decile's edge or splits a tie, and they shrink to one at the ends."""
        distinct, place, counts = np.unique(predictions, return_inverse=True, return_counts=True)
        fifth = (FIFTHS * _ranks(counts)).astype(np.int64)[place]
        scatter = np.abs(errors - (np.bincount(fifth, errors) / np.maximum(np.bincount(fifth), 1))[fifth])
        parts = (errors, np.abs(errors), errors * errors, scatter)
        sums = (np.bincount(place, each, distinct.size).astype(np.float64) for each in parts)
        return cls(counts.astype(np.float64), distinct * counts, *sums)._fine()

    def __add__(self, other: "Bands") -> "Bands":
        both = np.concatenate([self._rows(), other._rows()], axis=1)
        return Bands(*both[:, np.argsort(both[1] / both[0], kind="stable")])._fine()

    @property
    def centres(self) -> Floats:
        return self.predictions / self.counts

    def into(self, parts: int) -> "Bands":
        """Merge into so many bands of about equal count. Tied predictions leave fewer."""
        return self._merged(np.floor(parts * _ranks(self.counts)))

    def error(self, place: int) -> Spread:
        return self._spread(self.errors, place)

    def size(self, place: int) -> Spread:
        """The absolute errors of one band."""
        return self._spread(self.absolute, place)

    def width(self, place: int) -> Spread:
        """The sizes of one fifth's errors once its bias is taken out."""
        error, total = self.error(place), float(self.scatter[place])
        return Spread(error.n, total / error.n, max(error.squares - total * total / error.n, 0.0))

    def _spread(self, sums: Floats, place: int) -> Spread:
        n, total = float(self.counts[place]), float(sums[place])
        return Spread(int(n), total / n, max(float(self.squared[place]) - total * total / n, 0.0))

    def _rows(self) -> Floats:
        return np.stack([self.counts, self.predictions, self.errors, self.absolute, self.squared, self.scatter])

    def _fine(self) -> "Bands":
        ranks = _ranks(self.counts)
        return self._merged(np.round(8 * logit(ranks)) + np.floor(10 * ranks))

    def _merged(self, rising: Floats) -> "Bands":
        return Bands(*np.add.reduceat(self._rows(), np.flatnonzero(np.diff(rising, prepend=-np.inf)), axis=1))


@dataclass(frozen=True)
class Errors:
    """All that the statistics of a regression need."""

    predictions: Spread
    outcomes: Spread
    signed: Spread
    absolute: Spread
    squared: Spread
    bands: Bands

    @classmethod
    def of(cls, outcomes: Floats, predictions: Floats) -> "Errors":
        errors = outcomes - predictions
        if not np.isfinite(errors).all():
            raise ValueError("Each event needs a finite outcome and a finite prediction.")
        samples = (predictions, outcomes, errors, np.abs(errors), errors * errors)
        predicted, observed, signed, absolute, squared = map(Spread.of, samples)
        return cls(predicted, observed, signed, absolute, squared, Bands.of(predictions, errors))

    @property
    def n(self) -> int:
        return self.signed.n


def r_squared(errors: Errors) -> float:
    """The share of the outcomes' variance that the predictions account for. It is negative if the mean does better."""
    return 1 - errors.squared.mean * errors.n / errors.outcomes.squares if errors.outcomes.squares else nan


def error_sd(errors: Errors) -> Estimate:
    """The SD of the errors about their own mean, with an interval that allows for their kurtosis."""
    n, bias, second = errors.n, errors.signed.mean, errors.signed.squares / max(errors.n, 1)
    if n < 2 or second**2 == 0:
        return Estimate(errors.signed.sd, nan, nan, n)
    fourth = errors.squared.squares / n + second**2 - 4 * bias * errors.signed.cubes / n - 4 * bias**2 * second
    reach = exp(Z * sqrt((min(max(fourth / second**2, 1), n) - (n - 3) / n) / (n - 1)) / 2)
    return Estimate(errors.signed.sd, errors.signed.sd / reach, errors.signed.sd * reach, n)


def slope(errors: Errors) -> Estimate:
    """The least-squares slope of the outcome on the prediction, with an interval that allows unequal spread.

    The slope is exact. Its variance is White's (HC1), with each prediction taken at the centre of its fine band.
    """
    across, bands, n = errors.predictions.squares, errors.bands, errors.n
    if n < 3 or bands.counts.size < 2 or across <= 1e-12 * errors.outcomes.squares:
        return Estimate.undefined(n)
    tilt = (errors.outcomes.squares - across - errors.signed.squares) / (2 * across)
    centred = bands.centres - errors.predictions.mean
    fitted = errors.signed.mean + tilt * centred
    unexplained = np.maximum(bands.squared - 2 * fitted * bands.errors + bands.counts * fitted**2, 0)
    return Estimate.normal(1 + tilt, sqrt(dot(centred**2, unexplained) * n / (n - 2)) / across, n)


def _ranks(counts: Floats | Counts) -> Floats:
    """The share of events below the middle of each group."""
    return np.asarray((np.cumsum(counts) - counts / 2) / max(counts.sum(), 1))
