"""Maps from a model's scores to better probabilities, and the choice among them. Tallies here hold scores as logged."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import inf, log, sqrt
from typing import Literal

import numpy as np
from scipy.special import expit, logit

from governance.stats import logistic
from governance.stats.base import Estimate, Floats, dot
from governance.stats.calibration import isotonic, overlap
from governance.stats.tally import Tally

Kind = Literal["probability", "percent", "logit", "raw"]

NEAREST = 1e-6  # no probability is taken to be nearer than this to 0 or to 1
FARTHEST = float(-logit(NEAREST))  # the same, in log-odds
WHOLE = {"probability": 1.0, "percent": 100.0}
_FOLDS = 5
_CLEAR_STEP = 5.0  # standard errors, which allows for having tried every place
_LEAST_STEP = log(1.2)


@dataclass(frozen=True)
class Sigmoid:
    """The probability whose log-odds are a line in the score's log-odds."""

    kind: Kind
    intercept: float = 0.0
    slope: float = 1.0

    def __call__(self, scores: Floats) -> Floats:
        return expit(np.clip(self.intercept + self.slope * log_odds(scores, self.kind), -FARTHEST, FARTHEST))


@dataclass(frozen=True)
class Knots:
    """Straight lines between points, and level beyond the first and the last."""

    scores: Floats
    probabilities: Floats

    def __call__(self, scores: Floats) -> Floats:
        return np.interp(scores, self.scores, self.probabilities)


Map = Sigmoid | Knots


def log_odds(scores: Floats, kind: Kind) -> Floats:
    """Raw scores stand in for their own log-odds."""
    return logit(np.clip(scores / WHOLE[kind], NEAREST, 1 - NEAREST)) if kind in WHOLE else scores


def unchanged(_: Tally, kind: Kind) -> Sigmoid | None:
    return None if kind == "raw" else Sigmoid(kind)


def intercept_only(tally: Tally, kind: Kind) -> Sigmoid | None:
    """Multiply every score's odds by one factor."""
    if kind == "raw" or not (tally.n_positive and tally.n_negative):
        return None
    fit = logistic.fit(np.ones((1, tally.scores.size)), log_odds(tally.scores, kind), tally.positives, tally.counts)
    return Sigmoid(kind, float(fit.coefficients[0])) if fit else None


def platt(tally: Tally, kind: Kind) -> Sigmoid | None:
    """Fit an intercept and a slope, without a penalty."""
    x = log_odds(tally.scores, kind)
    if not overlap(x[tally.positives > 0], x[tally.negatives > 0]):
        return None
    centre, scale = float(x.mean()), float(x.std())
    design = np.stack([np.ones_like(x), (x - centre) / scale])
    if (fit := logistic.fit(design, np.zeros_like(x), tally.positives, tally.counts)) is None:
        return None
    level, slope = fit.coefficients.tolist()
    return Sigmoid(kind, level - slope * centre / scale, slope / scale)


def centred_isotonic(tally: Tally, _: Kind) -> Knots | None:
    """Join the middles of isotonic regression's steps, so that the map makes no ties between them.

    A step with one outcome only would promise certainty, and is moved inwards by half an event.
    """
    if not (tally.n_positive and tally.n_negative):
        return None
    fitted = isotonic(tally.positives, tally.counts)
    starts = np.flatnonzero(np.diff(fitted, prepend=-1) > 1e-12)
    counts, rates = np.add.reduceat(tally.counts, starts), fitted[starts]
    if rates[0] == 0:
        rates[0] = min(0.5 / (counts[0] + 1), rates[1] / 2)
    if rates[-1] == 1:
        rates[-1] = max(1 - 0.5 / (counts[-1] + 1), (1 + rates[-2]) / 2)
    return Knots(np.add.reduceat(tally.scores * tally.counts, starts) / counts, rates)


METHODS = {"none": unchanged, "intercept": intercept_only, "platt": platt, "isotonic": centred_isotonic}


