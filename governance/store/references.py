"""Profiled references. They outlive the events that they were made from."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from governance.store.schema import EVIDENCE, Id, Instant, metadata
from governance.summaries.algebra import pack, unpack
from governance.summaries.reference import Reference
from governance.windows import Window

references = sa.Table(
    "reference_profiles",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("model", sa.Text, nullable=False, index=True),
    sa.Column(
        "recipe", sa.Text, nullable=False
    ),  # digests of which events it is of, and of the settings that shaped it
    sa.Column("period_start", Instant),
    sa.Column("period_end", Instant),
    sa.Column("row_count", sa.BigInteger, nullable=False),
    sa.Column("created_at", Instant, nullable=False),
    sa.Column("profile", sa.LargeBinary, nullable=False),
    info=EVIDENCE,
)


@dataclass(frozen=True)
class Described:
    """A stored reference, without its profile."""

    id: int
    recipe: str
    period: Window | None
    rows: int
    created_at: datetime


def save(connection: sa.Connection, model: str, recipe: str, reference: Reference, now: datetime) -> int:
    row = {
        "model": model,
        "recipe": recipe,
        "period_start": reference.period and reference.period.start,
        "period_end": reference.period and reference.period.end,
        "row_count": sum(profile.rows for profile in reference.profiles),
        "created_at": now,
        "profile": pack(reference),
    }
    return int(connection.execute(references.insert().returning(references.c.id), row).scalar_one())


def find(connection: sa.Connection, model: str, recipe: str) -> int | None:
    """Return the id of the latest reference that was made this way."""
    query = sa.select(sa.func.max(references.c.id)).where(references.c.model == model, references.c.recipe == recipe)
    found: int | None = connection.scalar(query)
    return found


def alike(connection: sa.Connection, model: str, start: str) -> tuple[int, ...]:
    """Return the ids of the references whose recipes start the same."""
    c = references.c
    return tuple(connection.scalars(sa.select(c.id).where(c.model == model, c.recipe.startswith(start))))


def describe(connection: sa.Connection, ids: Collection[int]) -> list[Described]:
    c = references.c
    query = sa.select(c.id, c.recipe, c.period_start, c.period_end, c.row_count, c.created_at).where(c.id.in_(ids))
    return [
        Described(number, recipe, start and Window(start, end), rows, created_at)
        for number, recipe, start, end, rows, created_at in connection.execute(query.order_by(c.id))
    ]


def load(connection: sa.Connection, reference_id: int) -> Reference:
    query = sa.select(references.c.profile).where(references.c.id == reference_id)
    return unpack(connection.execute(query).scalar_one(), Reference)
