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
from governance.store import Store, activity, cases, personal, runs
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


@dataclass(frozen=True)
class Request:
    """Some ids or, without them, every decision of a window that was adverse or may have been."""

    ids: Sequence[str]
    window: Window | None
    version: str | None = None
    again: bool = False


def give(store: Store, model: Monitored, request: Request, who: str, now: datetime) -> Reasons:
    if model.threshold is None or model.adverse is None:
        raise InputError(f"Set threshold and adverse for {model.name!r} first: the adverse side is never guessed.")
    with Explainer(store, model, spec_of(model), now) as explainer:
        source, casework, window = sources.open_source(model.source), Casework(explainer, request.again), request.window
        events.require(source, model, explainer.spec)
        what = f"window from {window.start.isoformat()}" if window else counted(len(set(request.ids)), "id")
        with store.writing() as connection:
            activity.record(connection, who, "reasons", f"{model.name}: {what}", now)
        if window is None:
            return Reasons.of(_of_ids(casework, source, request))
        chunks = _adverse(casework, source, window, request.version)
        return Reasons.of([row for case in chunk for row in case.rows()] for chunk in chunks)


def keep(model: Monitored, source: sources.Source, claim: Claim) -> None:
    """Store the adverse decisions of each evaluated window, once for each revision of its inputs."""
    with claim.store.reading() as connection:
        done = cases.kept_runs(connection)
        owed = [run for run in runs.current(connection, model.name, stage=Stage.INPUTS) if run.id not in done]
    with Explainer(claim.store, model, spec_of(model), claim.clock()) as explainer:
        events.require(source, model, explainer.spec)
        casework = Casework(explainer, patient=True)
        for run in owed:
            refused = [bool(c.refusal) for chunk in _adverse(casework, source, run.window) for c in chunk]
            with claim.writing() as connection:
                cases.save_kept(connection, run, len(refused), sum(refused), claim.clock())
            if any(refused):
                lost, day = counted(sum(refused), "adverse decision"), run.window.start.astimezone(model.timezone)
                log.warning("%s: %s of %s got no reasons. `governance reasons` says why.", model.name, lost, day.date())


def _of_ids(casework: Casework, source: sources.Source, request: Request) -> Iterator[list[dict[str, Any]]]:
    """Every id gets a row, if only to say that it is not known."""
    model, ids = casework.explainer.model, request.ids
    found = events.of_batches(lookup.find(source, events.layout(model, casework.explainer.spec), ids), model)
    with casework.explainer.store.reading() as connection:
        stored = cases.current(connection, model.name, ids)
    seen: set[str] = set()
    for chunk in _worked(casework, found, stored, request.version):
        seen.update(case.event.id for case in chunk)
        yield [row for case in chunk for row in case.rows()]
    problem = "There is no such event in the source or the store, or it was erased."
    yield [{"event_id": each, "problem": problem} for each in dict.fromkeys(ids) if each not in seen]


def _adverse(
    casework: Casework, source: sources.Source, window: Window, version: str | None = None
) -> Iterator[list[Case]]:
    model, spec, chosen = casework.explainer.model, casework.explainer.spec, []
    deciding = [*model.columns.outputs, *events.declared(spec)]
    for batch in sources.read(source, events.layout(model, spec), window):
        rows = zip(events.times(batch, model), batch.select(deciding).to_pylist(), strict=True)
        chosen.append(
            batch.filter([bool(time and casework.policy.adverse(time, row) is not False) for time, row in rows])
        )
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
            erased = personal.erased(connection, name, (event.id for event in chunk))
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
