"""How much of a window's traffic lay where the model can be trusted, and what that region was drawn from."""

from dataclasses import dataclass, field

import numpy as np

from governance.stats.base import Estimate, Floats


@dataclass(frozen=True)
class Map:
    """The region on an even grid over two features. The tables have a row for each `y` and a column for each `x`."""

    features: tuple[str, str]
    x: Floats
    y: Floats
    past: np.ndarray | None  # how far the point is past the threshold, so the boundary is where this is nil
    narrow: np.ndarray
    supported: np.ndarray
    note: str  # what was done about the other features


@dataclass(frozen=True)
class Resampled:
    """A logistic fit on resampled rows, judged on the rows as they are."""

    rows: int
    positives: int
    errors: Floats  # the standard errors of the intercept and the slopes
    log_odds_error: float  # the median standard error, which a shift of the probabilities leaves alone
    width_median: float
    mean_score: float
    observed_expected: Estimate
    brier: float


@dataclass(frozen=True)
class Fit:
    """What was fitted. It is the same for every window, so adding two keeps the later."""

    rows: int
    doubt: str  # why to distrust it, if there is a reason
    map: Map | None = None
    resampled: dict[str, Resampled] = field(default_factory=dict)  # if one outcome is rare

    def __add__(self, other: "Fit") -> "Fit":
        return other


@dataclass(frozen=True)
class Region:
    fit: Fit
    n: int = 0  # sampled events that were placed; none if no region is asked for
    unsupported: int = 0  # those unlike the reference's
    outside: int = 0  # those, and the ones whose interval is not narrow enough
