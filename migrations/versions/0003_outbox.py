"""The outbox, and whether each model's runs are getting through."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")
INSTANT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "outbox",
        sa.Column("id", ID, primary_key=True),
        sa.Column("channel", sa.Text, nullable=False),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("thread", sa.Text, nullable=False),
        sa.Column("closes", sa.Boolean, nullable=False),
        sa.Column("incident_id", ID),
        sa.Column("step_id", ID),
        sa.Column("idempotency_key", sa.Text, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.Column("due_at", INSTANT, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("error", sa.Text),
        sa.Column("delivered_at", INSTANT),
        sa.UniqueConstraint("idempotency_key", name="outbox_idempotency_key_uq"),
    )
    op.create_index("outbox_thread_ix", "outbox", ["thread"])
    op.create_table(
        "attempts",
        sa.Column("model", sa.Text, primary_key=True),
        sa.Column("attempted_at", INSTANT, nullable=False),
        sa.Column("succeeded_at", INSTANT),
        sa.Column("failing_since", INSTANT),
        sa.Column("failures", sa.Integer, nullable=False),
        sa.Column("cause", sa.Text),
    )