def mapped(tally: Tally, by: Map) -> Tally:
    return Tally.grouped(by(tally.scores), tally.positives, tally.negatives)


def gain(tally: Tally, before: Floats, after: Floats) -> Estimate:
    """The fall in log loss from one set of probabilities for a tally's scores to another, paired by event."""
    if tally.n < 2:
        return Estimate.undefined(tally.n)
    if_positive, if_negative = np.log(after / before), np.log((1 - after) / (1 - before))
    mean = (dot(tally.positives, if_positive) + dot(tally.negatives, if_negative)) / tally.n
    squares = dot(tally.positives, (if_positive - mean) ** 2) + dot(tally.negatives, (if_negative - mean) ** 2)
    return Estimate.normal(mean, sqrt(squares / tally.n / (tally.n - 1)), tally.n)


@dataclass(frozen=True)
class Choice:
    method: str
    losses: dict[str, float]  # the cross-validated log loss of each method that could be fitted


def choose(blocks: Sequence[Tally], kind: Kind) -> Choice | None:
    """Pick the simplest method that is within a standard error of the best, on folds that only look forward in time."""
    edges = cuts(blocks, np.arange(1, _FOLDS + 2) / (_FOLDS + 1))
    folds = [(Tally.pooled(blocks[:a]), Tally.pooled(blocks[a:b])) for a, b in pairwise(edges) if 0 < a < b]
    folds = [(past, later) for past, later in folds if min(past.n_positive, past.n_negative) >= 5]
    tried = {name: [method(past, kind) for past, _ in folds] for name, method in METHODS.items()}
    predicted = {
        name: np.concatenate([fit(later.scores) for fit, (_, later) in zip(fits, folds, strict=True) if fit])
        for name, fits in tried.items()
        if fits and all(fits)
    }
    if not predicted:
        return None
    parts = ((later.scores, later.positives, later.negatives) for _, later in folds)
    tested = Tally(*map(np.concatenate, zip(*parts, strict=True)))
    losses = {
        name: -(dot(tested.positives, np.log(p)) + dot(tested.negatives, np.log1p(-p))) / tested.n
        for name, p in predicted.items()
    }
    best = predicted[min(losses, key=losses.__getitem__)]
    behind = {name: gain(tested, p, best) for name, p in predicted.items()}
    return Choice(next(name for name, lag in behind.items() if lag.value <= lag.error + 1e-12), losses)


def last_step(blocks: Sequence[Tally], kind: Kind) -> int:
    """Find the block at which calibration last changed its level clearly, or else 0, by binary segmentation."""
    line = platt(Tally.pooled(blocks), kind)
    if line is None or len(blocks) < 2:
        return 0
    fitted = [line(block.scores) for block in blocks]
    excess = np.cumsum([b.n_positive - dot(b.counts, p) for b, p in zip(blocks, fitted, strict=True)])
    weight = np.cumsum([dot(b.counts, p * (1 - p)) for b, p in zip(blocks, fitted, strict=True)])
    early, late = weight[:-1], weight[-1] - weight[:-1]
    usable = np.minimum(early, late) >= 10
    early, late = np.where(usable, early, inf), np.where(usable, late, inf)
    steps = np.abs((excess[-1] - excess[:-1]) / late - excess[:-1] / early)  # in log-odds
    clarity = steps / np.sqrt(np.where(usable, 1 / early + 1 / late, 1))
    place = int(clarity.argmax())
    if clarity[place] < _CLEAR_STEP or steps[place] < _LEAST_STEP:
        return 0
    return place + 1 + last_step(blocks[place + 1 :], kind)


def cuts(blocks: Sequence[Tally], shares: Floats) -> list[int]:
    """Return how many blocks come nearest to holding each share of the events."""
    held = np.cumsum([0, *(block.n for block in blocks)])
    return [int(np.abs(held - share * held[-1]).argmin()) for share in shares]
