"""Logistic regression as a stand-in, with Wald's intervals or a posterior's."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, softmax

from governance.errors import InputError
from governance.stats import logistic
from governance.stats.base import Floats
from governance.stats.intervals import LEVEL, Intervals
from governance.uncertainty.method import Method, Scaler, examples, matrix

_SEPARATED = 100  # a standard error, in log-odds for each SD of the inputs, that only separation gives
_FREEDOM = 10  # of the proposal's t distribution, whose tails must outweigh the posterior's
_PROPOSALS_PER_DRAW = 4
_CELLS = 1_000_000  # proposals times rows at a time


class Wald(Method):
    """The unpenalised fit, with normal intervals on the log-odds. `coefficients` start with the intercept."""

    def __init__(self, x: ArrayLike, y: ArrayLike, level: float = LEVEL) -> None:
        x, y = examples(x, y, level, binary=True)
        basis = _standardising(x)
        spread, axes = np.linalg.eigh(_gram(_design(x) @ basis) / len(x))
        kept = spread > 1e-10  # a column that repeats others adds nothing, and would make the fit singular
        basis = basis @ (axes[:, kept] / np.sqrt(spread[kept]))
        fit = _maximum(_design(x) @ basis, y, np.ones(y.size))
        self.level, self.coefficients = level, basis @ fit.coefficients
        self._root = basis @ np.linalg.cholesky((fit.covariance + fit.covariance.T) / 2)
        self.covariance = self._root @ self._root.T
        if fit.covariance.diagonal().max() > _SEPARATED**2:
            self.doubt = "Some inputs separate the outcomes, so Wald's intervals fail there. Use the Bayesian fit."

    def intervals(self, x: ArrayLike) -> Intervals:
        x = matrix(x)
        errors = x @ self._root[1:]
        errors += self._root[0]
        mean = self.coefficients[0] + x @ self.coefficients[1:]
        return Intervals.log_odds(mean, np.sqrt(np.einsum("ij,ij->i", errors, errors)), self.level, stand_in=True)


class Bayesian(Method):
    """Posterior draws by importance resampling, which keeps the skew that a normal approximation loses.

    The intercept has a flat prior. Each slope's is normal, with `prior_sd` log-odds for one SD of its input, and is
    flat too if that is infinite. `effective` is how many independent draws the weighted proposals are worth.
    """

    def __init__(
        self, x: ArrayLike, y: ArrayLike, level: float = LEVEL, prior_sd: float = 2.5, draws: int = 1_000, seed: int = 0
    ) -> None:
        x, y = examples(x, y, level, binary=True)
        rng, basis, size = np.random.default_rng(seed), _standardising(x), _PROPOSALS_PER_DRAW * draws
        design = _design(x) @ basis
        precision = np.append(0.0, np.full(x.shape[1], prior_sd**-2.0))
        centre, covariance = _first_proposal(design, y, precision)
        for _ in range(2):  # the second round proposes from what the first one found
            proposals, log_density = _propose(centre, covariance, size, rng)
            weights = softmax(_log_likelihood(proposals, design, y) - proposals**2 @ precision / 2 - log_density)
            self.effective = float(1 / (weights @ weights))
            if self.effective > 10 * centre.size:
                centre = weights @ proposals
                covariance = _gram((proposals - centre) * np.sqrt(weights)[:, None])
        chosen = np.searchsorted(np.cumsum(weights), (np.arange(draws) + rng.random()) / draws).clip(max=size - 1)
        self.level, self.coefficients = level, proposals[chosen] @ basis.T
        if self.effective < draws / 4:
            self.doubt = (
                f"The {draws:,} posterior draws are worth only {self.effective:,.0f} independent ones. "
                "Use fewer features or a tighter prior."
            )

    def intervals(self, x: ArrayLike) -> Intervals:
        return Intervals.drawn(expit(_design(matrix(x)) @ self.coefficients.T), self.level, stand_in=True)


def _design(x: Floats) -> Floats:
    return np.column_stack([np.ones(len(x)), x])


def _gram(rows: Floats) -> Floats:
    return rows.T @ rows


def _standardising(x: Floats) -> Floats:
    """The matrix that turns coefficients of standardised inputs into those of the inputs as they are."""
    scaler = Scaler.of(x)
    basis = np.diag(np.append(1.0, 1 / scaler.scale))
    basis[0, 1:] = -scaler.centre / scaler.scale
    return basis


def _maximum(design: Floats, positives: Floats, counts: Floats) -> logistic.Fit:
    fit = logistic.fit(design.T.copy(), np.zeros(len(design)), positives.astype(np.int64), counts.astype(np.int64))
    if fit is None:
        raise InputError("The logistic fit found no maximum. Use fewer features, or the Bayesian fit with a prior.")
    return fit


def _first_proposal(design: Floats, y: Floats, precision: Floats) -> tuple[Floats, Floats]:
    """Approximate the posterior at its mode. A made-up pair of opposite outcomes has about each prior's curvature."""
    pairs, ones = np.diag(np.sqrt(2 * precision + 1e-8)), np.ones(precision.size)
    fit = _maximum(np.vstack([design, pairs]), np.append(y, ones), np.append(np.ones(y.size), 2 * ones))
    return fit.coefficients, (fit.covariance + fit.covariance.T) / 2


def _propose(centre: Floats, covariance: Floats, size: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Draw from a t distribution. Return the draws, and their log densities up to a constant."""
    steps = rng.standard_normal((size, centre.size)) / np.sqrt(rng.chisquare(_FREEDOM, (size, 1)) / _FREEDOM)
    log_density = -(_FREEDOM + centre.size) / 2 * np.log1p((steps**2).sum(axis=1) / _FREEDOM)
    return centre + steps @ np.linalg.cholesky(covariance).T, log_density


def _log_likelihood(proposals: Floats, design: Floats, y: Floats) -> Floats:
    against = design.T * (1 - 2 * y)  # gives the log-odds against what happened
    blocks = (block @ against for block in np.array_split(proposals, math.ceil(len(proposals) * y.size / _CELLS)))
    return -np.concatenate([(np.maximum(odds, 0) + np.log1p(np.exp(-np.abs(odds)))).sum(axis=1) for odds in blocks])
