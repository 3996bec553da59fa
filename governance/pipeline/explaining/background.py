"""The events that explanations are measured from: drawn once from the reference, and then taken from the store."""

from dataclasses import replace
from datetime import datetime

import numpy as np
import pyarrow as pa

from governance import sources
from governance.config import Monitored
from governance.config.digests import digest_of
from governance.config.explain import ExplainSpec
from governance.errors import InputError
from governance.events import numbers
from governance.store import Store, models, personal
from governance.store.models import Background
from governance.summaries import rows

_POOL = 20  # times its size: the twentieth of the reference that lies nearest the threshold


def current(store: Store, model: Monitored, spec: ExplainSpec, now: datetime) -> Background:
    recipe = recipe_of(model, spec)
    with store.reading() as connection:
        if found := models.background(connection, model.name, recipe):
            return found
    period = model.reference.period(model.timezone)
    if period and period.end > now:
        raise InputError(
            f"Explanations are measured from the reference, which does not end until {model.reference.end}."
        )
    events, sink = draw(store, model, spec), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, events.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as stream:
        stream.write(events)
    with store.writing() as connection:
        name = _name(model, spec, events.num_rows)
        return models.save_background(connection, model.name, recipe, name, bytes(sink.getvalue()), now)


def events_of(store: Store, background: Background) -> pa.Table:
    with store.reading() as connection:
        return pa.ipc.open_stream(models.content(connection, background.digest)).read_all()


def recipe_of(model: Monitored, spec: ExplainSpec) -> str:
    reference = model.reference.model_dump(mode="json", exclude={"reason"}, exclude_defaults=True)
    near = model.threshold if spec.baseline == "threshold" else None
    shaping = [reference, sorted(model.columns.numeric), sorted(model.columns.categorical), spec.background, near]
    return digest_of(shaping)


def draw(store: Store, model: Monitored, spec: ExplainSpec) -> pa.RecordBatch:
    """Return a seeded sample of the reference, with nothing in it but the features, and no erased event's."""
    near, columns = spec.baseline == "threshold", model.columns
    source = sources.open_source(model.reference.source or model.source)
    size = spec.background * (_POOL if near else 1)
    with store.reading() as connection:
        sample, seen = rows.Sample(size + len(personal.erasures(connection, model.name))), 0
    wanted = [*columns.features, *(columns.outputs if near else ())]
    whole = model.layout()
    layout = replace(whole, kinds={name: kind for name, kind in whole.kinds.items() if name != columns.label})
    if absent := [name for name in sources.absent(source, layout) if name in wanted]:
        raise InputError(f"{source.name} has no column {absent[0]!r}, which the background of explanations needs.")
    for batch in sources.read(source, layout, model.reference.period(model.timezone)):
        hashed = rows.hashed(batch, model)
        sample.add(hashed.append_column(columns.id, batch[columns.id]) if columns.id in batch.schema.names else hashed)
        seen += batch.num_rows
    if not seen:
        raise InputError(f"The reference of {model.name!r} has no events to explain against. Choose one that has some.")
    events = sample.rows()
    if columns.id in events.schema.names:
        ids = events[columns.id].to_pylist()
        with store.reading() as connection:
            erased = personal.erased(connection, model.name, ids)
        events = events.filter([each not in erased for each in ids])
    events = events[:size]
    if near:
        distances = np.abs(numbers(events, columns.outputs[0]) - (model.threshold or 0))
        events = events.take(np.argsort(distances, kind="stable")[: spec.background])
    return pa.record_batch({name: _bare(events[name]) for name in columns.features})


def _bare(column: pa.Array) -> pa.Array:
    """A dictionary would carry along the levels of events that were not drawn."""
    return column.dictionary_decode().dictionary_encode() if pa.types.is_dictionary(column.type) else column


def _name(model: Monitored, spec: ExplainSpec, size: int) -> str:
    reference = model.reference
    of = f"the reference ({reference.start} up to {reference.end})" if reference.start else "the reference"
    if spec.baseline == "threshold":
        return f"{size:,} events of {of} that scored near {model.threshold:g}"
    return f"{size:,} events drawn from {of}"
