"""A Gaussian process as a stand-in: for a probability if the outcomes are 0 and 1, and otherwise for the outcome."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from governance.stats.base import Floats
from governance.stats.intervals import LEVEL, Intervals
from governance.uncertainty.method import Method, Scaler, examples, is_binary

MOST_EXACT = 2_000  # rows
_INDUCING = 400
_TUNING = 400  # rows on which the kernel is chosen
_NEWTON_STEPS = 30


class GaussianProcess(Method):
    """A radial kernel, written as a linear model on its eigenvectors at some inducing rows.

    That is exact while every row induces. With more rows it is sparse: a sample induces and all are fitted, and the
    variance that the sample leaves unexplained is added back. Probabilities use Laplace's approximation.
    """

    def __init__(
        self, x: ArrayLike, y: ArrayLike, level: float = LEVEL, seed: int = 0, *, binary: bool | None = None
    ) -> None:
        x, y = examples(x, y, level, binary=bool(binary))
        self._binary = is_binary(y) if binary is None else binary
        self.level, self._scaled, self._outcome = level, Scaler.of(x), Scaler.of(y)
        x, y = self._scaled(x), y if self._binary else self._outcome(y)[:, 0]
        order = np.random.default_rng(seed).permutation(y.size)
        self.kernel, self.noise = _tuned(x, y, order, self._binary)
        self._inducing = x if y.size <= MOST_EXACT else x[order[:_INDUCING]]
        spread, axes = np.linalg.eigh(self.kernel(self._inducing))
        kept = spread > 1e-11 * spread[-1]
        self._whiten = axes[:, kept] / np.sqrt(spread[kept])
        self._base = float(logit(y.mean())) if self._binary else 0.0
        basis = self._basis(x)
        self._weights, precision = self._laplace(basis, y) if self._binary else self._conjugate(basis, y)
        self._root = np.linalg.inv(np.linalg.cholesky(precision)).T

    def intervals(self, x: ArrayLike) -> Intervals:
        x = self._scaled(x)
        basis = self._basis(x)
        unexplained = np.maximum(self.kernel.diag(x) - (basis**2).sum(axis=1), 0)
        mean = self._base + basis @ self._weights
        sd = np.sqrt(((basis @ self._root) ** 2).sum(axis=1) + unexplained + self.noise)
        if self._binary:
            return Intervals.log_odds(mean, sd, self.level, stand_in=True)
        centre, scale = self._outcome.centre, self._outcome.scale
        return Intervals.normal(centre + scale * mean, scale * sd, self.level, "outcome", stand_in=True)

    def _basis(self, x: Floats) -> Floats:
        return np.asarray(self.kernel(x, self._inducing) @ self._whiten)

    def _conjugate(self, basis: Floats, y: Floats) -> tuple[Floats, Floats]:
        precision = basis.T @ basis / self.noise + np.eye(basis.shape[1])
        return np.asarray(np.linalg.solve(precision, basis.T @ y / self.noise), np.float64), precision

    def _laplace(self, basis: Floats, y: Floats) -> tuple[Floats, Floats]:
        weights = np.zeros(basis.shape[1])
        for _ in range(_NEWTON_STEPS):
            p = expit(self._base + basis @ weights)
            precision = (basis.T * (p * (1 - p))) @ basis + np.eye(weights.size)
            step = np.linalg.solve(precision, basis.T @ (y - p) - weights)
            weights += step / max(np.abs(basis @ step).max() / 3, 1)  # a longer step in log-odds can overshoot
            if np.abs(step).max() < 1e-6:
                return weights, precision
        self.doubt = "The Gaussian process did not converge."
        return weights, precision


def _tuned(x: Floats, y: Floats, order: np.ndarray, binary: bool) -> tuple[Any, float]:
    """Return the kernel and the noise variance with the greatest marginal likelihood on a sample."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor, kernels

    kernel = kernels.ConstantKernel(1.0, (0.01, 100)) * kernels.RBF(np.sqrt(x.shape[1]), (0.05, 100))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # a value at its bound will do
        if binary:  # as many of each outcome, or a rare one might be absent
            rows = np.concatenate([order[y[order] == outcome][: _TUNING // 2] for outcome in (0, 1)])
            return GaussianProcessClassifier(kernel).fit(x[rows], y[rows]).kernel_, 0.0
        rows = order[:_TUNING]
        fitted = GaussianProcessRegressor(kernel + kernels.WhiteKernel(0.3, (1e-4, 10))).fit(x[rows], y[rows]).kernel_
    return fitted.k1, float(fitted.k2.noise_level)
