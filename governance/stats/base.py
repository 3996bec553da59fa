"""The types that statistics take and return."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Counts = NDArray[np.int64]


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval. Each is NaN where the data leave it undefined."""

    value: float
    lower: float
    upper: float
    n: int


@dataclass(frozen=True)
class Test:
    statistic: float
    p_value: float
    n: int
