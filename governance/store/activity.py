"""Who did or looked up what, and when."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from governance.store.schema import EVIDENCE, Id, Instant, metadata

activity = sa.Table(
    "activity",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("who", sa.Text, nullable=False),
    sa.Column("action", sa.Text, nullable=False),
    sa.Column("subject", sa.Text, nullable=False),
    sa.Column("created_at", Instant, nullable=False),
    info=EVIDENCE,
)


@dataclass(frozen=True)
class Act:
    id: int
    who: str
    action: str
    subject: str
    created_at: datetime


def record(connection: sa.Connection, who: str, action: str, subject: str, now: datetime) -> None:
    """This can never be erased, so name an event by its pseudonym."""
    connection.execute(activity.insert(), {"who": who, "action": action, "subject": subject, "created_at": now})


def latest(connection: sa.Connection, most: int) -> list[Act]:
    return [Act(*row) for row in connection.execute(sa.select(activity).order_by(activity.c.id.desc()).limit(most))]
