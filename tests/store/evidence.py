"""A store with at least two records in every table of evidence, whichever tables the schema has."""

from datetime import UTC, datetime, timedelta
from hashlib import sha256

import sqlalchemy as sa

from governance.store import incidents, models, personal, pseudonyms
from governance.store.schema import Instant, evidence_tables
from tests.pipeline.explaining.lender import WORDING, logged_events, logging

NOW = datetime(2026, 2, 1, tzinfo=UTC)
_FILE = b"a model's file"


def fill(project, url):
    frame = logged_events(days=15, per_day=60)
    project.load(frame.assign(income=frame.income + 3 * (frame.day >= 14)))
    logging(project, WORDING + "keep = true", rest=f'[store]\nurl = "{url}"').run(days=15)
    with project.store() as store, store.writing() as connection:
        incident = incidents.listed(connection)[0]
        incidents.take(connection, incidents.Step(incidents.Kind.ACKNOWLEDGED, incident, "on call", "Seen.", NOW))
        for event_id in "12":
            personal.erase(connection, "credit", event_id, "privacy", NOW)
        connection.execute(models.artifacts.insert(), {"digest": sha256(_FILE).hexdigest(), "content": _FILE})
        for table in evidence_tables():
            for place in range(connection.scalar(sa.select(sa.func.count()).select_from(table)), 2):
                connection.execute(
                    table.insert(), {c.key: _cell(connection, c, place) for c in table.c if c.name != "id"}
                )


def _cell(connection, column, place):
    if column.name == "pseudonym":
        return pseudonyms.of(connection, "credit", str(place))
    if isinstance(column.type, Instant):
        return NOW + timedelta(days=place)
    if column.foreign_keys:
        return 1
    return {str: sha256(_FILE).hexdigest(), bytes: bytes([place])}.get(column.type.python_type, place)


def altered(column, dialect):
    """Return SQL for a value that differs from a cell's own, as slightly as its type allows."""
    name = f'"{column.name}"'
    if isinstance(column.type, Instant):
        later = (
            f"{name} + interval '1 second'"
            if dialect == "postgresql"
            else f"datetime({name}, '+1 second') || '.000000'"
        )
        return f"coalesce({later}, '2026-01-01 00:00:00')"
    blob = "'\\x09'::bytea" if dialect == "postgresql" else "x'09'"
    return {
        str: f"coalesce({name}, '') || ' '",
        int: f"coalesce({name}, 0) + 100000",
        float: f"coalesce({name}, 0) + 1e-9",
        bool: f"NOT coalesce({name}, false)",
        bytes: blob,
    }[column.type.python_type]
