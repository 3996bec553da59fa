"""Unpenalised logistic regression on grouped outcomes."""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from governance.stats.base import Counts, Estimate, Floats

_BLOCK = 16_384  # groups at a time, so that the temporaries stay in the processor's cache
_POOLS = 4_096
_LEAST_DAMPING = 1e-14
_MOST_STEPS = 200


@dataclass(frozen=True)
class Fit:
    coefficients: Floats
    covariance: Floats
    n: int

    def estimate(self, *weights: float) -> Estimate:
        """A weighted sum of the coefficients, with Wald's interval."""
        contrast = np.array(weights)
        return Estimate.normal(float(contrast @ self.coefficients), sqrt(contrast @ self.covariance @ contrast), self.n)


@dataclass(frozen=True)
class _Point:
    """The log-likelihood and its first two derivatives at some coefficients."""

    coefficients: Floats
    likelihood: float
    gradient: Floats
    information: Floats


def fit(design: Floats, offset: Floats, positives: Counts, counts: Counts) -> Fit | None:
    """Maximise the likelihood of log-odds `offset + coefficients @ design`, or return None if that fails.

    `design` has one row for each coefficient. The caller rules out separation, where there is no maximum.

    Plain Newton steps overshoot when a model is confidently wrong, because the likelihood is then nearly flat.
    A step that loses ground is tried again with more of the greatest curvature that the likelihood can have.
    """
    steepest = np.einsum("ik,jk->ij", design * (counts / 4), design)
    best = _evaluate(_first_guess(design, offset, positives, counts), design, offset, positives, counts)
    damping = _LEAST_DAMPING
    for _ in range(_MOST_STEPS):
        covariance = np.linalg.inv(best.information + damping * steepest)
        step = covariance @ best.gradient
        if damping == _LEAST_DAMPING and abs(step @ best.gradient) < 1e-12:  # within a millionth of a standard error
            return Fit(best.coefficients + step, covariance, int(counts.sum()))
        trial = _evaluate(best.coefficients + step, design, offset, positives, counts)
        if trial.likelihood >= best.likelihood - 1e-12 * abs(best.likelihood):  # a loss from rounding is no loss
            best, damping = trial, max(damping / 100, _LEAST_DAMPING)
        else:
            damping *= 10
    return None


def _first_guess(design: Floats, offset: Floats, positives: Counts, counts: Counts) -> Floats:
    """Fit pools of neighbouring groups, where there are many. If they are in order, this saves most of the steps."""
    if offset.size > _BLOCK:
        starts = np.arange(0, offset.size, offset.size // _POOLS)
        middles = (starts + np.append(starts[1:], offset.size)) // 2
        pooled = np.add.reduceat(positives, starts), np.add.reduceat(counts, starts)
        if rough := fit(design[:, middles], offset[middles], *pooled):
            return rough.coefficients
    return np.zeros(len(design))


def _evaluate(coefficients: Floats, design: Floats, offset: Floats, positives: Counts, counts: Counts) -> _Point:
    likelihood, gradient, information = 0.0, np.zeros(len(design)), np.zeros((len(design), len(design)))
    for start in range(0, offset.size, _BLOCK):
        block = slice(start, start + _BLOCK)
        rows, n = design[:, block], counts[block].astype(np.float64)
        log_odds = offset[block] + np.einsum("i,ik->k", coefficients, rows)
        # Working with the less likely outcome keeps every term finite and precise, however large the log-odds.
        size, side = np.abs(log_odds), np.copysign(1.0, log_odds)
        odds = np.exp(-size)
        chance = odds / (1 + odds)
        surprises = n / 2 + side * (n / 2 - positives[block])
        likelihood -= float((n * np.log1p(odds) + surprises * size).sum())
        gradient += np.einsum("ik,k->i", rows, side * (n * chance - surprises))
        information += np.einsum("ik,jk->ij", rows * (n * chance * (1 - chance)), rows)
    return _Point(coefficients, likelihood, gradient, information)
