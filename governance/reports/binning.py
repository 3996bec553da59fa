"""A column's fine counts, gathered into the few bars that a chart can show."""

import math
from dataclasses import dataclass

import numpy as np

from governance.reports.charts.axes import round_step
from governance.stats.base import Counts, Floats
from governance.summaries.histogram import Histogram
from governance.summaries.levels import Levels, Vocabulary
from governance.summaries.shape import Shape

_MOST_BINS = 30
_MOST_BARS = 8
_FENCE = 4  # interquartile ranges beyond a quartile


@dataclass(frozen=True)
class Bar:
    label: str
    reference: int
    current: int


def edges(shape: Shape) -> Floats | None:
    """Return round, even bins over the bulk of a reference, or None if it has too few distinct values for them."""
    least, lower, upper, most = (shape.quantile(share) for share in (0.005, 0.25, 0.75, 0.995))
    if reach := _FENCE * (upper - lower):
        least, most = max(least, lower - reach), min(most, upper + reach)
    if shape.grid.knots.size <= _MOST_BARS or not max(abs(most) * 1e-9, 1e-300) < most - least < 1e300:
        return None
    step = round_step((most - least) / _MOST_BINS)
    if not (shape.grid.knots % 1).any():
        step = max(step, 1.0)
    # A spare bin at each end takes what lies beyond, unless the reference stops short of it.
    first = max(math.floor(least / step) - 1, np.floor(shape.grid.knots[0] / step))
    last = min(math.floor(most / step) + 2, np.floor(shape.grid.knots[-1] / step) + 1)
    return np.arange(first, last + 1) * step


def binned(values: Floats, counts: Counts, bounds: Floats) -> Floats:
    """Count in bins that are closed on the left. The end bins take all that lies beyond them."""
    slack = (bounds[1] - bounds[0]) * 1e-6  # 0.3 belongs above the edge at 3 * 0.1, which is a little more
    return np.bincount(np.searchsorted(bounds[1:-1] - slack, values), counts, bounds.size - 1).astype(np.float64)


def by_value(shape: Shape, current: Histogram) -> list[Bar]:
    """Return a bar for each common value of the reference, and for each stretch around them that has events."""
    cells = sorted(cell for cell in shape.point_masses.tolist()[:_MOST_BARS] if cell % 2)
    names = [f"{shape.grid.knots[cell // 2]:,.10g}" for cell in cells]
    labels = [f"Below {names[0]}" if names else "Any value"]
    for name, following in zip(names, [*names[1:], None], strict=False):
        labels += [name, f"Between {name} and {following}" if following else f"Above {name}"]
    starts = [0, *(start for cell in cells for start in (cell, cell + 1))]
    before, now = (np.add.reduceat(each.counts, starts).tolist() for each in (shape.histogram, current))
    return _occupied([*map(Bar, labels, before, now), *unusable(shape.histogram, current)])


def by_range(shape: Shape, current: Histogram) -> list[Bar]:
    """Return bars for the values below, within and above the range of the reference."""
    starts = [0, 1, current.counts.size - 1]
    before, now = (np.add.reduceat(each.counts, starts).tolist() for each in (shape.histogram, current))
    labels = ("Below the range", "Reference's range", "Above the range")
    return _occupied([*map(Bar, labels, before, now), *unusable(shape.histogram, current)])


def unusable(reference: Histogram, current: Histogram) -> list[Bar]:
    missing = Bar("(missing)", reference.missing, current.missing)
    return _occupied([missing, Bar("(invalid)", reference.invalid, current.invalid)])


def by_level(vocabulary: Vocabulary, reference: Levels, current: Levels) -> list[Bar]:
    """Return bars for the levels that moved most, commonest first. One too rare to name is among the others."""
    moved = np.abs(current.counts / max(current.rows, 1) - reference.counts / max(reference.rows, 1))
    places = sorted(vocabulary.names, key=lambda place: -moved[place])[:_MOST_BARS]
    places.sort(key=lambda place: -reference.counts[place])
    known = [Bar(vocabulary.names[at], int(reference.counts[at]), int(current.counts[at])) for at in places]
    newest = sorted((current.compact().new or {}).items(), key=lambda level: -level[1])[:2]
    named = [*known, *(Bar(f"{name} (new)", 0, count) for name, count in newest)]
    others = (int(each.counts.sum() - each.counts[places].sum()) for each in (reference, current))
    unnamed = Bar("(other new levels)", reference.unseen, current.unseen - sum(count for _, count in newest))
    missing = Bar("(missing)", reference.missing, current.missing)
    return _occupied([*named, Bar("(other levels)", *others), unnamed, missing])


def _occupied(bars: list[Bar]) -> list[Bar]:
    return [bar for bar in bars if bar.reference or bar.current]
