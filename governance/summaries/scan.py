"""The one streamed pass that turns batches of events into each window's summaries."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
import pyarrow as pa

from governance.config import Model
from governance.summaries import hashing, rows
from governance.summaries.algebra import add
from governance.summaries.inputs import Grids, Inputs
from governance.summaries.summary import Version

Read = Callable[[], Iterable[pa.RecordBatch]]
GridsOf = Callable[[Version], Grids]


@dataclass(frozen=True)
class Cohort:
    """The events of one window, each counted once."""

    events: dict[Version, pa.Table] = field(default_factory=dict)  # the narrow columns
    inputs: dict[Version, Inputs] = field(default_factory=dict)  # empty when the features were not read
    samples: dict[Version, pa.Table] = field(default_factory=dict)  # of whole rows, in a seeded order; likewise
    repeats: dict[Version, pa.Table] = field(default_factory=dict)  # the rows that were left out

    @property
    def rows(self) -> int:
        """How many rows were read."""
        return sum(table.num_rows for table in (*self.events.values(), *self.repeats.values()))

    def digest(self, column: str) -> str:
        """Digest every row that was read, by one of the hashes that `rows` adds."""
        return hashing.digest(rows.hashes(table, column) for table in (*self.events.values(), *self.repeats.values()))


def scan(read: Read, model: Model, edges: Sequence[datetime], grids: GridsOf | None) -> list[Cohort]:
    """Return the cohorts before the first edge, between each pair, and from the last on.

    Without `grids` only the narrow columns are kept. Events are read a second time only if ids repeat, since
    which row of an id to keep is not known until all have been seen.
    """
    narrow: defaultdict[int, defaultdict[Version, list[pa.RecordBatch]]] = defaultdict(lambda: defaultdict(list))
    samples: defaultdict[int, defaultdict[Version, rows.Sample]]
    samples = defaultdict(lambda: defaultdict(lambda: rows.Sample(model.sample)))
    cohorts = [Cohort() for _ in range(len(edges) + 1)]

    def count(place: int, version: Version, part: pa.RecordBatch) -> None:
        if grids is not None:
            samples[place][version].add(part)
            counted = grids(version).count(part, model)
            inputs = cohorts[place].inputs
            inputs[version] = add(inputs[version], counted) if version in inputs else counted

    features = set(model.columns.wide)
    for place, version, part in _parts(read, model, edges):
        narrow[place][version].append(part.select([name for name in part.schema.names if name not in features]))
        count(place, version, part)

    recounts = {}
    for place, versions in narrow.items():
        _drop_repeats(cohorts[place], versions, model)
        if grids is not None and any(table.num_rows for table in cohorts[place].repeats.values()):
            recounts[place] = _Survivors(cohorts[place])
            cohorts[place].inputs.clear()
            samples[place].clear()
    for place, version, part in _parts(read, model, edges) if recounts else ():
        if place in recounts:
            count(place, version, recounts[place].among(part))
    for place, sampled in samples.items():
        cohorts[place].samples.update({version: pa.table(sample.rows()) for version, sample in sampled.items()})
    return cohorts


def _parts(read: Read, model: Model, edges: Sequence[datetime]) -> Iterator[tuple[int, Version, pa.RecordBatch]]:
    bounds = np.array([edge.replace(tzinfo=None) for edge in edges], "datetime64[us]")
    for batch in read():
        times = np.asarray(batch[model.columns.time]) if edges else np.zeros(batch.num_rows, bounds.dtype)
        for place, window in rows.split(rows.hashed(batch, model), np.searchsorted(bounds, times, "right")):
            for version, part in rows.by_version(window, model):
                yield place, version, part


def _drop_repeats(cohort: Cohort, versions: dict[Version, list[pa.RecordBatch]], model: Model) -> None:
    """Fill in a cohort's events. One id may be scored by two versions, as when a challenger runs in shadow."""
    for version in sorted(versions, key=str):
        events = pa.Table.from_batches(versions[version])
        repeated = rows.repeats(events, model)
        cohort.repeats[version] = events.filter(repeated)
        cohort.events[version] = events.filter(~repeated) if repeated.any() else events


class _Survivors:
    """Lets through, on the second reading, just the rows that the first one kept."""

    def __init__(self, cohort: Cohort) -> None:
        kept, left_out = (
            np.concatenate([rows.hashes(table, rows.ROW) for table in tables.values()])
            for tables in (cohort.events, cohort.repeats)
        )
        self._contested = np.unique(left_out)
        self._owed = np.isin(self._contested, kept)  # a row that was left out may be the very twin of a kept one

    def among(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        hashes = rows.hashes(batch, rows.ROW)
        places = np.searchsorted(self._contested, hashes) % self._contested.size
        keep = self._contested[places] != hashes
        twins, first = np.unique(places[~keep], return_index=True)
        keep[np.flatnonzero(~keep)[first]] = self._owed[twins]
        self._owed[twins] = False
        return batch.filter(keep)
