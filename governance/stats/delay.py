"""How long labels take to arrive, told from cohorts that were watched as they aged, or that differ in age.

Ages are in days. Each answer is the age by which 95% have arrived, and is infinite while no end is in sight.
"""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy.special import xlogy

from governance.stats.base import Floats

_LEFT = 0.05
_BEYOND = 1.5  # an end is believed once cohorts this many times as old have been seen
_YOUNG = 45.0
_EDGES = np.concatenate([[0.0], 2.0 ** (np.arange(-20, 49) / 4)])  # from 45 minutes to 11 years
_SHAPES = np.array([0.7, 1.0, 2.0, 4.0, 12.0])  # of Weibull delays: from a long tail to a nearly fixed lag


@dataclass(frozen=True)
class Development:
    """Arrivals and exposure in bands of age: an actuary's development triangle, summed over its cohorts."""

    arrived: tuple[float, ...] = field(default=(0.0,) * (_EDGES.size - 1))
    exposure: tuple[float, ...] = field(default=(0.0,) * (_EDGES.size - 1))  # events times days
    oldest: float = 0.0
    occasions: int = 0  # on which a cohort was found to have gained

    def after(self, young: float, old: float, events: int, arrived: int) -> "Development":
        """Add a cohort that gained so many labels between two ages."""
        days = np.diff(np.clip(_EDGES, young, old))
        return Development(
            tuple((self.arrived + max(arrived, 0) * days / (old - young)).tolist()),
            tuple((self.exposure + events * days).tolist()),
            max(self.oldest, old),
            self.occasions + (arrived > 0),
        )

    def end(self, level: float) -> float:
        """`level` is how many arrivals an event comes to in all, with those that were there at the first look."""
        if self.occasions < 3:  # a correction or two is no pattern
            return 0.0
        rates = np.array(self.arrived) / np.maximum(self.exposure, 1e-300)
        to_come = np.append(np.cumsum((rates * np.diff(np.minimum(_EDGES, self.oldest)))[::-1])[::-1], 0.0)
        age = float(_EDGES[np.argmax(to_come <= _LEFT * max(level, to_come[0]))])
        return age if _BEYOND * age <= self.oldest else math.inf


def shortfall_end(ages: Floats, observed: Floats, expected: Floats) -> float:
    """Tell from cohorts seen once, youngest first, whether the young lack positives only because they are young.

    Delay makes observed / expected climb from nothing along a curve, where a change in the world makes a step.
    Both are fitted by Poisson likelihood, scaled by the dispersion between neighbours. Without delay the answer is 0.
    """
    if not observed.any():
        return math.inf if expected.sum() >= 10 else 0.0
    if ages.size < 3:
        return 0.0
    ends = np.geomspace(ages.min() / 2, 8 * ages.max(), 48)
    arrived, unit = _arrived(ages, ends), _dispersion(observed, expected)
    curves = (observed * np.log(arrived)).sum(axis=2) + _fit(observed.sum(), (arrived * expected).sum(axis=2))
    seen, owed = np.cumsum(observed), np.cumsum(expected)
    steps = _fit(seen[:-1], owed[:-1]) + _fit(seen[-1] - seen[:-1], owed[-1] - owed[:-1])
    best, edge = np.unravel_index(curves.argmax(), curves.shape), steps.argmax()
    youngest, lead = arrived[best][0], (curves[best] - steps[edge]) / unit
    lag = seen[edge] / owed[edge] < 0.15 * seen[-1] / owed[-1]  # a step up from nothing is a fixed delay
    distinct = curves[best] > _fit(seen[-1], owed[-1]) + 6 * unit
    if not (distinct and (lag or (youngest < 0.15 and lead > -3) or (youngest < 0.7 and lead > 2))):
        return 0.0
    age = float(ends[curves.max(axis=1) >= curves[best] - 2 * unit].max())
    return age if _BEYOND * age <= ages.max() else math.inf


def too_soon(ages: Floats, observed: Floats, expected: Floats) -> bool:
    """Whether cohorts that are all young lack most of their positives, and delay explains that as well as a fault."""
    seen, owed = observed.sum(), expected.sum()
    if not ages.size or ages.max() > _YOUNG or seen >= min(owed / 2, owed - 3 * owed**0.5):
        return False
    arrived = _arrived(ages, np.geomspace(ages.min() / 2, 400, 48))
    delayed = (observed * np.log(arrived) - arrived * expected).sum(axis=2).max()
    return bool(delayed > _fit(seen, owed) - seen - 4 * _dispersion(observed, expected))


def plateau_start(shares: Floats, usual: float) -> int:
    """Count the cohorts, youngest first, that come before the labelled share settles at its usual level."""
    deficits = np.clip(0.97 * usual - shares, -0.1 * usual, 0.1 * usual)
    return int(np.argmax(np.append(0.0, np.cumsum(deficits))))


def _arrived(ages: Floats, ends: Floats) -> Floats:
    """The share that has arrived, by the delay's end, its shape and the cohort's age."""
    arrived = -np.expm1(math.log(_LEFT) * (ages / ends[:, None, None]) ** _SHAPES[:, None])
    return np.asarray(np.maximum(arrived, 1e-3))


def _fit(observed: Floats | float, expected: Floats | float) -> Floats:
    """The Poisson log-likelihood at the best ratio, less terms that all fits share."""
    return np.asarray(xlogy(observed, observed / np.maximum(expected, 1e-300)))


def _dispersion(observed: Floats, expected: Floats) -> float:
    """The variance of counts as a multiple of Poisson's, from the median gap between neighbours' square roots."""
    gaps = np.diff(np.sqrt(observed / expected)) ** 2 / (0.25 / expected[1:] + 0.25 / expected[:-1])
    return max(float(np.median(gaps)) / 0.455, 1.0) if gaps.size >= 8 else 1.0
