"""Events that come in spells: a cold day puts all of its hours in the lowest percentile of temperature at once."""

import math

import numpy as np
from scipy.special import ndtr, ndtri

from governance.stats.base import Floats

_APART = 7  # windows between two occasions
_WINDOWS = 2  # that one ordinary spell can fill
_WHOLE = 0.9  # a share of a window so near all of it that no spell excuses it


def spell(rate: float, correlation: float, windows: int, alpha: float) -> float:
    """How far above its usual `rate` a share of several windows' events rises with probability `alpha`.

    An event counts when a normal variable passes a threshold, and the windows' events share that variable with
    `correlation`. The share then has the one-factor distribution that Vasicek gave for the defaults of a portfolio.
    """
    shared = min(correlation, 0.95)
    worst = float(ndtr((ndtri(rate) - ndtri(alpha) * math.sqrt(shared)) / math.sqrt(1 - shared)))
    return min(worst - rate, (1 - rate) * min(_WHOLE, _WINDOWS / windows))


def twice_seen(residuals: Floats, span: int) -> tuple[float, float]:
    """How far a series' mean over `span` windows went down, and up, on two separate occasions.

    Once may have been a fault. Twice is something that the series does, whatever a normal tail would say.
    """
    means = np.convolve(residuals, np.full(span, 1 / span), "valid")
    places = np.arange(means.size)
    down, up = (each[np.abs(places - each.argmax()) > _APART].max(initial=0.0) for each in (-means, means))
    return float(down), float(up)
