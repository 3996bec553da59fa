"""Runs, and the summaries and signals that each one left."""

from collections.abc import Sequence
from dataclasses import fields
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from governance.findings import Status
from governance.runs import Result, Run, Signals, Stage, Summaries
from governance.store import environments
from governance.store.schema import EVIDENCE, EVIDENCE_OF_RUN, Id, Instant, metadata
from governance.summaries.algebra import compact, pack, unpack
from governance.windows import Window

runs = sa.Table(
    "runs",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("model", sa.Text, nullable=False),
    sa.Column("window_start", Instant, nullable=False),
    sa.Column("window_end", Instant, nullable=False),
    sa.Column("stage", sa.Text, nullable=False),
    sa.Column("revision", sa.Integer, nullable=False),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("provisional", sa.Boolean, nullable=False),
    sa.Column("as_of", Instant, nullable=False),
    sa.Column("created_at", Instant, nullable=False),
    sa.Column("row_count", sa.BigInteger, nullable=False),
    sa.Column("statement", sa.Text, nullable=False),
    sa.Column("digest", sa.Text, nullable=False),
    sa.Column("fingerprint", sa.Text, nullable=False),
    sa.Column("settings_id", Id, sa.ForeignKey("settings.id"), nullable=False),
    sa.Column("reference_id", Id, sa.ForeignKey("reference_profiles.id"), nullable=False),
    sa.Column("environment_id", Id, sa.ForeignKey("environments.id"), nullable=False),
    sa.Column("model_digest", sa.Text),  # the SHA-256 of each model file that the configuration names
    sa.UniqueConstraint("model", "window_start", "window_end", "stage", "revision", name="runs_revision_uq"),
    info=EVIDENCE,
)

summaries = sa.Table(
    "summaries",
    metadata,
    sa.Column("run_id", Id, sa.ForeignKey("runs.id"), primary_key=True, autoincrement=False),
    sa.Column("signals", sa.LargeBinary, nullable=False),
    sa.Column("summaries", sa.LargeBinary, nullable=False),
    info=EVIDENCE_OF_RUN,
)

_later = runs.alias("later")
IS_CURRENT = ~sa.exists().where(
    *(_later.c[name] == runs.c[name] for name in ("model", "window_start", "window_end", "stage")),
    _later.c.revision > runs.c.revision,
)
_AS_THEY_ARE = {field.name for field in fields(Run) if field.name in runs.c} - {"id", "stage", "status"}


def save(connection: sa.Connection, run: Run, result: Result, now: datetime, model_digest: str | None = None) -> int:
    """Store a run without its findings, and return its id."""
    row = {name: getattr(run, name) for name in _AS_THEY_ARE} | {
        "window_start": run.window.start,
        "window_end": run.window.end,
        "stage": run.stage.value,
        "status": run.status.value,
        "row_count": run.rows,
        "created_at": now,
        "environment_id": environments.record(connection, now),
        "model_digest": model_digest,
    }
    run_id: int = connection.execute(runs.insert().returning(runs.c.id), row).scalar_one()
    packed = {"signals": pack(result.signals), "summaries": pack(compact(result.summaries))}
    connection.execute(summaries.insert(), {"run_id": run_id, **packed})
    return run_id


def current(
    connection: sa.Connection,
    model: str,
    *,
    stage: Stage | None = None,
    since: datetime | None = None,
    before: datetime | None = None,
    last: int | None = None,
    only_final: bool = False,
) -> list[Run]:
    """Return the current revisions of the windows that start from `since` and before `before`, oldest first."""
    query = sa.select(runs).where(runs.c.model == model, IS_CURRENT)
    if stage is not None:
        query = query.where(runs.c.stage == stage.value)
    if only_final:
        query = query.where(~runs.c.provisional)
    if since is not None:
        query = query.where(runs.c.window_start >= since)
    if before is not None:
        query = query.where(runs.c.window_start < before)
    query = query.order_by(runs.c.window_start.desc(), runs.c.window_end.desc(), runs.c.stage.desc()).limit(last)
    return [from_row(row) for row in reversed(connection.execute(query).all())]


def last_as_of(connection: sa.Connection, model: str) -> datetime:
    """Return the time that a model's most recently stored run took as the present. It must have one."""
    newest = sa.select(runs.c.as_of).where(runs.c.model == model).order_by(runs.c.id.desc())
    as_of: datetime = connection.execute(newest.limit(1)).scalar_one()
    return as_of


def holding(connection: sa.Connection, model: str, moment: datetime | None = None) -> list[Run]:
    """Return the current runs of the window that holds a moment, or else of the latest window."""
    query = sa.select(runs.c.window_start, runs.c.window_end).where(runs.c.model == model)
    if moment is not None:
        query = query.where(runs.c.window_start <= moment, runs.c.window_end > moment)
    found = connection.execute(query.order_by(runs.c.window_start.desc(), runs.c.id.desc()).limit(1)).first()
    if found is None:
        return []
    window = Window(*found)
    return [run for run in current(connection, model, since=window.start, before=window.end) if run.window == window]


def windows(connection: sa.Connection, model: str, stage: Stage) -> list[Window]:
    """Return every window whose stage has been evaluated, oldest first."""
    query = sa.select(runs.c.window_start, runs.c.window_end).where(
        runs.c.model == model, runs.c.stage == stage.value, runs.c.revision == 1
    )
    return sorted(Window(*row) for row in connection.execute(query))


def signals_of(connection: sa.Connection, of: Sequence[Run]) -> list[Signals]:
    return [unpack(packed, Signals) for packed in _packed(connection, summaries.c.signals, of)]


def summaries_of(connection: sa.Connection, of: Sequence[Run]) -> list[Summaries]:
    return [unpack(packed, Summaries) for packed in _packed(connection, summaries.c.summaries, of)]


def _packed(connection: sa.Connection, column: sa.ColumnElement[bytes], of: Sequence[Run]) -> list[bytes]:
    query = sa.select(summaries.c.run_id, column).where(summaries.c.run_id.in_([run.id for run in of]))
    by_run = dict(connection.execute(query).all())
    return [by_run[run.id] for run in of]


def from_row(row: sa.Row[Any]) -> Run:
    return Run(
        id=row.id,
        stage=Stage(row.stage),
        status=Status(row.status),
        window=Window(row.window_start, row.window_end),
        rows=row.row_count,
        **{name: getattr(row, name) for name in _AS_THEY_ARE},
    )
