"""The one place for anything about a person.

Each item leaves a receipt in the ledger, with a salted digest. Evidence refers to the item by that receipt alone, so
the item can be removed, salt and all, and the chain still holds. Each removal is evidence in its turn.
"""

import hashlib
import json
import secrets
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from governance.store import pseudonyms
from governance.store.schema import EVIDENCE, Id, Instant, metadata
from governance.windows import Window

receipts = sa.Table(
    "personal_receipts",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("model", sa.Text, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("digest", sa.Text, nullable=False),
    sa.Column("created_at", Instant, nullable=False),
    info=EVIDENCE,
)

items = sa.Table(
    "personal_data",
    metadata,
    sa.Column("id", Id, sa.ForeignKey("personal_receipts.id"), primary_key=True, autoincrement=False),
    sa.Column("event_id", sa.Text, nullable=False, index=True),
    sa.Column("event_time", Instant, nullable=False, index=True),
    sa.Column("salt", sa.LargeBinary, nullable=False),
    sa.Column("payload", sa.LargeBinary, nullable=False),
)

removals = sa.Table(
    "removals",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("model", sa.Text, nullable=False),
    sa.Column("pseudonym", sa.Text),  # of an erased event; null when items expired
    sa.Column("receipt_ids", sa.Text, nullable=False),  # JSON
    sa.Column("who", sa.Text, nullable=False),
    sa.Column("created_at", Instant, nullable=False),
    info=EVIDENCE,
)

_HELD = sa.select(items, receipts.c.model, receipts.c.kind, receipts.c.digest).join_from(items, receipts)
_ITSELF = "governance"


@dataclass(frozen=True)
class Kept:
    """All that evidence may know of an item."""

    id: int
    digest: str


@dataclass(frozen=True)
class Item:
    event_id: str
    kind: str
    payload: bytes
    event_time: datetime


def keep(
    connection: sa.Connection, model: str, event_id: str, kind: str, payload: bytes, event_time: datetime, now: datetime
) -> Kept:
    return keep_all(connection, model, [Item(event_id, kind, payload, event_time)], now)[0]


def keep_all(connection: sa.Connection, model: str, given: Sequence[Item], now: datetime) -> list[Kept]:
    """Store items, in a few statements. One about an erased event gets a receipt, but is not stored again."""
    if not given:
        return []
    salts = [secrets.token_bytes(16) for _ in given]
    digests = [_digest(salt, item) for salt, item in zip(salts, given, strict=True)]
    rows = [
        {"model": model, "kind": item.kind, "digest": digest, "created_at": now}
        for item, digest in zip(given, digests, strict=True)
    ]
    inserted = connection.execute(receipts.insert().returning(receipts.c.digest, receipts.c.id), rows)
    ids = {row.digest: row.id for row in inserted}
    gone, held = erased(connection, model, (item.event_id for item in given)), []
    for item, salt, digest in zip(given, salts, digests, strict=True):
        if item.event_id in gone:
            name = pseudonyms.of(connection, model, item.event_id)
            _record_removal(connection, model, name, [ids[digest]], _ITSELF, now)
        else:
            held.append({"id": ids[digest], "salt": salt, **vars(item)})
    if held:
        connection.execute(items.insert(), held)
    return [Kept(ids[digest], digest) for digest in digests]


def find(connection: sa.Connection, model: str, event_id: str, kind: str | None = None) -> list[Kept]:
    """Return what is held about an event, oldest first."""
    query = _HELD.where(receipts.c.model == model, items.c.event_id == event_id).order_by(items.c.id)
    return [Kept(row.id, row.digest) for row in connection.execute(query) if kind in (None, row.kind)]


def erasures(connection: sa.Connection, model: str) -> set[str]:
    """Return the pseudonyms of a model's erased events."""
    query = sa.select(removals.c.pseudonym).where(removals.c.model == model, removals.c.pseudonym.is_not(None))
    return set(connection.scalars(query))


def erased(connection: sa.Connection, model: str, event_ids: Iterable[str]) -> set[str]:
    """Return those of some events that were erased."""
    gone, name = erasures(connection, model), pseudonyms.namer(connection, model)
    return {each for each in event_ids if name(each) in gone} if gone else set()


def erase(connection: sa.Connection, model: str, event_id: str, who: str, now: datetime) -> int:
    """Remove all that is held about an event, and return how many items that was."""
    ids = [kept.id for kept in find(connection, model, event_id)]
    connection.execute(items.delete().where(items.c.id.in_(ids)))
    if ids or not erased(connection, model, [event_id]):
        _record_removal(connection, model, pseudonyms.of(connection, model, event_id), ids, who, now)
    return len(ids)


def expire(
    connection: sa.Connection, model: str, before: datetime, spared: Container[object], now: datetime
) -> list[str]:
    """Remove the items of events before a time, but for the `spared` pseudonyms. Return the event id of each."""
    name = pseudonyms.namer(connection, model)
    query = sa.select(items.c.id, items.c.event_id).join_from(items, receipts)
    old = connection.execute(query.where(receipts.c.model == model, items.c.event_time < before))
    going = {kept_id: event_id for kept_id, event_id in old if name(event_id) not in spared}
    if ids := sorted(going):
        connection.execute(items.delete().where(items.c.id == sa.bindparam("old")), [{"old": each} for each in ids])
        _record_removal(connection, model, None, ids, _ITSELF, now)
    return list(going.values())


def counts(connection: sa.Connection, model: str, period: Window) -> dict[str, int]:
    """Count the items of each kind that were stored during a period, and those that were erased or expired."""

    def during(table: sa.Table) -> sa.ColumnElement[bool]:
        return sa.and_(table.c.model == model, table.c.created_at >= period.start, table.c.created_at < period.end)

    kinds = sa.select(receipts.c.kind, sa.func.count()).where(during(receipts)).group_by(receipts.c.kind)
    counted = {f"stored: {kind}": n for kind, n in sorted(connection.execute(kinds))} | {"erased": 0, "expired": 0}
    for row in connection.execute(sa.select(removals).where(during(removals))):
        counted["erased" if row.pseudonym else "expired"] += len(json.loads(row.receipt_ids))
    return counted


def discrepancies(connection: sa.Connection) -> Iterator[tuple[int, str]]:
    """Yield the id of each item that its receipt and the removals do not account for, and what happened to it."""
    removed = {kept_id for ids in connection.scalars(sa.select(removals.c.receipt_ids)) for kept_id in json.loads(ids)}
    query = sa.select(items, receipts.c.id.label("receipt"), receipts.c.kind, receipts.c.digest)
    for row in connection.execute(query.join_from(items, receipts, full=True).execution_options(yield_per=1_000)):
        if row.id is None:
            if row.receipt not in removed:
                yield row.receipt, "was removed, and no erasure or expiry is recorded"
        elif row.receipt is None or row.id in removed:
            yield row.id, "was added outside the ledger"
        elif _digest(row.salt, row) != row.digest:
            yield row.id, "was altered"


def _record_removal(
    connection: sa.Connection, model: str, name: str | None, ids: Sequence[int], who: str, now: datetime
) -> None:
    row = {"model": model, "pseudonym": name, "receipt_ids": json.dumps(ids), "who": who, "created_at": now}
    connection.execute(removals.insert(), row)


def _digest(salt: bytes, item: Item | sa.Row[Any]) -> str:
    about = json.dumps([item.event_id, item.kind, item.event_time.astimezone(UTC).isoformat()])
    return hashlib.sha256(salt + about.encode() + item.payload).hexdigest()
