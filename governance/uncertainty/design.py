"""Events' features as the matrix of finite numbers that a stand-in is fitted on."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from governance.config import Columns
from governance.errors import InputError
from governance.stats.base import Floats
from governance.stats.intervals import Mask
from governance.summaries.logged import column

_MOST_LEVELS = 20  # of one category; the rest share a column
_FEWEST = 10  # rows, for a level or for missing values to have a column
_MOST_COLUMNS = 300


class Design:
    """A missing number becomes its column's median, and each common level but the commonest has a column of 0 and 1."""

    def __init__(self, rows: pa.Table, names: tuple[str, ...], columns: Columns) -> None:
        self.numeric = [name for name in names if name in columns.numeric]
        values = self._values(rows)
        self._gaps = np.isnan(values).sum(axis=0)
        self._medians = np.array([np.nanmedian(each) if np.isfinite(each).any() else 0.0 for each in values.T])
        self._seen: dict[str, pa.Array] = {}
        self._common: dict[str, int] = {}
        for name in (name for name in names if name not in columns.numeric):
            counted = pc.value_counts(_levels(rows, name))
            counts = np.asarray(counted.field("counts"))
            self._seen[name] = counted.field("values").take(np.argsort(-counts, kind="stable"))
            common = min(int(np.sum(counts >= _FEWEST)), _MOST_LEVELS)
            self._common[name] = common - 1 + int(np.sort(counts)[: counts.size - common].sum() >= _FEWEST)
        if (size := self(rows.slice(0, 1)).shape[1]) > _MOST_COLUMNS:
            raise InputError(
                f"The features make {size:,} columns, and intervals are fitted on {_MOST_COLUMNS} at most. "
                "Name the important ones in uncertainty.features."
            )

    def __call__(self, events: pa.Table) -> Floats:
        values = self._values(events)
        parts = [self._filled(values), np.isnan(values[:, self._gaps >= _FEWEST])]
        for name, last in self._common.items():
            parts.append(np.minimum(self._codes(events, name), last)[:, None] == np.arange(1, last + 1))
        return np.hstack(parts)

    def numbers(self, events: pa.Table) -> Floats:
        return self._filled(self._values(events))

    def familiar(self, events: pa.Table) -> Mask:
        """Mark the events with no level that was not seen, and no gap in a column that had none."""
        known = np.asarray(~np.isnan(self._values(events)[:, self._gaps == 0]).any(axis=1))
        for name in self._seen:
            known &= self._codes(events, name) >= 0
        return known

    def typical(self, varied: dict[str, Floats]) -> pa.Table:
        """Return events that have these values, and otherwise the medians and the commonest levels."""
        first = np.zeros(len(next(iter(varied.values()))), np.int64)
        medians = {name: first + median for name, median in zip(self.numeric, self._medians, strict=True)}
        return pa.table(medians | {name: seen.take(first) for name, seen in self._seen.items()} | varied)

    def _values(self, events: pa.Table) -> Floats:
        return np.array([column(events, name) for name in self.numeric]).reshape(len(self.numeric), len(events)).T

    def _filled(self, values: Floats) -> Floats:
        return np.where(np.isnan(values), self._medians, values)

    def _codes(self, events: pa.Table, name: str) -> np.ndarray:
        return np.asarray(pc.index_in(_levels(events, name), self._seen[name]).fill_null(-1))


def _levels(events: pa.Table, name: str) -> pa.Array | pa.ChunkedArray:
    return events[name].cast(pa.string()) if name in events.schema.names else pa.nulls(len(events), pa.string())
