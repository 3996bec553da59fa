"""Checking the store against its ledger."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Any

import sqlalchemy as sa

from governance.errors import GovernanceError
from governance.store import Store, cases, copies, holds, incidents, ledger, models, personal, pseudonyms, runs
from governance.store.findings import findings
from governance.store.ledger import Head, entries
from governance.store.schema import evidence_tables

_MOST_OF_A_KIND = 100
_STREAMED = {"yield_per": 200}
# An incident's last window and summary move on between steps. These change only with one.
_SET_BY_STEPS = (
    *("model", "severity", "state", "check_names", "first_window", "opened_at"),
    *("snoozed_until", "resolved_at", "open_through"),
)


@dataclass(frozen=True)
class Problem:
    table: str
    record: int | None
    text: str
    position: int | None = None  # in the ledger


@dataclass(frozen=True)
class Verification:
    head: Head
    problems: list[Problem]  # in the ledger's order, and then those that have no place in it


def verify(store: Store, kept: Sequence[Head] = ()) -> Verification:
    """Check every record. `kept` are earlier heads from outside the store, which the chain must pass through."""
    with store.snapshot() as connection:
        return examine(connection, kept)


def examine(connection: sa.Connection, kept: Sequence[Head]) -> Verification:
    present, evidence = set(sa.inspect(connection).get_table_names()), evidence_tables()
    needed = (entries, incidents.incidents, personal.items, cases.reasons, models.artifacts, pseudonyms.keys, *evidence)
    if gone := [Problem(t.name, None, f"The table {t.name} is gone.") for t in needed if t.name not in present]:
        return Verification(Head(), gone)
    chained = [_chain(connection), *(_records(connection, table) for table in evidence), _heads(connection, kept)]
    derived = [check(connection) for check in (_personal, _key, _files, _incidents, _view)]
    problems = [problem for found in (*chained, *derived) for problem in islice(found, _MOST_OF_A_KIND)]
    problems.sort(key=lambda problem: (problem.position is None, problem.position))
    return Verification(ledger.head(connection), problems)


def _chain(connection: sa.Connection) -> Iterator[Problem]:
    last = Head()
    with connection.execute(sa.select(entries).order_by(entries.c.position), execution_options=_STREAMED) as rows:
        for position, table, record, digest, hashed in rows:
            if position > last.position + 1:
                yield Problem("ledger", None, f"Ledger entry {last.position + 1} was removed.", last.position + 1)
            elif last.then(table, record, digest) != Head(position, hashed):
                text = f"Ledger entry {position}, for record {record} of {table}, was altered or reordered."
                yield Problem("ledger", position, text, position)
            last = Head(position, hashed)


def _records(connection: sa.Connection, table: sa.Table) -> Iterator[Problem]:
    """Walk a table and its entries side by side, so that neither need fit in memory."""
    query = sa.select(entries.c.record_id, entries.c.digest, entries.c.position)
    query = query.where(entries.c.table_name == table.name).order_by(entries.c.record_id, entries.c.position)
    with (
        connection.execute(query, execution_options=_STREAMED) as sealed,
        connection.execute(ledger.records(table), execution_options=_STREAMED) as rows,
    ):
        held = ((record, digest, None) for record, digest in ledger.digests(table, rows))
        merged = heapq.merge(sealed, held, key=_in_order)
        for record, group in groupby(merged, lambda each: each[0]):
            first, *others = group
            if not others:
                fate = "was added outside the ledger" if first[2] is None else "was removed"
            elif len(others) > 1 or others[0][1] != first[1]:
                fate = "was altered"
            else:
                continue
            name = f"What {table.name} holds for run" if "record" in table.info else f"In {table.name}, record"
            yield Problem(table.name, record, f"{name} {record} {fate}.", first[2])


def _in_order(record: Sequence[Any]) -> tuple[bool, int]:
    """SQLite lets text into a column of numbers, and sorts it last."""
    return (False, record[0]) if isinstance(record[0], int) else (True, 0)


def _heads(connection: sa.Connection, kept: Sequence[Head]) -> Iterator[Problem]:
    last = ledger.head(connection)
    for head in kept:
        hashed = sa.select(entries.c.hash).where(entries.c.position == head.position)
        if head.position > last.position:
            text = f"The ledger ends at entry {last.position}, but once reached {head.position}: its end was cut off."
            yield Problem("ledger", None, text, last.position + 1)
        elif head != Head() and connection.scalar(hashed) != head.hash:
            text = f"Entry {head.position} is not the head that was kept: the ledger was rewritten up to there."
            yield Problem("ledger", head.position, text, head.position)


def _personal(connection: sa.Connection) -> Iterator[Problem]:
    name = personal.items.name
    try:
        damaged = list(islice(personal.discrepancies(connection), _MOST_OF_A_KIND))
        yield from (Problem(name, record, f"In {name}, record {record} {fate}.") for record, fate in damaged)
        for record in () if damaged else copies.differing(connection):
            yield Problem(
                "reasons", record, f"In reasons, the rows of case {record} disagree with the stored decision."
            )
    except (TypeError, ValueError):  # SQLite lets any cell hold anything
        yield Problem(name, None, f"A cell of {name}, reasons or removals was altered, and can no longer be read.")


def _key(connection: sa.Connection) -> Iterator[Problem]:
    """Under another key, holds and erasures would stop applying and nothing would say so."""
    name = pseudonyms.keys.name
    try:
        start = pseudonyms.prefix(connection)
    except GovernanceError as error:
        yield Problem(name, None, str(error))
        return
    for table in (holds.holds, personal.removals):
        if connection.scalar(sa.select(sa.func.count()).where(~table.c.pseudonym.startswith(start))):
            yield Problem(name, None, f"The key in {name} is not the one that named the events in {table.name}.")


def _files(connection: sa.Connection) -> Iterator[Problem]:
    return (Problem(models.artifacts.name, None, text) for text in models.damaged(connection))


def _incidents(connection: sa.Connection) -> Iterator[Problem]:
    held, steps = incidents.incidents, incidents.incident_steps
    latest = sa.select(sa.func.max(steps.c.id)).group_by(steps.c.incident_id)
    stated = sa.select(held.c.id, *(held.c[name] for name in _SET_BY_STEPS))
    implied = sa.select(steps.c.incident_id, *(steps.c[name] for name in _SET_BY_STEPS)).where(steps.c.id.in_(latest))
    for record in _differing(connection, stated, implied):
        yield Problem(held.name, record, f"In incidents, record {record} disagrees with its steps.")


def _view(connection: sa.Connection) -> Iterator[Problem]:
    """Judge the view by what it gives, since each database words a definition in its own way."""
    name, inspector = "current_findings", sa.inspect(connection)
    names = [column.name for column in findings.c]
    shown = sa.table(name, *map(sa.column, names))
    meant = sa.select(findings).join(runs.runs).where(runs.IS_CURRENT)
    if (
        name not in inspector.get_view_names()
        or [column["name"] for column in inspector.get_columns(name)] != names
        or _count(connection, shown) != _count(connection, meant.subquery())
        or _count(connection, meant.except_(sa.select(shown)).subquery())
    ):
        yield Problem(name, None, f"The view {name} no longer gives the findings of the current revisions.")


def _differing(connection: sa.Connection, left: sa.Select[Any], right: sa.Select[Any]) -> list[int]:
    differences = (a.except_(b).subquery() for a, b in ((left, right), (right, left)))
    return sorted({record for each in differences for record in connection.scalars(sa.select(each.c[0]))})


def _count(connection: sa.Connection, rows: sa.FromClause) -> int:
    return connection.execute(sa.select(sa.func.count()).select_from(rows)).scalar_one()
