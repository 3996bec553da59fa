"""The model files and backgrounds that explain each version's decisions, kept by their digests."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import sha256

import sqlalchemy as sa

from governance.errors import GovernanceError
from governance.store.schema import EVIDENCE, Id, Instant, metadata

# The ledger vouches for these through their digests. A background holds events' values, so it is no evidence itself.
artifacts = sa.Table(
    "artifacts",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("content", sa.LargeBinary, nullable=False),
)

backgrounds = sa.Table(
    "backgrounds",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("model", sa.Text, nullable=False),
    sa.Column("recipe", sa.Text, nullable=False),  # the digest of the settings that shaped it
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("digest", sa.Text, nullable=False),
    sa.Column("created_at", Instant, nullable=False),
    info=EVIDENCE,
)

model_files = sa.Table(
    "model_files",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("model", sa.Text, nullable=False),
    sa.Column("model_version", sa.Text),
    sa.Column("digest", sa.Text, nullable=False),
    sa.Column("loading", sa.Text, nullable=False),  # JSON
    sa.Column("background_id", Id, sa.ForeignKey("backgrounds.id"), nullable=False),
    sa.Column("since", Instant, nullable=False),
    sa.Column("created_at", Instant, nullable=False),
    info=EVIDENCE,
)


@dataclass(frozen=True)
class Background:
    id: int
    name: str
    digest: str


@dataclass(frozen=True)
class Edition:
    """A file that has reproduced a version's logged scores, with the background that went with it."""

    version: str | None
    digest: str
    loading: str  # its name, and the keys that say how to read it
    background: Background
    since: datetime = field(compare=False)  # the start of the first window in which it did


def content(connection: sa.Connection, digest: str) -> bytes:
    found: bytes | None = connection.scalar(sa.select(artifacts.c.content).where(artifacts.c.digest == digest))
    if not isinstance(found, bytes) or sha256(found).hexdigest() != digest:  # an edit in SQLite leaves text
        fate = "removed" if found is None else "altered"
        raise GovernanceError(f"The stored file with SHA-256 {digest} was {fate}. Restore the store from a backup.")
    return found


def damaged(connection: sa.Connection) -> Iterator[str]:
    """Say which of the files that the evidence names are missing or altered."""
    for digest in connection.scalars(sa.union(sa.select(backgrounds.c.digest), sa.select(model_files.c.digest))).all():
        try:
            content(connection, digest)
        except GovernanceError as error:
            yield str(error)


def background(connection: sa.Connection, model: str, recipe: str) -> Background | None:
    c = backgrounds.c
    query = sa.select(c.id, c.name, c.digest).where(c.model == model, c.recipe == recipe).order_by(c.id)
    row = connection.execute(query).first()
    return Background(*row) if row else None


def save_background(
    connection: sa.Connection, model: str, recipe: str, name: str, events: bytes, now: datetime
) -> Background:
    """Store a background, unless another process has just stored one that was made the same way."""
    if found := background(connection, model, recipe):
        return found
    digest = _keep(connection, events)
    row = {"model": model, "recipe": recipe, "name": name, "digest": digest, "created_at": now}
    return Background(
        connection.execute(backgrounds.insert().returning(backgrounds.c.id), row).scalar_one(), name, digest
    )


def editions(connection: sa.Connection, model: str) -> list[Edition]:
    """Return a model's kept files, in the order that they were first seen."""
    c, b = model_files.c, backgrounds.c
    query = sa.select(c.model_version, c.digest, c.loading, c.since, b.id, b.name, b.digest)
    query = query.join_from(model_files, backgrounds).where(c.model == model).order_by(c.id)
    return [
        Edition(version, digest, loading, Background(*rest), since)
        for version, digest, loading, since, *rest in connection.execute(query)
    ]


def save_edition(connection: sa.Connection, model: str, edition: Edition, file: bytes, now: datetime) -> None:
    if edition in editions(connection, model):
        return
    row = {
        "model": model,
        "model_version": edition.version,
        "digest": _keep(connection, file),
        "loading": edition.loading,
        "background_id": edition.background.id,
        "since": edition.since,
        "created_at": now,
    }
    connection.execute(model_files.insert(), row)


def _keep(connection: sa.Connection, file: bytes) -> str:
    digest = sha256(file).hexdigest()
    if not connection.scalar(sa.select(sa.func.count()).where(artifacts.c.digest == digest)):
        connection.execute(artifacts.insert(), {"digest": digest, "content": file})
    return digest
