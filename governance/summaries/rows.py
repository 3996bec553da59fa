"""Which rows are which: hashed, split by window and version, sampled, and counted once each."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from governance.config import Model
from governance.errors import InputError
from governance.summaries import hashing
from governance.summaries.summary import Version
from governance.threads import by_column

# Columns added to each batch. No source has a name that starts with a NUL.
KEY = "\0key"  # the hash of the id, or 0 without one
EVENT = "\0event"  # of the narrow columns that are logged with the score
ROW = "\0row"  # of those and the features
OUTCOME = "\0outcome"  # of those narrow columns and the label

MOST_VERSIONS = 100


def hashed(batch: pa.RecordBatch, model: Model) -> pa.RecordBatch:
    """Add the hash columns to a batch."""
    columns, present = model.columns, set(batch.schema.names)
    narrow = sorted(present - {columns.id, columns.label} - set(columns.wide))
    key = hashing.of_column(batch[columns.id]) if columns.id in present else np.zeros(batch.num_rows, np.uint64)
    event = hashing.of_rows((batch[name] for name in narrow), key)
    row = hashing.of_rows((batch[name] for name in sorted(present & set(columns.wide))), event)
    outcome = hashing.of_rows((batch[name] for name in present & {columns.label}), event)
    for name, hashes in ((KEY, key), (EVENT, event), (ROW, row), (OUTCOME, outcome)):
        batch = batch.append_column(name, pa.array(hashes))
    return batch.drop_columns(list(present & {columns.id}))


def hashes(events: pa.RecordBatch | pa.Table, name: str) -> hashing.Hashes:
    return np.asarray(events[name])


def split(batch: pa.RecordBatch, groups: NDArray[np.integer]) -> Iterator[tuple[int, pa.RecordBatch]]:
    """Yield each group's number and rows."""
    if (np.diff(groups) < 0).any():
        order = np.argsort(groups, kind="stable")
        batch, groups = batch.take(order), groups[order]
    starts = [0, *(np.flatnonzero(np.diff(groups)) + 1).tolist()]
    for start, end in zip(starts, [*starts[1:], groups.size], strict=True):
        yield int(groups[start]), batch.slice(start, end - start)


def by_version(batch: pa.RecordBatch, model: Model) -> Iterator[tuple[Version, pa.RecordBatch]]:
    if model.columns.version not in batch.schema.names:
        yield None, batch
        return
    column = batch[model.columns.version]
    names = [*column.dictionary.to_pylist(), None]
    for place, (code, part) in enumerate(split(batch, np.asarray(column.indices.fill_null(len(names) - 1)))):
        if place == MOST_VERSIONS:
            raise InputError(
                f"Column {model.columns.version!r} holds more than {MOST_VERSIONS} model versions, which is the limit. "
                "Is it the right column for columns.version?"
            )
        yield names[code], part


def repeats(events: pa.Table, model: Model) -> NDArray[np.bool_]:
    """Mark all but one of the rows that share an id. The one kept is labelled if any is, and then the latest."""
    marked = np.zeros(events.num_rows, np.bool_)
    keys = hashes(events, KEY)
    ordered = np.sort(keys)
    shared = ordered[1:][(ordered[1:] == ordered[:-1]) & (ordered[1:] != 0)]
    if not shared.size:
        return marked
    rows = np.flatnonzero(np.isin(keys, shared))
    rivals, present = events.take(rows), events.schema.names
    preference: list[np.ndarray] = [hashes(rivals, ROW), hashes(rivals, OUTCOME)]
    if model.columns.time in present:
        preference.append(np.asarray(rivals[model.columns.time]).view(np.int64))
    if model.columns.label in present:
        preference.append(np.asarray(rivals[model.columns.label].is_null(nan_is_null=True)) ^ True)
    rows = rows[np.lexsort([*preference, keys[rows]])]
    marked[rows[:-1]] = keys[rows[:-1]] == keys[rows[1:]]
    return marked


class Sample:
    """The whole rows with the smallest hashes: a fair sample that depends on neither order nor batch size."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._parts: list[pa.RecordBatch] = []
        self._cutoff = np.iinfo(np.uint64).max

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_parts": [self.rows()] if self._parts else []}

    def add(self, batch: pa.RecordBatch) -> None:
        small = hashes(batch, ROW) <= self._cutoff
        self._parts.append(batch if small.all() else batch.filter(small))
        if sum(part.num_rows for part in self._parts) > 1.5 * self._size:
            self._parts = [self.rows()]
            self._cutoff = hashes(self._parts[0], ROW)[-1]

    def merge(self, other: "Sample") -> None:
        for part in other._parts:
            self.add(part)

    def rows(self) -> pa.RecordBatch:
        """Return the sample in the order of its hashes, so that its first rows are a fair sample too."""
        table = pa.Table.from_batches(self._parts)
        order = np.argsort(hashes(table, ROW))[: self._size]
        names = table.schema.names
        return pa.record_batch(by_column(lambda name: table[name].combine_chunks().take(order), names, order.size))
