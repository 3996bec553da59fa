"""Signs that training data knew too much, or was unlike what followed."""

from math import nan

import numpy as np
from numpy.typing import NDArray

from governance.stats.base import Counts, Floats
from governance.stats.ranking import auc
from governance.stats.tally import Tally

_BINS = 32


def bins(values: Floats, like: Floats) -> Counts:
    """Number values by the quantiles of others. A value on an edge has a bin of its own, as has a missing one."""
    finite = like[np.isfinite(like)]
    edges = np.unique(np.quantile(finite, np.linspace(0, 1, _BINS + 1), method="lower")) if finite.size else finite
    places = edges.searchsorted(values, "left") + edges.searchsorted(values, "right")
    return np.where(np.isfinite(values), places + 1, 0)


def lone_prediction(codes: Counts, outcomes: Floats, asked: Counts) -> Floats:
    """Predict by the mean outcome of each code, and by the mean of all for a code that was not seen."""
    size = int(max(codes.max(), asked.max(initial=0))) + 1
    counts, sums = np.bincount(codes, minlength=size), np.bincount(codes, outcomes, size)
    return np.where(counts > 0, sums / np.maximum(counts, 1), outcomes.mean())[asked]


def skill(outcomes: Floats, predictions: Floats, *, binary: bool) -> float:
    """The AUC for outcomes of 0 and 1, and otherwise R squared."""
    if binary:
        return auc(Tally.of(outcomes, predictions)).value
    spread = float(outcomes.var()) if outcomes.size else 0.0
    return 1 - float(np.mean((outcomes - predictions) ** 2)) / spread if spread else nan


def twin_share(hashes: NDArray[np.uint64]) -> float:
    """The share of rows that equal another. It is also the chance that one more row like them would (Good, 1953)."""
    _, counts = np.unique(hashes, return_counts=True)
    return 1 - np.count_nonzero(counts == 1) / hashes.size if hashes.size else nan
