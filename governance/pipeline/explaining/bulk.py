"""Reasons for many decisions at once: for a list of ids, for a window, and for every window each night."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import Any

import pyarrow as pa

from governance import sources
from governance.cases import Case, Event, Key
from governance.config import Monitored
from governance.errors import InputError
from governance.pipeline.claim import Claim
from governance.pipeline.explaining import events
from governance.pipeline.explaining.casework import Casework, news
from governance.pipeline.explaining.explainer import Explainer
from governance.pipeline.explaining.setup import spec_of
from governance.runs import Stage
from governance.sources import lookup
from governance.store import Store, activity, cases, runs
from governance.windows import Window
from governance.words import counted

SCHEMA = pa.schema(
    {
        "event_id": pa.string(),
        "event_time": pa.timestamp("us", "UTC"),
        "model_version": pa.string(),
        "score": pa.float64(),
        "threshold": pa.float64(),
        "decision": pa.string(),
        "decided_by": pa.string(),
        "reason_rank": pa.int64(),
        "reason": pa.string(),
        "features": pa.string(),
        "contribution": pa.float64(),
        "approved": pa.bool_(),
        "problem": pa.string(),
    }
)
_CHUNK = 5_000  # events in one transaction

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reasons:
    rows: pa.Table
    decisions: int
    problems: int  # the decisions that got no reasons, though they may be owed some

    @classmethod
    def of(cls, chunks: Iterable[Sequence[Mapping[str, Any]]]) -> "Reasons":
        table = pa.Table.from_batches([pa.RecordBatch.from_pylist(list(rows), SCHEMA) for rows in chunks], SCHEMA)
        firsts = sum(rank in (None, 1) for rank in table["reason_rank"].to_pylist())
        return cls(table, firsts, table.num_rows - table["problem"].null_count)


def of_ids(store: Store, model: Monitored, ids: Sequence[str], version: str | None, who: str, now: datetime) -> Reasons:
    """Every id gets a row, if only to say that it is not known."""
    with Explainer(store, model, spec_of(model), now) as explainer:
        source = _source(explainer)
        with store.writing() as connection:
            activity.record(connection, who, "reasons", f"{model.name}: {counted(len(set(ids)), 'id')}", now)
            stored = cases.current(connection, model.name, ids)
        found = events.of_batches(lookup.find(source, events.layout(model, explainer.spec), ids), model)

        def chunks() -> Iterator[list[dict[str, Any]]]:
            unseen = dict.fromkeys(ids, "There is no such event in the source or the store, or it was erased.")
            for chunk in _worked(Casework(explainer), found, stored, version):
                for case in chunk:
                    unseen.pop(case.event.id, None)
                yield [row for case in chunk for row in case.rows()]
            yield [{"event_id": event_id, "problem": problem} for event_id, problem in unseen.items()]

        return Reasons.of(chunks())


def of_window(store: Store, model: Monitored, window: Window, version: str | None, who: str, now: datetime) -> Reasons:
    """Return the reasons for every decision of a window that was adverse, or may have been."""
    with Explainer(store, model, spec_of(model), now) as explainer:
        source = _source(explainer)
        with store.writing() as connection:
            activity.record(connection, who, "reasons", f"{model.name}: window from {window.start.isoformat()}", now)
        chunks = _adverse(Casework(explainer), source, window, version)
        return Reasons.of([row for case in chunk for row in case.rows()] for chunk in chunks)


def keep(model: Monitored, source: sources.Source, claim: Claim) -> None:
    """Store the adverse decisions of each evaluated window, once for each revision of its inputs."""
    with claim.store.reading() as connection:
        done = cases.kept_runs(connection)
        owed = [run for run in runs.current(connection, model.name, stage=Stage.INPUTS) if run.id not in done]
    with Explainer(claim.store, model, spec_of(model), claim.clock()) as explainer:
        events.require(source, model, explainer.spec)
        for run in owed:
            refused = [bool(c.refusal) for chunk in _adverse(Casework(explainer), source, run.window) for c in chunk]
            with claim.writing() as connection:
                cases.save_kept(connection, run, len(refused), sum(refused), claim.clock())
            if any(refused):
                lost, day = counted(sum(refused), "adverse decision"), run.window.start.astimezone(model.timezone)
                log.warning("%s: %s of %s got no reasons. `governance reasons` says why.", model.name, lost, day.date())


def _source(explainer: Explainer) -> sources.Source:
    model = explainer.model
    if model.threshold is None or model.adverse is None:
        raise InputError(
            f"Model {model.name!r} needs threshold and adverse for reasons: the adverse side is never guessed."
        )
    source = sources.open_source(model.source)
    events.require(source, model, explainer.spec)
    return source


def _adverse(
    casework: Casework, source: sources.Source, window: Window, version: str | None = None
) -> Iterator[list[Case]]:
    model, spec, chosen = casework.explainer.model, casework.explainer.spec, []
    deciding = [*model.columns.outputs, *events.declared(spec)]
    for batch in sources.read(source, events.layout(model, spec), window):
        decisions = map(casework.policy.adverse, events.times(batch, model), batch.select(deciding).to_pylist())
        chosen.append(batch.filter([adverse is not False for adverse in decisions]))
    with casework.explainer.store.reading() as connection:
        stored = cases.during(connection, model.name, window)
    for chunk in _worked(casework, events.of_batches(chosen, model), stored, version):
        yield [case for case in chunk if case.adverse is not False]


def _worked(
    casework: Casework, found: Iterable[Event], stored: dict[Key, Case], version: str | None
) -> Iterator[list[Case]]:
    """Yield cases, storing the new ones: first for the events that were found, then for the rest of those stored."""
    store, name = casework.explainer.store, casework.explainer.model.name
    rest = {key: case for key, case in stored.items() if version in (None, case.event.version)}

    def work(chunk: list[Event], own: dict[Key, Case]) -> list[Case]:
        with store.reading() as connection:
            erased = cases.erased(connection, name, (event.id for event in chunk))
        worked = casework.cases([event for event in chunk if event.id not in erased], own)
        with store.writing() as connection:
            cases.save(connection, name, news(worked, own), casework.explainer.now)
        return worked

    for chunk in _chunks(event for event in found if version in (None, event.version)):
        yield work(chunk, {event.key: rest.pop(event.key) for event in chunk if event.key in rest})
    yield work([], rest)


def _chunks(found: Iterable[Event]) -> Iterator[list[Event]]:
    """Keep the rows of one id together."""
    chunk: list[Event] = []
    for _, rows in groupby(found, lambda event: event.id):
        chunk += rows
        if len(chunk) >= _CHUNK:
            yield chunk
            chunk = []
    yield chunk
