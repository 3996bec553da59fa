"""Whether each model's runs are getting through."""

from dataclasses import asdict, dataclass, replace
from datetime import datetime

import sqlalchemy as sa

from governance.store.schema import Instant, metadata


@dataclass(frozen=True)
class Attempts:
    model: str
    attempted_at: datetime | None = None
    succeeded_at: datetime | None = None
    failing_since: datetime | None = None
    failures: int = 0  # in a row
    cause: str | None = None  # in our own words, since an error's may quote the data


attempts = sa.Table(
    "attempts",
    metadata,
    sa.Column("model", sa.Text, primary_key=True),
    sa.Column("attempted_at", Instant, nullable=False),
    sa.Column("succeeded_at", Instant),
    sa.Column("failing_since", Instant),
    sa.Column("failures", sa.Integer, nullable=False),
    sa.Column("cause", sa.Text),
)


def of(connection: sa.Connection, model: str) -> Attempts:
    row = connection.execute(sa.select(attempts).where(attempts.c.model == model)).first()
    return Attempts(**row._asdict()) if row else Attempts(model)


def record(connection: sa.Connection, model: str, now: datetime, cause: str | None) -> None:
    """Note a run that failed for a cause, or else succeeded."""
    before, after = of(connection, model), Attempts(model, attempted_at=now, succeeded_at=now)
    if cause:
        since = before.failing_since or now
        after = replace(before, attempted_at=now, failing_since=since, failures=before.failures + 1, cause=cause)
    connection.execute(attempts.delete().where(attempts.c.model == model))
    connection.execute(attempts.insert(), asdict(after))
