"""How wide a window's intervals were, and how they turned out. Logged and fitted ones are counted alike."""

from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from governance.config import Model
from governance.config.uncertainty import UncertaintySpec
from governance.stats.base import Counts, Floats
from governance.stats.decisions import Tried, compare_policies
from governance.stats.intervals import Drawn, Intervals, Mask, crps, interval_score, rank_counts
from governance.stats.regression import Spread
from governance.stats.tally import Tally
from governance.summaries.logged import column, logged, logs_intervals, scores_of, terms
from governance.summaries.outcomes import coarse

# Between groups of probabilities. They are fixed so that windows add up, and close in where events are rare.
EDGES = np.array([0.003, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 0.99, 0.997])


@dataclass(frozen=True)
class Widths:
    tally: Tally  # of the sound intervals by their width, as positives if they straddle the threshold
    crossed: int
    unbounded: int
    missing: int  # events with no interval that can be read

    @classmethod
    def of(cls, events: pa.Table, model: Model) -> "Widths | None":
        intervals = logged(events, model) if logs_intervals(model) else None
        return cls.count(intervals, terms(model).threshold) if intervals else None

    @classmethod
    def count(cls, intervals: Intervals, threshold: float | None) -> "Widths":
        width, at = intervals.width, np.nan if threshold is None else threshold
        sound = (width >= 0) & (width < np.inf)
        straddles = (intervals.lower < at) & (at <= intervals.upper)
        odd = (width < 0, width == np.inf, np.isnan(width))
        return cls(_by_width(straddles[sound], width[sound]), *(int(np.count_nonzero(each)) for each in odd))

    @property
    def n(self) -> int:
        """The events that have an interval of any kind."""
        return self.tally.n + self.crossed + self.unbounded

    def wider_than(self, limit: float) -> int:
        """A width that only rounding takes past the limit, like 0.55 - 0.3, is not wider."""
        return int(self.tally.counts[self.tally.scores > limit * (1 + 1e-12)].sum()) + self.unbounded

    def ranked(self, *ranks: float) -> list[float]:
        """Return the widths at these ranks, counted from 0."""
        places = np.searchsorted(np.cumsum(self.tally.counts), np.clip(ranks, 0, self.tally.n - 1), "right")
        return [float(width) for width in self.tally.scores[places]]

    @property
    def median(self) -> float:
        return sum(self.ranked((self.tally.n - 1) // 2, self.tally.n // 2)) / 2

    def compact(self) -> "Widths":
        return replace(self, tally=coarse(self.tally))


@dataclass(frozen=True)
class Hits:
    """How intervals for outcomes turned out."""

    n: int
    below: int  # outcomes under their lower bound
    above: int  # the other misses
    by_width: Tally  # of the sound intervals, as positives if they covered
    score: Spread  # of the bounded ones
    crps: Spread | None = None  # of draws
    ranks: Floats | None = None  # of the outcomes among their draws

    @classmethod
    def count(cls, intervals: Intervals, y: Floats) -> "Hits":
        usable = np.isfinite(y) & ~np.isnan(intervals.width)
        y, lower, upper, width = (each[usable] for each in (y, intervals.lower, intervals.upper, intervals.width))
        below, bounded = y < lower, np.isfinite(width)
        above, sound = (y > upper) & ~below, bounded & (width >= 0)
        scores = interval_score(y[bounded], lower[bounded], upper[bounded], intervals.level)
        by_width = _by_width(~(below | above)[sound], width[sound])
        hits = cls(y.size, int(below.sum()), int(above.sum()), by_width, Spread.of(scores))
        if not isinstance(intervals, Drawn):
            return hits
        draws = intervals.draws if usable.all() else intervals.draws[usable]
        return replace(hits, crps=Spread.of(crps(y, draws)), ranks=rank_counts(y, draws))

    @classmethod
    def of_sets(cls, sets: Mask, classes: Floats) -> "Hits":
        """Take a row of classes for each event. A set's width is its size."""
        known = np.flatnonzero(np.isfinite(classes))
        covered = sets[known, classes[known].astype(np.int64)]
        return cls(known.size, 0, int(np.sum(~covered)), _by_width(covered, sets[known].sum(axis=1)), Spread())

    @property
    def covered(self) -> int:
        return self.n - self.below - self.above

    def compact(self) -> "Hits":
        return replace(self, by_width=coarse(self.by_width))


@dataclass(frozen=True)
class Rates:
    """How intervals for probabilities turned out, in the groups between `EDGES` that their middles fall in."""

    counts: Counts
    positives: Floats
    lower: Floats  # the sums of the bounds
    upper: Floats

    @classmethod
    def count(cls, intervals: Intervals, y: Floats) -> "Rates":
        usable = np.isfinite(y) & (intervals.width >= 0)
        lower, upper = intervals.lower[usable].clip(0, 1), intervals.upper[usable].clip(0, 1)
        groups, size = np.searchsorted(EDGES, (lower + upper) / 2), EDGES.size + 1
        sums = (np.bincount(groups, each, size).astype(np.float64) for each in (y[usable], lower, upper))
        return cls(np.bincount(groups, minlength=size), *sums)


@dataclass(frozen=True)
class Coverage:
    hits: Hits | None
    rates: Rates | None
    policies: dict[str, Tried] = field(default_factory=dict)  # if there is a threshold

    @classmethod
    def of(cls, events: pa.Table, model: Model) -> "Coverage | None":
        intervals = logged(events, model) if logs_intervals(model) else None
        return cls.count(intervals, events, model) if intervals else None

    @classmethod
    def count(cls, intervals: Intervals, events: pa.Table, model: Model) -> "Coverage":
        y = column(events, model.columns.label)
        return cls(
            hits=Hits.count(intervals, y) if intervals.of == "outcome" else None,
            rates=Rates.count(intervals, y) if intervals.of == "probability" else None,
            policies=_policies(intervals, scores_of(events, model), y, model),
        )


def _by_width(marked: np.ndarray, widths: np.ndarray) -> Tally:
    """Count the marked events as positives, with widths in the place of scores."""
    return Tally.of(marked, widths)


def _policies(intervals: Intervals, scores: Floats, y: Floats, model: Model) -> dict[str, Tried]:
    """For a regressor, a positive is an outcome that reaches the threshold."""
    about, spec = terms(model), model.uncertainty or UncertaintySpec()
    if about.threshold is None:
        return {}
    if model.task == "regression":
        y = np.where(np.isnan(y), np.nan, y >= about.threshold)
    return compare_policies(
        intervals,
        y,
        about.threshold,
        mass_level=spec.mass_level,
        baseline=about.baseline,
        rank=spec.rank,
        top=spec.top,
        scores=scores,
    )
