"""Explained decisions and their documents. They are personal data, so they can be erased and they expire."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime

import sqlalchemy as sa

from governance.cases import Case, Issued, Key
from governance.runs import Run, Stage
from governance.store import personal
from governance.store.runs import runs
from governance.store.schema import EVIDENCE, Id, Instant, metadata
from governance.store.settings import settings
from governance.summaries.algebra import pack, unpack
from governance.windows import Window

# The current cases once more, for other programs to read. A row goes when its case does.
reasons = sa.Table(
    "reasons",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("case_id", Id, sa.ForeignKey("personal_data.id", ondelete="CASCADE"), nullable=False, index=True),
    sa.Column("model", sa.Text, nullable=False),
    sa.Column("event_id", sa.Text, nullable=False),
    sa.Column("event_time", Instant, nullable=False),
    sa.Column("model_version", sa.Text),
    sa.Column("score", sa.Double),
    sa.Column("threshold", sa.Double),
    sa.Column("decision", sa.Text),
    sa.Column("decided_by", sa.Text),
    sa.Column("reason_rank", sa.Integer),
    sa.Column("reason", sa.Text),
    sa.Column("features", sa.Text),
    sa.Column("contribution", sa.Double),
    sa.Column("approved", sa.Boolean),
    sa.Column("problem", sa.Text),
)

# The runs whose adverse decisions have all been stored.
kept_windows = sa.Table(
    "kept_windows",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("run_id", Id, sa.ForeignKey("runs.id"), nullable=False),
    sa.Column("decisions", sa.BigInteger, nullable=False),
    sa.Column("refusals", sa.BigInteger, nullable=False),
    sa.Column("created_at", Instant, nullable=False),
    info=EVIDENCE,
)

_CASE, _DOCUMENTS = "decision", "explanation"
_IDS_PER_QUERY = 5_000
_items = personal.items.c


def save(connection: sa.Connection, model: str, cases: Sequence[Case], now: datetime) -> None:
    """Store cases. An earlier case of the same event stays, but is no longer the current one."""
    if not cases:
        return
    keys = {case.event.key for case in cases}
    earlier = [
        {"old": id_} for id_, case in _cases(connection, model, [key[0] for key in keys]) if case.event.key in keys
    ]
    if earlier:
        connection.execute(reasons.delete().where(reasons.c.case_id == sa.bindparam("old")), earlier)
    items = [personal.Item(case.event.id, _CASE, pack(case), case.event.time) for case in cases]
    ids = [kept.id for kept in personal.keep_all(connection, model, items, now)]
    held = set(connection.scalars(sa.select(_items.id).where(_items.id >= min(ids))))  # not the erased
    stored = [(id_, case) for id_, case in zip(ids, cases, strict=True) if id_ in held]
    if rows := [row | {"case_id": id_, "model": model} for id_, case in stored for row in case.rows()]:
        connection.execute(reasons.insert(), rows)


def current(connection: sa.Connection, model: str, ids: Sequence[str]) -> dict[Key, Case]:
    return {case.event.key: case for _, case in _cases(connection, model, ids)}


def during(connection: sa.Connection, model: str, window: Window) -> dict[Key, Case]:
    found = _payloads(connection, model, _CASE, _items.event_time >= window.start, _items.event_time < window.end)
    return {case.event.key: case for case in (unpack(payload, Case) for _, payload in found)}


def save_issued(connection: sa.Connection, model: str, issued: Issued) -> None:
    event = issued.case.event
    personal.keep(connection, model, event.id, _DOCUMENTS, pack(issued), event.time, issued.at)


def issued(connection: sa.Connection, model: str, event_id: str) -> list[Issued]:
    """Return all that was ever issued about an id, oldest first."""
    found = _payloads(connection, model, _DOCUMENTS, _items.event_id == event_id)
    return [unpack(payload, Issued) for _, payload in found]


def thresholds(connection: sa.Connection, model: str) -> list[tuple[Window, float]]:
    """Return each threshold that was set when windows were first evaluated, with the span of those windows."""
    first = runs.c.model == model, runs.c.stage == Stage.INPUTS.value, runs.c.revision == 1
    query = sa.select(sa.func.min(runs.c.window_start), sa.func.max(runs.c.window_end), settings.c.body)
    query = query.join_from(runs, settings).where(*first).group_by(settings.c.id, settings.c.body)
    found = [(Window(start, end), json.loads(body).get("threshold")) for start, end, body in connection.execute(query)]
    return sorted((span, threshold) for span, threshold in found if threshold is not None)


def kept_runs(connection: sa.Connection) -> set[int]:
    return set(connection.scalars(sa.select(kept_windows.c.run_id)))


def save_kept(connection: sa.Connection, run: Run, decisions: int, refusals: int, now: datetime) -> None:
    row = {"run_id": run.id, "decisions": decisions, "refusals": refusals, "created_at": now}
    connection.execute(kept_windows.insert(), row)


def _cases(connection: sa.Connection, model: str, ids: Sequence[str]) -> Iterator[tuple[int, Case]]:
    distinct = list(set(ids))
    for start in range(0, len(distinct), _IDS_PER_QUERY):
        found = _payloads(connection, model, _CASE, _items.event_id.in_(distinct[start : start + _IDS_PER_QUERY]))
        yield from ((id_, unpack(payload, Case)) for id_, payload in found)


def _payloads(
    connection: sa.Connection, model: str, kind: str, *conditions: sa.ColumnElement[bool]
) -> list[tuple[int, bytes]]:
    receipts = personal.receipts
    query = sa.select(_items.id, _items.payload).join_from(personal.items, receipts).order_by(_items.id)
    query = query.where(receipts.c.model == model, receipts.c.kind == kind, *conditions)
    return [(row.id, row.payload) for row in connection.execute(query)]
