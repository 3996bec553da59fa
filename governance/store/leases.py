"""Leases, which let several processes share a store without doing the same work twice."""

from datetime import datetime, timedelta

import sqlalchemy as sa

from governance.store.schema import Instant, metadata

leases = sa.Table(
    "leases",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("holder", sa.Text, nullable=False),
    sa.Column("expires_at", Instant, nullable=False),
)


def holder(connection: sa.Connection, name: str, now: datetime) -> str | None:
    """Return who holds a lease that has not run out."""
    query = sa.select(leases.c.holder).where(leases.c.name == name, leases.c.expires_at > now)
    found: str | None = connection.scalar(query)
    return found


def take(connection: sa.Connection, name: str, holder: str, until: datetime) -> None:
    connection.execute(leases.delete().where(leases.c.name == name))
    connection.execute(leases.insert(), {"name": name, "holder": holder, "expires_at": until})


def renew(connection: sa.Connection, name: str, holder: str, until: datetime) -> bool:
    """Extend a lease, unless another process has taken it over."""
    mine = leases.update().where(leases.c.name == name, leases.c.holder == holder)
    return connection.execute(mine.values(expires_at=until)).rowcount == 1


def release(connection: sa.Connection, name: str, holder: str) -> None:
    connection.execute(leases.delete().where(leases.c.name == name, leases.c.holder == holder))


def limit_idling(connection: sa.Connection, longest: timedelta) -> None:
    """Have the server end this transaction if its process freezes, since every other writer waits behind it."""
    if connection.dialect.name == "postgresql":
        milliseconds = longest // timedelta(milliseconds=1)
        connection.exec_driver_sql(f"SET LOCAL idle_in_transaction_session_timeout = {milliseconds}")
