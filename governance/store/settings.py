"""The history of each model's settings: one row for each time that those which affect results changed."""

import json
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from governance.store.schema import Id, Instant, metadata

settings = sa.Table(
    "settings",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("model", sa.Text, nullable=False, index=True),
    sa.Column("created_at", Instant, nullable=False),
    sa.Column("body", sa.Text, nullable=False),  # JSON
)


def record(connection: sa.Connection, model: str, body: dict[str, Any], now: datetime) -> int:
    """Return the id of a model's settings, storing them first if they have changed."""
    text = json.dumps(body, sort_keys=True)
    query = sa.select(settings).where(settings.c.model == model).order_by(settings.c.id.desc()).limit(1)
    latest = connection.execute(query).first()
    if latest is not None and latest.body == text:
        return int(latest.id)
    row = {"model": model, "created_at": now, "body": text}
    return int(connection.execute(settings.insert().returning(settings.c.id), row).scalar_one())
