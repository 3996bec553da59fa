"""Whether events happen as often as their probabilities say. Every score here lies from 0 to 1."""

from dataclasses import dataclass
from math import inf, nan, sqrt

import numpy as np
from scipy.special import betainc, gammaln, ndtr, xlog1py, xlogy

from governance.stats import logistic
from governance.stats.base import Counts, Estimate, Floats, Test, dot
from governance.stats.proportions import share
from governance.stats.tally import Tally


@dataclass(frozen=True)
class Line:
    """The outcomes' log-odds as a line in the scores' log-odds. A calibrated model has slope 1 and intercept 0."""

    slope: Estimate
    intercept: Estimate


@dataclass(frozen=True)
class Bins:
    """Groups of neighbouring scores, in rising order: each one's events, mean score and positives."""

    counts: Counts
    scores: Floats
    positives: Counts

    @property
    def rates(self) -> list[Estimate]:
        return [share(hits, n) for hits, n in zip(self.positives.tolist(), self.counts.tolist(), strict=True)]


@dataclass(frozen=True)
class Corp:
    """The Brier score as miscalibration - discrimination + uncertainty, and the event rate fitted to each score."""

    mcb: float
    dsc: float
    unc: float
    fitted: Floats


def brier(tally: Tally) -> Estimate:
    """The mean squared difference between probability and outcome."""
    p = _probabilities(tally)
    return _mean_loss(tally, (1 - p) ** 2, p**2, n=tally.n, most=1.0)


def log_loss(tally: Tally) -> Estimate:
    """The mean of minus the log of the probability given to what happened: infinite if that was ever zero."""
    uncertain = _uncertain(tally)
    if tally.positives[tally.scores == 0].any() or tally.negatives[tally.scores == 1].any():
        return Estimate(inf, nan, nan, tally.n)
    return _mean_loss(uncertain, -np.log(uncertain.scores), -np.log1p(-uncertain.scores), n=tally.n)


def observed_expected(tally: Tally) -> Estimate:
    """The positives that happened for each one expected, with the event rate's Wilson interval scaled to match."""
    expected = dot(tally.counts, _probabilities(tally))
    if expected == 0:
        return Estimate.undefined(tally.n)
    rate, scale = share(tally.n_positive, tally.n), tally.n / expected
    return Estimate(tally.n_positive / expected, rate.lower * scale, rate.upper * scale, tally.n)


def mean_residual(tally: Tally) -> Estimate:
    """The event rate less the mean score."""
    p = _probabilities(tally)
    return _mean_loss(tally, 1 - p, -p, n=tally.n, least=-1.0, most=1.0)


def jeffreys(positives: int, n: int, predicted: float) -> float:
    """The one-sided p-value of the Jeffreys test. It is small when a group's predicted rate is too low."""
    return float(betainc(positives + 0.5, n - positives + 0.5, predicted)) if n else nan


def calibration_line(tally: Tally) -> Line:
    """Regress the outcomes on the scores' log-odds, leaving out scores of exactly 0 and 1."""
    tally = _uncertain(tally)
    log_odds = _logit(tally.scores)
    if overlap(log_odds[tally.positives > 0], log_odds[tally.negatives > 0]):
        centre = float(log_odds.mean())  # or scores that barely differ would make the fit singular
        design = np.stack([np.ones_like(log_odds), log_odds - centre])
        if fit := logistic.fit(design, log_odds, tally.positives, tally.counts):
            tilt = fit.estimate(0, 1)  # measured from the calibrated line, where the fit starts
            return Line(Estimate(tilt.value + 1, tilt.lower + 1, tilt.upper + 1, tilt.n), fit.estimate(1, -centre))
    return Line(Estimate.undefined(tally.n), Estimate.undefined(tally.n))


def in_the_large(tally: Tally) -> Estimate:
    """The shift in every score's log-odds that best fits the outcomes, leaving out scores of exactly 0 and 1."""
    tally = _uncertain(tally)
    if not (tally.n_positive and tally.n_negative):
        return Estimate.undefined(tally.n)
    fit = logistic.fit(np.ones((1, tally.scores.size)), _logit(tally.scores), tally.positives, tally.counts)
    return fit.estimate(1) if fit else Estimate.undefined(tally.n)


def spiegelhalter(tally: Tally) -> Test:
    """Spiegelhalter's two-sided z test: is the Brier score what a calibrated model with these scores would get?"""
    p = _probabilities(tally)
    weights, expected = 1 - 2 * p, tally.counts * p
    variance = dot(weights**2, expected * (1 - p))
    z = dot(weights, tally.positives - expected) / sqrt(variance) if variance else nan
    return Test(z, float(2 * ndtr(-abs(z))), tally.n)


def kuiper(tally: Tally) -> Test:
    """The greatest gap between observed and expected positives in any one range of scores, in standard errors."""
    p = _probabilities(tally)
    expected = tally.counts * p
    variance = dot(expected, 1 - p)
    if variance == 0:
        return Test(nan, nan, tally.n)
    walk = np.cumsum(tally.positives - expected)
    statistic = float(walk.max(initial=0) - walk.min(initial=0)) / sqrt(variance)
    return Test(statistic, _brownian_range_exceeds(statistic), tally.n)


def deciles(tally: Tally) -> Bins:
    """Group events by the deciles of their scores, closed on the right. Tied scores leave fewer than ten bins."""
    return _binned(tally, _decile_starts(tally))


