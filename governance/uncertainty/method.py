"""What every way of fitting intervals offers, and asks of its data."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from governance.errors import InputError
from governance.stats.base import Floats
from governance.stats.intervals import Intervals


class Method(ABC):
    doubt = ""  # a sentence on why this fit should be distrusted, if it should

    @abstractmethod
    def intervals(self, x: ArrayLike) -> Intervals:
        """Give an interval for each row of inputs like those that the method was fitted on."""


def matrix(x: ArrayLike) -> Floats:
    """Return a row for each event. A flat array is one column."""
    values = np.asarray(x, np.float64)
    return values[:, None] if values.ndim == 1 else values


def examples(x: ArrayLike, y: ArrayLike, level: float, *, binary: bool = False) -> tuple[Floats, Floats]:
    """Return inputs and outcomes that can be fitted, or say why they cannot."""
    x, y = matrix(x), np.asarray(y, np.float64)
    if not 0 < level < 1:
        raise InputError(f"A level lies between 0 and 1, such as 0.9, and cannot be {level}.")
    if not y.size or y.shape != x.shape[:1]:
        raise InputError(f"Fitting takes an outcome for each row, and there are {y.size:,} for {len(x):,} rows.")
    if not (np.isfinite(x).all() and np.isfinite(y).all()):
        raise InputError("Fitting takes finite numbers. Leave out or fill in what is missing.")
    if binary and not is_binary(y):
        raise InputError("Intervals for a probability need outcomes of 0 and 1, with some of each.")
    return x, y


def is_binary(y: Floats) -> bool:
    return np.array_equal(np.unique(y), [0, 1])


@dataclass(frozen=True)
class Scaler:
    """Puts columns in SDs from their means. A constant column keeps its units."""

    centre: Floats
    scale: Floats

    @classmethod
    def of(cls, x: Floats) -> "Scaler":
        return cls(x.mean(axis=0), np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1.0))

    def __call__(self, x: ArrayLike) -> Floats:
        return (matrix(x) - self.centre) / self.scale
