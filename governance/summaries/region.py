"""How much of a window's traffic lay where the model can be trusted."""

from dataclasses import dataclass

import numpy as np

from governance.stats.base import Floats


@dataclass(frozen=True)
class Fit:
    """What was fitted. It is the same for every window, so adding two keeps the later."""

    rows: int
    doubt: str  # why to distrust it, if there is a reason
    map: "Map | None"

    def __add__(self, other: "Fit") -> "Fit":
        return other


@dataclass(frozen=True)
class Map:
    """The region on an even grid over two features. The tables have a row for each `y` and a column for each `x`."""

    features: tuple[str, str]
    x: Floats
    y: Floats
    point: np.ndarray
    narrow: np.ndarray
    supported: np.ndarray


@dataclass(frozen=True)
class Region:
    fit: Fit
    n: int = 0  # sampled events that were placed; none if no region is asked for
    unsupported: int = 0  # those unlike the reference's
    outside: int = 0  # those, and the ones whose interval is not narrow enough
