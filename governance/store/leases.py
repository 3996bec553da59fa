"""Leases, which let several processes share a store without doing the same work twice."""

from datetime import datetime

import sqlalchemy as sa

from governance.store.schema import Instant, metadata

leases = sa.Table(
    "leases",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("holder", sa.Text, nullable=False),
    sa.Column("expires_at", Instant, nullable=False),
)


def claim(connection: sa.Connection, name: str, holder: str, now: datetime, until: datetime) -> bool:
    """Take a lease that is free or has run out."""
    connection.execute(leases.delete().where(leases.c.name == name, leases.c.expires_at <= now))
    if connection.scalar(sa.select(leases.c.holder).where(leases.c.name == name)) is not None:
        return False
    connection.execute(leases.insert(), {"name": name, "holder": holder, "expires_at": until})
    return True


def renew(connection: sa.Connection, name: str, holder: str, until: datetime) -> bool:
    """Extend a lease, unless another process has taken it over."""
    mine = leases.update().where(leases.c.name == name, leases.c.holder == holder)
    return connection.execute(mine.values(expires_at=until)).rowcount == 1


def release(connection: sa.Connection, name: str, holder: str) -> None:
    connection.execute(leases.delete().where(leases.c.name == name, leases.c.holder == holder))
