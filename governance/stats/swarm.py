"""SHAP values boiled down to dots for a chart. Each dot is ten events or more, so none shows a person."""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from governance.stats.base import Floats

Mask = NDArray[np.bool_]
Places = NDArray[np.intp]
K = TypeVar("K")

_STRETCHES = 10
_LEAST_INTERACTION = 0.001  # of the variance of a feature's contributions


def typical(values: Floats) -> float:
    """The mean of the middle half, which no one outlier shows through."""
    cut = values.size // 4
    return float(np.sort(values)[cut : values.size - cut].mean())


def ranks(values: Floats) -> Floats:
    """Return each value's place among the finite ones, from 0 to 1. Ties share theirs."""
    known = np.sort(values[np.isfinite(values)])
    places = (np.searchsorted(known, values, "left") + np.searchsorted(known, values, "right")) / max(2 * known.size, 1)
    return np.where(np.isfinite(values), places, np.nan)


def bunches(by: Floats, among: Mask, fewest: int, most: int) -> list[Places]:
    """Sort some events, and cut them into at most `most` groups of at least `fewest`."""
    places = np.flatnonzero(among)
    count = min(places.size // fewest, most)
    return np.array_split(places[np.argsort(by[places], kind="stable")], count) if count else []


def strongest_interaction(values: Floats, contributions: Floats, splits: Iterable[tuple[K, Mask]]) -> K | None:
    """Return the split of the events that best tells apart the contributions of those with like values.

    Neighbours in value are compared, so a split that only correlates with the feature explains nothing.
    Each stretch of values has its own slope, since an interaction often changes sign along the way.
    """
    order = np.flatnonzero(np.isfinite(values))
    order = order[np.argsort(values[order], kind="stable")]
    if order.size < 10 * _STRETCHES:
        return None
    steps = np.diff(contributions[order])
    starts = np.linspace(0, steps.size, _STRETCHES, endpoint=False).astype(np.intp)
    # What a split that has nothing to do with it could explain by chance, with a wide margin.
    chance = 6 * float(np.maximum.reduceat(steps**2, starts).mean() + _STRETCHES * np.mean(steps**2))
    best, most = None, max(chance, 2 * steps.size * _LEAST_INTERACTION * float(contributions[order].var()))
    for key, inside in splits:
        turns = np.diff(inside[order].astype(np.float64))
        products, counts = np.add.reduceat(turns * steps, starts), np.add.reduceat(turns**2, starts)
        if (explained := float(np.sum(products**2 / np.maximum(counts, 1)))) > most:
            best, most = key, explained
    return best
