"""The types that statistics take and return."""

from dataclasses import dataclass
from math import inf, nan
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
Floats = NDArray[np.float64]
Counts = NDArray[np.int64]

Z = 1.959963984540054  # the standard errors on each side of a 95% interval


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval. Each is NaN where the data leave it undefined."""

    value: float
    lower: float
    upper: float
    n: int

    @property
    def error(self) -> float:
        """The standard error that the interval's wider side implies."""
        return max(self.upper - self.value, self.value - self.lower) / Z

    @classmethod
    def undefined(cls, n: int) -> "Estimate":
        return cls(nan, nan, nan, n)

    @classmethod
    def normal(cls, value: float, error: float, n: int, *, least: float = -inf, most: float = inf) -> "Estimate":
        """Put the usual interval around a value with this standard error, within the values that are possible."""
        return cls(value, max(value - Z * error, least), min(value + Z * error, most), n)


@dataclass(frozen=True)
class Test:
    statistic: float
    p_value: float
    n: int


def changed(record: T, **changes: object) -> T:
    """Do what `dataclasses.replace` does in a tenth of the time, for records that are made by the million."""
    copy = object.__new__(type(record))
    vars(copy).update(vars(record), **changes)
    return copy


def dot(weights: Floats | Counts, values: Floats | Counts) -> float:
    """The weighted sum. `@` would hand long arrays to BLAS, whose threads cost more than they save here."""
    return float(np.einsum("i,i", weights, values, dtype=np.float64))
