"""How widely the scores of each outcome are spread. Each takes a tally on the scale that is to be compared."""

from dataclasses import dataclass
from itertools import pairwise
from math import exp, nan, sqrt

import numpy as np
from scipy.special import fdtrc

from governance.stats.base import Counts, Estimate, Floats, Test, Z, dot
from governance.stats.tally import Tally

_POINTS = 120


@dataclass(frozen=True)
class Moments:
    n: int
    mean: Estimate
    sd: Estimate
    log_error: float  # the standard error of the SD's logarithm


@dataclass(frozen=True)
class Densities:
    """Each outcome's smoothed density at even steps, and the scores at which the greater one clearly changes."""

    scores: Floats
    positives: Floats
    negatives: Floats
    crossings: list[float]


def moments(scores: Floats, counts: Counts) -> Moments:
    """The mean and the sample SD. The SD's interval allows for kurtosis, since scores are seldom normal."""
    n = int(counts.sum())
    if n < 2:
        return Moments(n, Estimate.undefined(n), Estimate.undefined(n), nan)
    scores, counts = scores[counts > 0], counts[counts > 0]
    mean = dot(counts, scores) / n if scores.size > 1 else float(scores[0])
    squares = (scores - mean) ** 2
    second = dot(counts, squares) / n
    if second == 0:
        return Moments(n, Estimate.normal(mean, 0.0, n), Estimate(0.0, nan, nan, n), nan)
    sd, kurtosis = sqrt(second * n / (n - 1)), dot(counts, (squares / second) ** 2) / n
    error = sqrt((kurtosis - (n - 3) / n) / (n - 1)) / 2
    return Moments(n, Estimate.normal(mean, sd / sqrt(n), n), _around(sd, error, n), error)


def sd_ratio(positive: Moments, negative: Moments) -> Estimate:
    n = positive.n + negative.n
    if not negative.sd.value > 0:
        return Estimate.undefined(n)
    return _around(positive.sd.value / negative.sd.value, sqrt(positive.log_error**2 + negative.log_error**2), n)


def binormal_r(positive: Moments, negative: Moments) -> float:
    """The gap between the means over that between the SDs (Hillis and Berbaum, 2011).

    If both outcomes' scores were normal, their ROC curve would cross the diagonal this many SDs from either mean.
    """
    wider = positive.sd.value - negative.sd.value
    return (positive.mean.value - negative.mean.value) / wider if wider else nan


def brown_forsythe(tally: Tally) -> Test:
    """The F test of whether the two outcomes' scores lie equally far from their medians."""
    if min(tally.n_positive, tally.n_negative) < 2:
        return Test(nan, nan, tally.n)
    one, other = (
        moments(np.abs(tally.scores - _median(tally.scores, counts)), counts)
        for counts in (tally.positives, tally.negatives)
    )
    within = ((one.n - 1) * one.sd.value**2 + (other.n - 1) * other.sd.value**2) / (tally.n - 2)
    f = (one.mean.value - other.mean.value) ** 2 / (within * (1 / one.n + 1 / other.n)) if within else nan
    return Test(f, float(fdtrc(1, tally.n - 2, f)), tally.n)


def densities(tally: Tally) -> Densities:
    """Smooth each outcome's scores, which must vary, with a normal kernel of Silverman's width."""
    classes = [(counts, moments(tally.scores, counts)) for counts in (tally.positives, tally.negatives)]
    low = max(min(each.mean.value - 4.5 * each.sd.value for _, each in classes), tally.scores[0])
    high = min(max(each.mean.value + 4.5 * each.sd.value for _, each in classes), tally.scores[-1])
    grid = np.linspace(low, high, _POINTS)
    smoothed = []
    for counts, each in classes:
        width = max(1.06 * each.sd.value * each.n**-0.2, grid[1] - grid[0])
        kernels = np.exp(-(((grid[:, None] - tally.scores) / width) ** 2) / 2)
        smoothed.append(kernels @ counts / (each.n * width * sqrt(2 * np.pi)))
    return Densities(grid, smoothed[0], smoothed[1], _crossings(tally, grid, smoothed[0] > smoothed[1]))


def _crossings(tally: Tally, grid: Floats, above: np.ndarray) -> list[float]:
    """Keep the crossings between stretches where one outcome is ahead by more than chance."""
    cuts = ((grid[1:] + grid[:-1]) / 2)[above[1:] != above[:-1]]
    stretch = np.searchsorted(cuts, tally.scores)
    positives, counts = (np.bincount(stretch, each, cuts.size + 1) for each in (tally.positives, tally.counts))
    rate = tally.n_positive / tally.n
    lead = positives - counts * rate
    clear = np.flatnonzero(np.abs(lead) - 0.5 > 2.5 * np.sqrt(counts * rate * (1 - rate) * (1 - counts / tally.n)))
    return [float(np.median(cuts[one:other])) for one, other in pairwise(clear) if lead[one] * lead[other] < 0]


def _around(value: float, log_error: float, n: int) -> Estimate:
    return Estimate(value, value * exp(-Z * log_error), value * exp(Z * log_error), n)


def _median(scores: Floats, counts: Counts) -> float:
    total = counts.cumsum()
    return float(scores[total.searchsorted([(total[-1] - 1) // 2, total[-1] // 2], "right")].mean())
