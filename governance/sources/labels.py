"""Labels that are kept apart from their events, and joined to them by id."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from governance.events import INVALID, MISSING, Kind, Layout
from governance.sources.reading import read
from governance.sources.source import Source
from governance.summaries import hashing


@dataclass(frozen=True)
class LabelTable:
    """One label for each id, held as 16 bytes a row."""

    keys: hashing.Hashes  # sorted
    labels: pa.Array
    repeated: hashing.Hashes  # the key of each row that was left out because another has its id

    @classmethod
    def load(cls, source: Source, layout: Layout, key: str, label: str) -> "LabelTable":
        """Of an id's rows a labelled one counts, then the latest, then the highest: a positive over a negative.

        Where the layout has no `label`, every row is a positive.
        """
        parts = [_hashed(batch, key, label) for batch in read(source, layout)]
        if not parts:
            text = pa.dictionary(pa.int32(), pa.string())
            nothing = pa.array([], text if layout.kinds.get(label) is Kind.LEVEL else pa.float64())
            return cls(np.empty(0, np.uint64), nothing, np.empty(0, np.uint64))
        table = pa.Table.from_batches(parts)
        keys, labels = np.asarray(table[key]), table[label].combine_chunks()
        times = [np.asarray(table[layout.time]).view(np.int64)] if layout.time else []
        known = ~np.asarray(labels.is_null(nan_is_null=True))
        order = np.lexsort([_height(labels), *times, known, keys])
        last = np.diff(keys[order], append=np.uint64(0)) != 0
        return cls(keys[order[last]], labels.take(order[last]), keys[order[~last]])

    def of(self, ids: pa.Array) -> pa.Array:
        wanted = hashing.of_column(ids)
        places = np.searchsorted(self.keys, wanted)
        found = places < self.keys.size
        found[found] = self.keys[places[found]] == wanted[found]
        labels = self.labels.take(pa.array(places, mask=~found))
        return labels if pa.types.is_dictionary(labels.type) else labels.fill_null(MISSING)


def _hashed(batch: pa.RecordBatch, key: str, label: str) -> pa.RecordBatch:
    batch = batch.filter(batch[key].is_valid())
    columns = {label: np.ones(batch.num_rows)} | dict(zip(batch.schema.names, batch.columns, strict=True))
    return pa.record_batch(columns | {key: hashing.of_column(batch[key])})


def _height(labels: pa.Array) -> NDArray[np.float64] | hashing.Hashes:
    """Classes have no order, but their hashes choose the same one whatever the order of rows."""
    if pa.types.is_dictionary(labels.type):
        return hashing.of_column(labels)
    values = np.asarray(labels)
    return np.where(values == INVALID, -np.inf, values)
