"""Legal holds. What one covers is neither expired nor erased. Placing and releasing one are both evidence."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from governance.errors import InputError
from governance.store import pseudonyms
from governance.store.schema import EVIDENCE, Id, Instant, metadata

holds = sa.Table(
    "holds",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("model", sa.Text, nullable=False),
    sa.Column("pseudonym", sa.Text),  # of the event; null for all of the model's
    sa.Column("who", sa.Text, nullable=False),
    sa.Column("why", sa.Text, nullable=False),
    sa.Column("created_at", Instant, nullable=False),
    sa.Column("releases", Id),  # the hold that this row ends; null in a row that places one
    info=EVIDENCE,
)


@dataclass(frozen=True)
class Hold:
    id: int
    model: str
    pseudonym: str | None
    who: str
    why: str
    created_at: datetime


def place(connection: sa.Connection, model: str, event_id: str | None, who: str, why: str, now: datetime) -> Hold:
    """Hold one event, or else all of a model's."""
    name = None if event_id is None else pseudonyms.of(connection, model, event_id)
    return _add(connection, Hold(0, model, name, who, why, now), None)


def release(connection: sa.Connection, hold_id: int, who: str, why: str, now: datetime) -> Hold:
    for hold in in_force(connection):
        if hold.id == hold_id:
            _add(connection, Hold(0, hold.model, hold.pseudonym, who, why, now), hold_id)
            return hold
    raise InputError(f"No hold {hold_id} is in force. `governance holds list` shows those that are.")


def in_force(connection: sa.Connection, model: str | None = None, at: datetime | None = None) -> list[Hold]:
    query = sa.select(holds).order_by(holds.c.id)
    if model is not None:
        query = query.where(holds.c.model == model)
    if at is not None:
        query = query.where(holds.c.created_at <= at)
    rows = connection.execute(query).all()
    released = {row.releases for row in rows}
    return [Hold(*row[:-1]) for row in rows if row.releases is None and row.id not in released]


def _add(connection: sa.Connection, hold: Hold, releases: int | None) -> Hold:
    if not hold.why.strip():
        raise InputError("Give the reason with --reason: it is kept with the hold. Name a case, and not a person.")
    row = {name: value for name, value in vars(hold).items() if name != "id"}
    inserted = connection.execute(holds.insert().returning(holds.c.id), row | {"releases": releases})
    return Hold(id=inserted.scalar_one(), **row)
