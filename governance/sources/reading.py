"""Typed batches of one period from any source."""

from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from governance.errors import InputError, suggest
from governance.events import INVALID, Kind, Layout
from governance.sources import coerce
from governance.sources.coerce.label import labels
from governance.sources.coerce.number import bounds as interval_ends
from governance.sources.prefetch import prefetched
from governance.sources.source import Source
from governance.sources.survey import Survey
from governance.windows import Window

BATCH_ROWS = 65_536
BATCH_CELLS = 4_000_000


def read(source: Source, layout: Layout, period: Window | None = None) -> Iterator[pa.RecordBatch]:
    """Stream events as `governance.events` describes them. With a period, only those whose time falls in it."""
    return prefetched(_batches(source, layout, period))


def no_column(source: Source, name: str) -> InputError:
    return InputError(f"{source.name} has no column {name!r}. {suggest(name, source.columns())}")


def absent(source: Source, layout: Layout) -> list[str]:
    """Return the layout's columns that the source lacks."""
    found = spellings(layout.kinds, source.columns())
    return [name for name in layout.kinds if name not in found]


def unplaceable(source: Source, layout: Layout, since: datetime | None = None) -> int:
    """Count the rows that belong to no window, because their time is missing or unreadable."""
    spelt, _ = as_spelt(source, layout)
    return source.unplaceable(spelt, since) if spelt.time else 0


def statement(source: Source, layout: Layout, period: Window | None) -> str:
    """Say what `read` asks the source for."""
    spelt, _ = as_spelt(source, layout)
    return source.statement(spelt, period if spelt.time else None)


def count_unplaceable(source: Source, layout: Layout) -> int:
    """Count by reading every time, for a source that has no quicker way."""
    only_time = replace(layout, kinds={name: Kind.TIME for name in layout.kinds if name == layout.time})
    return sum(batch.column(0).null_count for batch in read(source, only_time))


def spellings(names: Iterable[str], columns: list[str]) -> dict[str, str]:
    """Map each name to its column: the exact one, or else the only one that differs in case or spacing."""
    wanted, exact = list(names), set(columns)
    found = {name: name for name in wanted if name in exact}
    alike: dict[str, list[str]] = {}
    for column in columns:
        if column not in found:
            alike.setdefault(_fold(column), []).append(column)
    for name in (name for name in wanted if name not in exact):
        match alike.pop(_fold(name), []):
            case [column]:
                found[name] = column
            case [first, second, *_]:
                raise InputError(f"Column {name!r} could be {first!r} or {second!r}. Spell it as the source does.")
    return {name: found[name] for name in wanted if name in found}


def _fold(name: str) -> str:
    return " ".join(normalize("NFKC", name).casefold().replace("_", " ").split())


def as_spelt(source: Source, layout: Layout) -> tuple[Layout, list[str]]:
    """Return the layout in the source's spelling, with the configured name of each column that remains."""
    found = spellings(layout.kinds, source.columns())
    spelt = replace(
        layout,
        kinds={column: layout.kinds[name] for name, column in found.items()},
        time=found.get(layout.time) if layout.time else None,
        ranges={found[name]: bounds for name, bounds in layout.ranges.items() if name in found},
        open_ended=frozenset(found[name] for name in layout.open_ended if name in found),
    )
    return spelt, list(found)


def _batches(source: Source, layout: Layout, period: Window | None) -> Generator[pa.RecordBatch, None, None]:
    spelt, names = as_spelt(source, layout)
    if not names:
        return
    if period and spelt.time is None:
        raise InputError(f"{source.name} has no column {layout.time!r} to place events in time. Set columns.time.")
    reader = _Reader(source, spelt)
    rows = min(BATCH_ROWS, BATCH_CELLS // len(names))
    for raw in source.batches(spelt, period):
        for start in range(0, raw.num_rows, rows):
            batch = raw.slice(start, rows)
            if (batch := reader.within(batch, period) if period else batch).num_rows:
                yield pa.record_batch([reader.typed(batch, column) for column in spelt.kinds], names=names)
    reader.check_scales()


class _Reader:
    """Types the batches of one pass, and keeps count of the numbers that were out of range."""

    def __init__(self, source: Source, layout: Layout) -> None:
        self.spec = source.spec
        self.layout = layout
        self.survey = Survey(source, layout)
        self.inside: Counter[str] = Counter()
        self.outside: Counter[str] = Counter()

    def within(self, batch: pa.RecordBatch, period: Window) -> pa.RecordBatch:
        assert self.layout.time is not None
        times = self.typed(batch, self.layout.time)
        keep = pc.and_(pc.greater_equal(times, period.start), pc.less(times, period.end))
        batch = batch.set_column(batch.schema.get_field_index(self.layout.time), self.layout.time, times)
        return batch if keep.true_count == len(keep) else batch.filter(keep)

    def typed(self, batch: pa.RecordBatch, column: str) -> pa.Array:
        cells = batch[column]
        match self.layout.kinds[column]:
            case Kind.NUMBER:
                return self._numbers(cells, column)
            case Kind.LABEL:
                return pa.array(labels(cells, self.layout, partial(self.survey.meanings, column)))
            case Kind.LEVEL:
                return coerce.levels(cells)
            case Kind.ID:
                return coerce.ids(cells)
            case Kind.TIME:
                return coerce.times(cells, self.layout, self.spec, partial(self.survey.order, column))

    def check_scales(self) -> None:
        for column in self.outside - self.inside:
            self.survey.check_scale(column)

    def _numbers(self, cells: pa.Array, column: str) -> pa.Array:
        if column in self.layout.open_ended:
            in_percent = (0, 100) in self.layout.ranges.values()
            return pa.array(interval_ends(cells, partial(self.survey.mark, column), in_percent=in_percent))
        bounds = self.layout.ranges.get(column)
        values = coerce.numbers(cells, partial(self.survey.mark, column), in_percent=bounds == (0, 100))
        if bounds:
            inside = (values >= bounds[0]) & (values <= bounds[1])
            outside = np.isfinite(values) & ~inside
            self.inside[column] += int(np.count_nonzero(inside))
            self.outside[column] += int(np.count_nonzero(outside))
            values = np.where(outside, INVALID, values)
        return pa.array(values)
