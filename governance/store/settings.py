"""The history of each model's settings and of its inventory entry: a row for each time that one changed."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from governance.config import Monitored
from governance.store.schema import EVIDENCE, Id, Instant, metadata


def _history(name: str) -> sa.Table:
    return sa.Table(
        name,
        metadata,
        sa.Column("id", Id, primary_key=True),
        sa.Column("model", sa.Text, nullable=False, index=True),
        sa.Column("created_at", Instant, nullable=False),
        sa.Column("body", sa.Text, nullable=False),  # JSON
        info=EVIDENCE,
    )


settings = _history("settings")  # those that affect results
inventory = _history("inventory")

# Those that say how events are read and summarized, and name no file or database.
_READING = (
    *("task", "columns", "positive", "negative", "score_kind", "threshold", "adverse", "interval_level"),
    *("sample", "timezone", "window"),
)


@dataclass(frozen=True)
class Edition:
    id: int
    created_at: datetime
    body: dict[str, Any]

    @property
    def reading(self) -> dict[str, Any]:
        return {key: self.body[key] for key in _READING if key in self.body}

    def applied(self, model: Monitored) -> Monitored:
        """Return a model that reads and summarizes its events as it did under these settings."""
        then = Monitored.model_validate(self.reading | {"source": model.source, "reference": model.reference})
        return model.model_copy(update={key: getattr(then, key) for key in _READING})


def record(
    connection: sa.Connection, model: str, body: dict[str, Any], now: datetime, table: sa.Table = settings
) -> int:
    """Return the id of a model's settings, storing them first if they have changed."""
    text = json.dumps(body, sort_keys=True)
    query = sa.select(table).where(table.c.model == model).order_by(table.c.id.desc()).limit(1)
    latest = connection.execute(query).first()
    if latest is not None and latest.body == text:
        return int(latest.id)
    row = {"model": model, "created_at": now, "body": text}
    return int(connection.execute(table.insert().returning(table.c.id), row).scalar_one())


def record_inventory(connection: sa.Connection, model: Monitored, now: datetime) -> None:
    record(connection, model.name, inventory_of(model), now, inventory)


def inventory_of(model: Monitored) -> dict[str, Any]:
    return model.inventory.model_dump(mode="json", exclude_defaults=True) if model.inventory else {}


def history(connection: sa.Connection, model: str, until: datetime, table: sa.Table = settings) -> list[Edition]:
    """Return the editions that had been stored by a time, oldest first."""
    query = sa.select(table).where(table.c.model == model, table.c.created_at <= until).order_by(table.c.id)
    return [Edition(row.id, row.created_at, json.loads(row.body)) for row in connection.execute(query)]
