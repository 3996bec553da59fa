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


@dataclass
class Pile:
    """One version's rows in one window, as far as they have been read. Piles from different readers merge."""

    sample: rows.Sample
    narrow: list[pa.RecordBatch] = field(default_factory=list)
    inputs: Inputs | None = None

    def merge(self, other: "Pile") -> None:
        self.sample.merge(other.sample)
        self.narrow += other.narrow
        self.inputs = add(self.inputs, other.inputs)


Piles = dict[tuple[int, Version], Pile]  # by the window's place among the edges, and the version


def scan(
    read: Read, model: Model, edges: Sequence[datetime], grids: GridsOf | None, shares: Iterable[Piles] | None = None
) -> list[Cohort]:
    """Return the cohorts before the first edge, between each pair, and from the last on.

    Without `grids` only the narrow columns are kept. `shares` are the same events, already gathered by others.
    Events are read a second time only if ids repeat: which row of an id to keep is not known until all are seen.
    """
    piles = gather(read(), model, edges, grids) if shares is None else _merged(shares)
    cohorts = [Cohort() for _ in range(len(edges) + 1)]
    # One id may be scored by two versions, as when a challenger runs in shadow, so each version has its own repeats.
    for place, version in sorted(piles, key=str):
        events = pa.Table.from_batches(piles[place, version].narrow)
        repeated = rows.repeats(events, model)
        cohorts[place].repeats[version] = events.filter(repeated)
        cohorts[place].events[version] = events.filter(~repeated) if repeated.any() else events
    survivors = {
        place: _Survivors(cohort)
        for place, cohort in enumerate(cohorts)
        if grids and any(table.num_rows for table in cohort.repeats.values())
    }
    if survivors:
        again = _parts(read(), model, edges)
        piles |= _piled(((at, v, survivors[at].among(part)) for at, v, part in again if at in survivors), model, grids)
    for (place, version), pile in piles.items():
        if pile.inputs is not None:
            cohorts[place].inputs[version] = pile.inputs
            cohorts[place].samples[version] = pa.Table.from_batches([pile.sample.rows()])
    return cohorts


def gather(batches: Iterable[pa.RecordBatch], model: Model, edges: Sequence[datetime], grids: GridsOf | None) -> Piles:
    return _piled(_parts(batches, model, edges), model, grids)


def _piled(parts: Iterable[tuple[int, Version, pa.RecordBatch]], model: Model, grids: GridsOf | None) -> Piles:
    piles: Piles = defaultdict(lambda: Pile(rows.Sample(model.sample)))
    wide = set(model.columns.wide)
    for place, version, part in parts:
        pile = piles[place, version]
        # A copy, because one column of a driver's batch keeps all of the batch's memory alive.
        pile.narrow.append(pa.concat_batches([part.select([name for name in part.schema.names if name not in wide])]))
        if grids is not None:
            pile.sample.add(part)
            pile.inputs = add(pile.inputs, grids(version).count(part, model))
    return dict(piles)


def _merged(shares: Iterable[Piles]) -> Piles:
    piles: Piles = {}
    for share in shares:
        for key, pile in share.items():
            if piles.setdefault(key, pile) is not pile:
                piles[key].merge(pile)
    return piles


def _parts(
    batches: Iterable[pa.RecordBatch], model: Model, edges: Sequence[datetime]
) -> Iterator[tuple[int, Version, pa.RecordBatch]]:
    bounds = np.array([edge.replace(tzinfo=None) for edge in edges], "datetime64[us]")
    for batch in batches:
        times = np.asarray(batch[model.columns.time]) if edges else np.zeros(batch.num_rows, bounds.dtype)
        for place, window in rows.split(rows.hashed(batch, model), np.searchsorted(bounds, times, "right")):
            for version, part in rows.by_version(window, model):
                yield place, version, part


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
