"""Whether the chance of a positive ever falls as the score rises. Scores here rise toward the positives."""

from dataclasses import dataclass
from math import nan

import numpy as np
from scipy.special import gammaln, logsumexp

from governance.stats.base import Floats
from governance.stats.calibration import isotonic
from governance.stats.tally import Tally

_SIZES = np.outer(10 ** np.arange(1, 10), [1, 2, 5]).ravel()


@dataclass(frozen=True)
class Roc:
    """The ROC curve from the highest score down, with the height of its convex hull at each point."""

    false_positives: Floats
    true_positives: Floats
    hull: Floats
    gap: float  # the furthest that the curve falls below the hull
    stretch: slice  # of the points, from the hull's vertex before that dip to the one after
    scores: tuple[float, float]  # the lowest and the highest score under that stretch


@dataclass(frozen=True)
class Band:
    """The events at one end of the scores, beside the rest of their half. A surprise is the other end's outcome."""

    high: bool
    edge: float  # the band's innermost score
    n: int
    surprises: int
    rest: int
    rest_surprises: int

    @property
    def rate(self) -> float:
        return self.surprises / self.n

    @property
    def rest_rate(self) -> float:
        return self.rest_surprises / self.rest

    def holds(self, scores: Floats) -> np.ndarray:
        return scores >= self.edge if self.high else scores <= self.edge

    def log_p(self) -> float:
        """Fisher's exact one-sided test: the log of the chance of this many surprises if the half were all alike."""
        surprises = self.surprises + self.rest_surprises
        # Past the mean, terms fall at least as fast as a normal curve's, so those further out add nothing.
        last = min(surprises, self.n, self.surprises + 50 + 10 * int(surprises**0.5))
        k = np.arange(self.surprises, last + 1)
        ways = _log_choose(self.n, k) + _log_choose(self.rest, surprises - k)
        return min(float(logsumexp(ways) - _log_choose(self.n + self.rest, surprises)), 0.0)


def roc(tally: Tally) -> Roc:
    """The hull is the ROC curve of the isotonic fit, so that fit's level stretches are its edges."""
    if not (tally.n_positive and tally.n_negative):
        return Roc(np.empty(0), np.empty(0), np.empty(0), nan, slice(0, 0), (nan, nan))
    x = np.append(0, tally.negatives[::-1].cumsum()) / tally.n_negative
    y = np.append(0, tally.positives[::-1].cumsum()) / tally.n_positive
    vertices = np.flatnonzero(np.diff(isotonic(tally.positives, tally.counts)[::-1], prepend=2, append=-1))
    hull = np.where(x > 0, np.interp(x, x[vertices], y[vertices]), y)  # its first edge may be upright
    deepest = int(np.argmax(hull - y))
    after = int(vertices.searchsorted(deepest, "right").clip(max=vertices.size - 1))
    first, last = vertices[after - 1 : after + 1].tolist()
    scores = float(tally.scores[-last]), float(tally.scores[-1 - first])
    return Roc(x, y, hull, float(hull[deepest] - y[deepest]), slice(first, last + 1), scores)


def bands(tally: Tally) -> list[Band]:
    """Return the 10, 20, 50, ... most extreme events at each end, up to a quarter of all. Ties stay together."""
    return [*_bands(tally, high=False), *_bands(tally.where(slice(None, None, -1)), high=True)] if tally.n else []


def _bands(inward: Tally, *, high: bool) -> list[Band]:
    n, surprises = inward.counts.cumsum(), (inward.negatives if high else inward.positives).cumsum()
    half = int(n.searchsorted(inward.n / 2))
    ends = np.unique(n.searchsorted(_SIZES[: _SIZES.searchsorted(inward.n / 4, "right")]))
    return [
        Band(
            high,
            float(inward.scores[end]),
            int(n[end]),
            int(surprises[end]),
            int(n[half] - n[end]),
            int(surprises[half] - surprises[end]),
        )
        for end in ends[ends < half]
    ]


def _log_choose(n: int, k: np.ndarray | int) -> Floats:
    return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))
