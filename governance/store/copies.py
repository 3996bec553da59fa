"""Checking the table `reasons`, which can be erased and so is not chained, against the cases that it copies."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from hashlib import sha256
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from governance.cases import Case
from governance.store.cases import reasons
from governance.store.personal import items, receipts
from governance.summaries.algebra import unpack

_COPIED = [column.name for column in reasons.c if column.name not in ("id", "case_id")]


def differing(connection: sa.Connection) -> list[int]:
    """Return the ids of the cases whose rows were altered, removed or added. Only an event's latest case has any."""
    streamed, latest = {"yield_per": 1_000}, {}
    query = sa.select(items.c.id, receipts.c.model, items.c.payload).join_from(items, receipts).order_by(items.c.id)
    for row in connection.execute(query.where(receipts.c.kind == "decision"), execution_options=streamed):
        case = unpack(row.payload, Case)
        latest[row.model, case.event.key] = row.id, _digest(each | {"model": row.model} for each in case.rows())
    rows = connection.execute(sa.select(reasons).order_by(reasons.c.case_id, reasons.c.id), execution_options=streamed)
    held = {(id_, _digest(row._asdict() for row in own)) for id_, own in groupby(rows, lambda row: row.case_id)}
    return sorted({id_ for id_, _ in held ^ set(latest.values())})


def _digest(rows: Iterable[Mapping[str, Any]]) -> bytes:
    return sha256(repr([[_plain(row[name]) for name in _COPIED] for row in rows]).encode()).digest()


def _plain(cell: object) -> object:
    if isinstance(cell, float):
        return cell + 0.0 if cell == cell else None  # SQLite keeps neither NaN nor the sign of zero
    return cell.timestamp() if isinstance(cell, datetime) else cell
