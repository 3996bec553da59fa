"""The first pass over a reference, which fixes the grids that everything later is counted on."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from governance.config import Model
from governance.errors import InputError
from governance.events import numbers
from governance.stats.base import Floats
from governance.summaries import hashing, rows
from governance.summaries.histogram import Grid
from governance.summaries.inputs import Grids
from governance.summaries.levels import Vocabulary, present
from governance.summaries.summary import Version
from governance.threads import by_column

MOST_LEVELS = 1_000_000
_SAMPLE_ROWS = 250_000
_SAMPLE_CELLS = 12_500_000


@dataclass(frozen=True)
class Survey:
    grids: dict[Version, Grids]
    first: datetime | None  # the earliest and latest event, where events have times
    last: datetime | None


def survey(batches: Iterable[pa.RecordBatch], model: Model) -> Survey:
    surveyors: defaultdict[Version, _Surveyor] = defaultdict(lambda: _Surveyor(model))
    times: list[datetime] = []
    for batch in batches:
        if model.columns.time in batch.schema.names:
            extremes = pc.min_max(batch[model.columns.time].cast(pa.timestamp("us"))).as_py().values()
            times += [moment.replace(tzinfo=UTC) for moment in extremes if moment is not None]
        for version, part in rows.by_version(rows.hashed(batch, model), model):
            surveyors[version].add(part)
    grids = {version: surveyors[version].grids() for version in sorted(surveyors, key=str)}
    return Survey(grids, min(times, default=None), max(times, default=None))


class _Surveyor:
    """Quantiles come from a sample. Ranges and levels come from every row."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._blank = Grids.blank(model)
        self._sample = rows.Sample(min(_SAMPLE_ROWS, _SAMPLE_CELLS // max(len(model.columns.features), 1)))
        self._extremes: dict[str, Floats] = {}
        self._levels: dict[str, hashing.Hashes] = {}

    def add(self, batch: pa.RecordBatch) -> None:
        self._sample.add(batch)
        for name in self._blank.numeric.keys() & set(batch.schema.names):
            self._extremes[name] = _extremes(np.append(_extremes(numbers(batch, name)), self._extremes.get(name, [])))
        for name in self._blank.categorical.keys() & set(batch.schema.names):
            hashes = hashing.of_text(present(batch[name])[0])
            self._levels[name] = np.union1d(self._levels.get(name, hashes), hashes)
            if self._levels[name].size > MOST_LEVELS:
                raise InputError(
                    f"Column {name!r} has more than {MOST_LEVELS:,} levels, which is the limit. "
                    "It looks like an id or free text: leave it out of columns.categorical."
                )

    def grids(self) -> Grids:
        sample = self._sample.rows()
        if (repeated := rows.repeats(pa.Table.from_batches([sample]), self._model)).any():
            sample = sample.filter(~repeated)
        ends = self._extremes
        numeric = by_column(lambda name: Grid.fit(numbers(sample, name), ends[name]), ends, sample.num_rows)
        categorical = {name: Vocabulary.fit(sample[name], hashes) for name, hashes in self._levels.items()}
        return Grids(self._blank.numeric | numeric, self._blank.categorical | categorical)


def _extremes(values: Floats) -> Floats:
    """Return the least and the greatest valid value, if there is one."""
    finite = np.isfinite(values)
    valid = values if finite.all() else values[finite]
    return np.array([valid.min(), valid.max()]) if valid.size else valid
