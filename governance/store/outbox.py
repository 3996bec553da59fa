"""Every message for every channel, kept from before it is sent until after it has arrived."""

from dataclasses import asdict, dataclass, replace
from datetime import datetime
from enum import StrEnum

import sqlalchemy as sa

from governance.store.schema import Id, Instant, metadata


class State(StrEnum):
    PENDING = "pending"
    THROTTLED = "throttled"  # the channel asked for a pause, which holds back all of its messages
    REFUSED = "refused"  # trying again would not help until a person has put something right
    DELIVERED = "delivered"
    DISCARDED = "discarded"


@dataclass(frozen=True)
class Entry:
    channel: str
    model: str
    thread: str  # shared by the messages about one incident or one outage, which go out in order
    closes: bool  # its thread
    incident_id: int | None
    step_id: int | None  # the latest of the incident's steps that it takes into account
    idempotency_key: str
    body: str  # JSON, fixed here so that a repeat is the same message
    created_at: datetime
    due_at: datetime
    state: State = State.PENDING
    attempts: int = 0
    error: str | None = None  # of the latest attempt
    delivered_at: datetime | None = None
    id: int = 0  # given by the store


outbox = sa.Table(
    "outbox",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("channel", sa.Text, nullable=False),
    sa.Column("model", sa.Text, nullable=False),
    sa.Column("thread", sa.Text, nullable=False, index=True),
    sa.Column("closes", sa.Boolean, nullable=False),
    sa.Column("incident_id", Id),
    sa.Column("step_id", Id),
    sa.Column("idempotency_key", sa.Text, nullable=False, unique=True),
    sa.Column("body", sa.Text, nullable=False),
    sa.Column("created_at", Instant, nullable=False),
    sa.Column("due_at", Instant, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("error", sa.Text),
    sa.Column("delivered_at", Instant),
)

_later = outbox.alias("later")
_IS_LAST = ~sa.exists().where(
    _later.c.thread == outbox.c.thread, _later.c.channel == outbox.c.channel, _later.c.id > outbox.c.id
)


def add(connection: sa.Connection, entry: Entry) -> None:
    connection.execute(outbox.insert(), {name: value for name, value in asdict(entry).items() if name != "id"})


def update(connection: sa.Connection, entry: Entry) -> None:
    """Store how far a message's delivery has come."""
    progress = {name: getattr(entry, name) for name in ("state", "due_at", "attempts", "error", "delivered_at")}
    connection.execute(outbox.update().where(outbox.c.id == entry.id), progress)


def everything(connection: sa.Connection) -> list[Entry]:
    return _select(connection)


def undelivered(connection: sa.Connection) -> list[Entry]:
    return _select(connection, outbox.c.state.not_in([State.DELIVERED.value, State.DISCARDED.value]))


def last_words(connection: sa.Connection, model: str, channel: str) -> list[Entry]:
    """Return a channel's latest message in each of a model's threads that has not been closed there."""
    return _select(connection, outbox.c.model == model, outbox.c.channel == channel, ~outbox.c.closes, _IS_LAST)


def all_discarded(connection: sa.Connection, last: Entry) -> bool:
    """Whether a channel has been spared the whole of a thread."""
    same = outbox.c.thread == last.thread, outbox.c.channel == last.channel
    return not _select(connection, *same, outbox.c.state != State.DISCARDED.value)


def _select(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[Entry]:
    rows = connection.execute(sa.select(outbox).where(*conditions).order_by(outbox.c.id))
    return [replace(Entry(**row._asdict()), state=State(row.state)) for row in rows]
