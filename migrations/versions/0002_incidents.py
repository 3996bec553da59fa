"""Incidents and their steps."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")
INSTANT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "incidents",
        sa.Column("id", ID, primary_key=True),
        *_snapshot(),
        sa.Column("symptoms", sa.Text, nullable=False),
    )
    op.create_index("incidents_model_ix", "incidents", ["model"])
    op.create_table(
        "incident_steps",
        sa.Column("id", ID, primary_key=True),
        sa.Column("incident_id", ID, sa.ForeignKey("incidents.id"), nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("who", sa.Text, nullable=False),
        sa.Column("why", sa.Text, nullable=False),
        sa.Column("created_at", INSTANT, nullable=False),
        *_snapshot(),
    )
    op.create_index("incident_steps_incident_id_ix", "incident_steps", ["incident_id"])
    op.create_index("incident_steps_model_ix", "incident_steps", ["model"])


def _snapshot() -> list[sa.Column[Any]]:
    return [
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("severity", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("check_names", sa.Text, nullable=False),
        sa.Column("column_names", sa.Text, nullable=False),
        sa.Column("first_window", INSTANT, nullable=False),
        sa.Column("last_window", INSTANT, nullable=False),
        sa.Column("summary", sa.Text, nullable=False),
        sa.Column("opened_at", INSTANT, nullable=False),
        sa.Column("snoozed_until", INSTANT),
        sa.Column("resolved_at", INSTANT),
        sa.Column("open_through", INSTANT),
    ]
