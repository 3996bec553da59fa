"""How a window's numeric features move together, from a sample of its rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from governance.config import Model
from governance.events import numbers
from governance.stats.base import Floats
from governance.summaries.inputs import Grids

MOST_FEATURES = 500  # the pairs grow with its square
_MOST_ROWS = 2_000  # these give a correlation to 0.02, a tenth of the least change that matters
_FEWEST_APART = 30  # rows outside a column's commonest decile, below which its correlations have long tails


@dataclass(frozen=True)
class Dependence:
    """Sums of products of the features' decile numbers, centred within the window.

    Centring keeps a shift of one column out of it, and deciles do the same for outliers.
    """

    rows: int
    squares: np.ndarray  # for each feature; nil if it hardly varied
    products: np.ndarray  # for each pair, in the order of `pairs`

    @classmethod
    def of(cls, events: pa.Table, model: Model, grids: Grids) -> "Dependence | None":
        names, events = features(model), events.slice(0, _MOST_ROWS)
        if len(names) < 2 or events.num_rows <= _FEWEST_APART:
            return None
        present = set(events.schema.names)
        centred = np.zeros((len(names), events.num_rows), np.float32)
        for place, name in enumerate(names):
            if name in present:
                centred[place] = _centred(numbers(events, name), grids.numeric[name].deciles)
        scatter = centred @ centred.T
        return cls(events.num_rows, scatter.diagonal().copy(), scatter[pairs(len(names))])

    @cached_property
    def correlations(self) -> Floats:
        """For each pair; NaN where a feature hardly varied."""
        first, second = pairs(self.squares.size)
        scale = np.sqrt(np.where(self.squares > 0, self.squares, np.nan), dtype=np.float64)
        return np.asarray(self.products / (scale[first] * scale[second]))


def features(model: Model) -> tuple[str, ...]:
    return model.columns.numeric[:MOST_FEATURES]


def pairs(size: int) -> tuple[np.ndarray, ...]:
    return np.triu_indices(size, 1)


def _centred(values: Floats, deciles: Floats) -> Floats:
    """A missing value is put at the centre, where it adds nothing."""
    valid = np.isfinite(values)
    ranks = (values > deciles[:, None]).sum(axis=0, dtype=np.int8)
    counts = np.bincount(ranks[valid], minlength=1)
    if counts.sum() - counts.max() < max(_FEWEST_APART, values.size / 20):
        return np.zeros(values.size)
    return np.where(valid, ranks - counts @ np.arange(counts.size) / counts.sum(), 0.0)
