"""The models and backgrounds that explain old decisions, and the reasons that were given."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")
INSTANT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "artifacts",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "backgrounds",
        sa.Column("id", ID, primary_key=True),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("recipe", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("created_at", INSTANT, nullable=False),
    )
    op.create_table(
        "model_files",
        sa.Column("id", ID, primary_key=True),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("model_version", sa.Text),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("loading", sa.Text, nullable=False),
        sa.Column("background_id", ID, sa.ForeignKey("backgrounds.id"), nullable=False),
        sa.Column("since", INSTANT, nullable=False),
        sa.Column("created_at", INSTANT, nullable=False),
    )
    op.create_table(
        "kept_windows",
        sa.Column("id", ID, primary_key=True),
        sa.Column("run_id", ID, sa.ForeignKey("runs.id"), nullable=False),
        sa.Column("decisions", sa.BigInteger, nullable=False),
        sa.Column("refusals", sa.BigInteger, nullable=False),
        sa.Column("created_at", INSTANT, nullable=False),
    )
    op.create_table(
        "reasons",
        sa.Column("id", ID, primary_key=True),
        sa.Column("case_id", ID, sa.ForeignKey("personal_data.id", ondelete="CASCADE"), nullable=False),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("event_id", sa.Text, nullable=False),
        sa.Column("event_time", INSTANT, nullable=False),
        sa.Column("model_version", sa.Text),
        sa.Column("score", sa.Double),
        sa.Column("threshold", sa.Double),
        sa.Column("decision", sa.Text),
        sa.Column("decided_by", sa.Text),
        sa.Column("reason_rank", sa.Integer),
        sa.Column("reason", sa.Text),
        sa.Column("features", sa.Text),
        sa.Column("contribution", sa.Double),
        sa.Column("approved", sa.Boolean),
        sa.Column("problem", sa.Text),
    )
    op.create_index("reasons_case_id_ix", "reasons", ["case_id"])
