"""How well scores of any kind put positives above negatives."""

from math import nan, sqrt

import numpy as np
from scipy.special import expit, logit

from governance.stats.base import Counts, Estimate, Floats, Z, dot
from governance.stats.proportions import share
from governance.stats.tally import Tally


def auc(tally: Tally) -> Estimate:
    """The chance that a positive outscores a negative, a tie counting half, with DeLong's interval."""
    if not (tally.n_positive and tally.n_negative):
        return Estimate.undefined(tally.n)
    negatives_below, positives_above = _share_below(tally.negatives), 1 - _share_below(tally.positives)
    area = min(dot(tally.positives, negatives_below) / tally.n_positive, 1.0)
    variance = _variance_of_mean(tally.positives, negatives_below - area)
    variance += _variance_of_mean(tally.negatives, positives_above - area)
    return Estimate.normal(area, sqrt(variance), tally.n, least=0.0, most=1.0)


def auc_variance(auc: float, n_positive: int, n_negative: int) -> float:
    """The sampling variance that a true AUC implies for a sample of this size (Hanley and McNeil, 1982)."""
    if not (n_positive and n_negative):
        return nan
    shared_negative = auc / (2 - auc) - auc**2
    shared_positive = 2 * auc**2 / (1 + auc) - auc**2
    spread = auc * (1 - auc) + (n_positive - 1) * shared_negative + (n_negative - 1) * shared_positive
    return spread / n_positive / n_negative


def average_precision(tally: Tally) -> Estimate:
    """The precision at each positive's score, averaged, with the logit interval of Boyd, Eng and Page (2013)."""
    if not (tally.n_positive and tally.n_negative):
        return Estimate.undefined(tally.n)
    positives, counts = tally.positives[::-1], tally.counts[::-1]
    value = dot(positives, positives.cumsum() / counts.cumsum()) / tally.n_positive
    reach = Z / sqrt(tally.n_positive * value * (1 - value)) if value < 1 else nan
    return Estimate(value, float(expit(logit(value) - reach)), float(expit(logit(value) + reach)), tally.n)


def precision(tally: Tally, threshold: float) -> Estimate:
    """The share of positives among the events that score at least the threshold."""
    flagged = _flagged(tally, threshold)
    return share(flagged.n_positive, flagged.n)


def recall(tally: Tally, threshold: float) -> Estimate:
    """The share of the positives that score at least the threshold."""
    return share(_flagged(tally, threshold).n_positive, tally.n_positive)


def false_positive_rate(tally: Tally, threshold: float) -> Estimate:
    """The share of the negatives that score at least the threshold."""
    return share(_flagged(tally, threshold).n_negative, tally.n_negative)


def false_negative_rate(tally: Tally, threshold: float) -> Estimate:
    """The share of the positives that score below the threshold."""
    return share(tally.n_positive - _flagged(tally, threshold).n_positive, tally.n_positive)


def _flagged(tally: Tally, threshold: float) -> Tally:
    return tally.where(slice(tally.scores.searchsorted(threshold), None))


def _share_below(counts: Counts) -> Floats:
    """The share of a class that scores lower than each score, with half of those that tie."""
    shares: Floats = (np.cumsum(counts) - counts / 2) / counts.sum()
    return shares


def _variance_of_mean(counts: Counts, deviations: Floats) -> float:
    n = int(counts.sum())
    return dot(counts, deviations**2) / (n * (n - 1)) if n > 1 else nan