def ece(tally: Tally) -> float:
    """The expected calibration error: the mean gap between event rate and score, over the deciles."""
    bins = deciles(tally)
    return float(np.abs(bins.positives - bins.counts * bins.scores).sum()) / tally.n if tally.n else nan


def ece_floor(tally: Tally) -> float:
    """The ECE that chance alone gives a calibrated model with these scores, on average.

    Each bin's positives are taken as binomial, narrowed to the variance that its unequal scores really give.
    A normal approximation would overstate the floor where positives are rare.
    """
    if tally.n == 0:
        return nan
    starts = _decile_starts(tally)
    bins = _binned(tally, starts)
    variance = np.add.reduceat(tally.counts * tally.scores * (1 - tally.scores), starts)
    varies = (bins.scores > 0) & (bins.scores < 1)
    n, p = bins.counts[varies], bins.scores[varies]
    return dot(_binomial_mean_deviation(n, p), np.sqrt(variance[varies] / (n * p * (1 - p)))) / tally.n


def corp(tally: Tally) -> Corp:
    """Split the Brier score by isotonic regression (Dimitriadis, Gneiting and Jordan, 2021)."""
    p = _probabilities(tally)
    if tally.n == 0:
        return Corp(nan, nan, nan, p)
    fitted = isotonic(tally.positives, tally.counts)
    rate = tally.n_positive / tally.n
    as_scored, refitted, unc = _squared_error(tally, p), _squared_error(tally, fitted), rate * (1 - rate)
    return Corp(max(as_scored - refitted, 0.0), max(unc - refitted, 0.0), unc, fitted)


def isotonic(positives: Counts, counts: Counts) -> Floats:
    """The rising event rates that best fit groups in order of score."""
    from scipy.optimize import isotonic_regression  # slow to import, and not every run needs it

    return np.asarray(isotonic_regression(positives / counts, weights=counts).x)


def consistency_band(tally: Tally, rng: np.random.Generator, draws: int = 300) -> tuple[Floats, Floats]:
    """Where a calibrated model's CORP curve lies 95% of the time at each score, by drawing outcomes from the scores."""
    drawn = rng.binomial(tally.counts, _probabilities(tally), (draws, tally.scores.size))
    lower, upper = np.quantile([isotonic(positives, tally.counts) for positives in drawn], [0.025, 0.975], axis=0)
    return lower, upper


def _probabilities(tally: Tally) -> Floats:
    if tally.scores.size and not 0 <= tally.scores[0] <= tally.scores[-1] <= 1:
        raise ValueError("Calibration needs scores that are probabilities, from 0 to 1.")
    return tally.scores


def _uncertain(tally: Tally) -> Tally:
    p = _probabilities(tally)
    return tally.where(slice(p.searchsorted(0, "right"), p.searchsorted(1, "left")))


def _logit(p: Floats) -> Floats:
    return np.log(p / (1 - p))


def overlap(some: Floats, others: Floats) -> bool:
    """Whether no cut-off separates two sorted arrays."""
    return bool(some.size and others.size and some[0] < others[-1] and others[0] < some[-1])


def _squared_error(tally: Tally, p: Floats) -> float:
    return (dot(tally.positives, (1 - p) ** 2) + dot(tally.negatives, p**2)) / tally.n


def _mean_loss(
    tally: Tally, if_positive: Floats, if_negative: Floats, *, n: int, least: float = 0.0, most: float = inf
) -> Estimate:
    """The mean loss of `n` events, of which those outside the tally lost nothing."""
    if n == 0:
        return Estimate.undefined(n)
    mean = (dot(tally.positives, if_positive) + dot(tally.negatives, if_negative)) / n
    square = (dot(tally.positives, if_positive**2) + dot(tally.negatives, if_negative**2)) / n
    error = sqrt(max(square - mean**2, 0.0) / (n - 1)) if n > 1 else nan
    return Estimate.normal(mean, error, n, least=least, most=most)


def _brownian_range_exceeds(width: float) -> float:
    """The chance that Brownian motion covers more than this width in unit time (Feller, 1951)."""
    if width < 0.3:  # the series is slow here, and its sum is 1 to the last digit
        return 1.0
    k = np.arange(1, 41)
    return min(8 * dot(k * (-1) ** (k - 1), ndtr(-k * width)), 1.0)


def _decile_starts(tally: Tally) -> Counts:
    """Where each bin starts among the scores, as R's cut(p, unique(quantile(p, 0:10 / 10)), include.lowest = TRUE)."""
    tenths = (tally.n - 1) * np.arange(1, 10)  # ten times each decile's rank, in whole numbers so that none rounds
    below, above = tally.counts.cumsum().searchsorted([tenths // 10, -(-tenths // 10)], "right")
    starts = np.unique(np.append(0, below[above > 0] + 1))  # a decile at the lowest score repeats the first break
    return starts[starts < _probabilities(tally).size]


def _binned(tally: Tally, starts: Counts) -> Bins:
    counts = np.add.reduceat(tally.counts, starts)
    expected = np.add.reduceat(tally.counts * tally.scores, starts)
    return Bins(counts, expected / counts, np.add.reduceat(tally.positives, starts))


def _binomial_mean_deviation(n: Counts, p: Floats) -> Floats:
    """The mean of |X - np|, by de Moivre's closed form."""
    k = np.floor(n * p) + 1
    log_ways = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
    deviation: Floats = 2 * k * np.exp(log_ways + xlogy(k, p) + xlog1py(n - k + 1, -p))
    return deviation
