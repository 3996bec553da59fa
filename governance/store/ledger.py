"""The hash chain over all evidence. `Store.writing` adds to it, so no other code has to."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from hashlib import sha256
from itertools import groupby
from operator import itemgetter
from typing import Any, Self

import sqlalchemy as sa

from governance.errors import InputError
from governance.store.schema import Id, evidence_tables, metadata

entries = sa.Table(
    "ledger",
    metadata,
    sa.Column("position", Id, primary_key=True, autoincrement=False),
    sa.Column("table_name", sa.Text, nullable=False),
    sa.Column("record_id", Id, nullable=False),
    sa.Column("digest", sa.Text, nullable=False),  # of the record
    sa.Column("hash", sa.Text, nullable=False),  # of this entry and the hash before it
    sa.Index(None, "table_name", "record_id"),
)

_LAST = sa.select(entries.c.position, entries.c.hash).order_by(entries.c.position.desc()).limit(1)
_JSON = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=str)
_AS_THEY_ARE = {str, int, float, type(None)}
_WRITTEN_HERE = sa.text("xmin = pg_current_xact_id()::xid")


@dataclass(frozen=True)
class Head:
    """An entry's place and hash. A copy kept elsewhere vouches for every entry up to it."""

    position: int = 0
    hash: str = "0" * 64

    def __str__(self) -> str:
        return f"{self.position}:{self.hash}"

    @classmethod
    def parse(cls, text: str) -> Self:
        position, _, digest = "".join(text.lower().split()).partition(":")
        if not re.fullmatch(r"[0-9]{1,18}:[0-9a-f]{64}", f"{position}:{digest}"):
            raise InputError(f"{text!r} is not a ledger head. Copy one whole: a number, a colon and 64 characters.")
        return cls(int(position), digest)

    def then(self, table: str, record_id: int, digest: str) -> "Head":
        return Head(self.position + 1, sha256(f"{self}\n{table}\n{record_id}\n{digest}".encode()).hexdigest())


def head(connection: sa.Connection) -> Head:
    return Head(*connection.execute(_LAST).first() or ())


def head_at(connection: sa.Connection, table: sa.Table, record_id: int) -> Head:
    """Return the head as it was when a record had just been sealed."""
    query = _LAST.where(entries.c.table_name == table.name, entries.c.record_id == record_id)
    return Head(*connection.execute(query).first() or ())


def head_on(connection: sa.Connection, moment: datetime) -> Head:
    """Return the head as it stood at a time: the entry before the first whose record is dated later."""
    firsts = (
        sa.select(sa.func.min(entries.c.position))
        .join_from(entries, table, (entries.c.table_name == table.name) & (entries.c.record_id == _key(table)))
        .where(table.c.created_at > moment)
        for table in evidence_tables()
        if "created_at" in table.c
    )
    later = [position for query in firsts if (position := connection.scalar(query))]
    return Head(*connection.execute(_LAST.where(*(entries.c.position < each for each in later))).first() or ())


class Sealer:
    """Watches a transaction, and chains the evidence that it inserted. One that inserts none costs no query."""

    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection
        self._fresh: dict[sa.Table, Any] = {}
        sa.event.listen(connection, "before_execute", self._notice)

    def seal(self) -> None:
        if not self._fresh:
            return
        last, rows = head(self._connection), []
        for table, fresh in self._fresh.items():
            # Given an order that an index has, SQLite would walk all of that index to find these few rows.
            query = records(table).where(fresh).order_by(None).order_by(_key(table) + 0, *table.primary_key)
            for record_id, digest in digests(table, self._connection.execute(query).all()):
                last = last.then(table.name, record_id, digest)
                rows.append({"table_name": table.name, "record_id": record_id, "digest": digest, **vars(last)})
        if rows:
            self._connection.execute(entries.insert(), rows)

    def _notice(self, _: sa.Connection, statement: Any, *__: object) -> None:
        if isinstance(statement, sa.Insert):
            table: Any = statement.table
            if table.info.get("evidence") and table not in self._fresh:
                self._fresh[table] = self._yet_to_come(table)

    def _yet_to_come(self, table: sa.Table) -> sa.ColumnElement[bool]:
        """Select the rows that this transaction is about to insert, and none that anyone else put there."""
        if self._connection.dialect.name == "sqlite":  # nobody else can write until we commit
            (number,) = table.primary_key
            return number > (self._connection.scalar(sa.select(sa.func.max(number))) or 0)
        sealed = sa.select(sa.func.max(entries.c.record_id)).where(entries.c.table_name == table.name)
        return sa.and_(_key(table) > (self._connection.scalar(sealed) or 0), _WRITTEN_HERE)


@cache
def records(table: sa.Table) -> sa.Select[*tuple[Any, ...]]:
    """Select a table's cells as the driver gives them, so that no conversion can hide an edit or fail on one."""
    cells = (sa.cast(column, sa.Text) if isinstance(column.type, sa.JSON) else column for column in table.c)
    raw = [sa.type_coerce(cell, sa.types.NullType()).label(f"cell_{i}") for i, cell in enumerate(cells)]
    return sa.select(_key(table), *raw).order_by(_key(table), *table.primary_key)


def digests(table: sa.Table, rows: Iterable[Sequence[Any]]) -> Iterator[tuple[int, str]]:
    """Yield each record's id and digest. Null columns are left out, so that a new nullable one changes no digest."""
    names = [column.name for column in table.c]
    for record_id, group in groupby(rows, itemgetter(0)):
        _, *columns = zip(*group, strict=True)
        cells = {name: _column(each) for name, each in zip(names, columns, strict=True) if each.count(None) < len(each)}
        yield record_id, sha256(_JSON.encode(cells).encode()).hexdigest()


def _key(table: sa.Table) -> sa.Column[int]:
    return table.c[table.info.get("record", "id")]


def _column(cells: Sequence[object]) -> Sequence[object]:
    return cells if set(map(type, cells)) <= _AS_THEY_ARE else [_plain(cell) for cell in cells]


def _plain(value: object) -> object:
    """Write a cell as SQLite holds it, so that a store can move to PostgreSQL and keep its chain."""
    match value:
        case bool():
            return int(value)
        case datetime():
            return value.astimezone(UTC).replace(tzinfo=None).isoformat(" ", "microseconds")
        case bytes():
            return {"sha256": sha256(value).hexdigest()}
    return value
