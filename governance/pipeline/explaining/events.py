"""Single events, as they are read from the source and as they are given to a model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime

import pyarrow as pa

from governance import sources
from governance.cases import Event
from governance.config import Monitored
from governance.config.explain import ExplainSpec
from governance.errors import InputError
from governance.events import MISSING, Kind, Layout

_ROWS = 5_000  # turned into Python objects at a time


def layout(model: Monitored, spec: ExplainSpec) -> Layout:
    """Say how to read what a decision rested on. Its outcome and its segments are no part of that."""
    columns, whole = model.columns, model.layout()
    if columns.id is None:
        raise InputError(f"Events of {model.name!r} cannot be looked up until columns.id names their id column.")
    wanted = {columns.id, columns.time, columns.version, *columns.outputs, *columns.features, *columns.contributions}
    kinds = {name: kind for name, kind in whole.kinds.items() if name in wanted}
    return replace(whole, kinds=kinds | dict.fromkeys(declared(spec), Kind.LEVEL))


def require(source: sources.Source, model: Monitored, spec: ExplainSpec) -> None:
    """Without these columns a decision would be taken for another than it was."""
    columns = model.columns
    needed = filter(None, (columns.id, columns.time, columns.version, *columns.outputs, *declared(spec)))
    for name in sources.absent(source, Layout(dict.fromkeys(needed, Kind.LEVEL))):
        raise sources.no_column(source, name)


def of_batches(batches: Sequence[pa.RecordBatch], model: Monitored) -> Iterator[Event]:
    """Yield the events that have a time, with those of one id next to each other."""
    if not batches:
        return
    columns = model.columns
    table = pa.Table.from_batches(batches).combine_chunks().sort_by(columns.id)
    for batch in table.to_batches(_ROWS):
        for time, cells in zip(times(batch, model), batch.drop_columns([columns.time]).to_pylist(), strict=True):
            event_id, version = cells.pop(columns.id), cells.pop(columns.version, None)
            if time:
                yield Event(event_id or "", version, time, {k: v if v == v else None for k, v in cells.items()})


def times(batch: pa.RecordBatch, model: Monitored) -> list[datetime | None]:
    naive = batch[model.columns.time].cast(pa.timestamp("us")).to_pylist()
    return [time and time.replace(tzinfo=UTC) for time in naive]


def table(events: Sequence[Event], model: Monitored) -> pa.Table:
    """Return the columns that all of some events have, as `governance.events` describes them."""
    shared, columns = set.intersection(*(set(event.cells) for event in events)), {}
    for name, kind in model.layout().kinds.items():
        if name in shared:
            cells = [event.cells[name] for event in events]
            if kind is Kind.LEVEL:
                columns[name] = pa.array(cells, pa.string()).dictionary_encode()
            else:
                columns[name] = pa.array([MISSING if cell is None else cell for cell in cells], pa.float64())
    return pa.table(columns)


def declared(spec: ExplainSpec) -> list[str]:
    return [each.column for each in (spec.decided_by, spec.decision) if each]
