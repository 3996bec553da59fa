"""Names for events in evidence, which can never be erased. Without the store's key they cannot be matched to ids."""

import hmac
import json
from collections.abc import Callable

import sqlalchemy as sa

from governance.errors import GovernanceError
from governance.store.schema import metadata

# One row, written with the schema. It is no evidence, so that the evidence can be handed over without it.
keys = sa.Table("pseudonym_key", metadata, sa.Column("secret", sa.Text, primary_key=True))


def of(connection: sa.Connection, model: str, event_id: str) -> str:
    return namer(connection, model)(event_id)


def namer(connection: sa.Connection, model: str) -> Callable[[str], str]:
    """Return a function from a model's event ids to their pseudonyms."""
    key, start = _key(connection), prefix(connection)
    return lambda event_id: start + hmac.digest(key, json.dumps([model, event_id]).encode(), "sha256").hex()


def prefix(connection: sa.Connection) -> str:
    """Return how every pseudonym under the present key starts, so that a changed key shows."""
    return hmac.digest(_key(connection), b"", "sha256").hex()[:8] + "-"


def _key(connection: sa.Connection) -> bytes:
    found = connection.scalars(sa.select(keys.c.secret)).all()
    if len(found) != 1:
        raise GovernanceError(
            f"The table {keys.name} has {len(found)} rows and not one, so holds and erasures cannot be matched to "
            "events. Restore it from a backup."
        )
    return str(found[0]).encode()
