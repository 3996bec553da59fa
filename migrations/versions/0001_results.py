"""Settings, references, runs and their findings, and the personal data that is kept apart from them."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")
INSTANT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "settings",
        sa.Column("id", ID, primary_key=True),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_index("settings_model_ix", "settings", ["model"])
    op.create_table(
        "reference_profiles",
        sa.Column("id", ID, primary_key=True),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("recipe", sa.Text, nullable=False),
        sa.Column("period_start", INSTANT),
        sa.Column("period_end", INSTANT),
        sa.Column("row_count", sa.BigInteger, nullable=False),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.Column("profile", sa.LargeBinary, nullable=False),
    )
    op.create_index("reference_profiles_model_ix", "reference_profiles", ["model"])
    op.create_table(
        "environments",
        sa.Column("id", ID, primary_key=True),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_table(
        "runs",
        sa.Column("id", ID, primary_key=True),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("window_start", INSTANT, nullable=False),
        sa.Column("window_end", INSTANT, nullable=False),
        sa.Column("stage", sa.Text, nullable=False),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("provisional", sa.Boolean, nullable=False),
        sa.Column("as_of", INSTANT, nullable=False),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.Column("row_count", sa.BigInteger, nullable=False),
        sa.Column("statement", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("settings_id", ID, sa.ForeignKey("settings.id"), nullable=False),
        sa.Column("reference_id", ID, sa.ForeignKey("reference_profiles.id"), nullable=False),
        sa.Column("environment_id", ID, sa.ForeignKey("environments.id"), nullable=False),
        sa.Column("model_digest", sa.Text),
        sa.UniqueConstraint("model", "window_start", "window_end", "stage", "revision", name="runs_revision_uq"),
    )
    op.create_table(
        "summaries",
        sa.Column("run_id", ID, sa.ForeignKey("runs.id"), primary_key=True, autoincrement=False),
        sa.Column("signals", sa.LargeBinary, nullable=False),
        sa.Column("summaries", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "findings",
        sa.Column("id", ID, primary_key=True),
        sa.Column("run_id", ID, sa.ForeignKey("runs.id"), nullable=False),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("model_version", sa.Text),
        sa.Column("window_start", INSTANT, nullable=False),
        sa.Column("window_end", INSTANT, nullable=False),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("check_name", sa.Text, nullable=False),
        sa.Column("metric", sa.Text, nullable=False),
        sa.Column("column_name", sa.Text),
        sa.Column("segment", sa.Text),
        sa.Column("class_label", sa.Text),
        sa.Column("value", sa.Double),
        sa.Column("lower", sa.Double),
        sa.Column("upper", sa.Double),
        sa.Column("n", sa.BigInteger),
        sa.Column("limit_value", sa.Double),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("provisional", sa.Boolean, nullable=False),
    )
    op.create_index("findings_run_id_ix", "findings", ["run_id"])
    op.create_table(
        "leases",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("holder", sa.Text, nullable=False),
        sa.Column("expires_at", INSTANT, nullable=False),
    )
    op.create_table(
        "personal_receipts",
        sa.Column("id", ID, primary_key=True),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("created_at", INSTANT, nullable=False),
    )
    op.create_table(
        "personal_data",
        sa.Column("id", ID, sa.ForeignKey("personal_receipts.id"), primary_key=True, autoincrement=False),
        sa.Column("event_id", sa.Text, nullable=False),
        sa.Column("event_time", INSTANT, nullable=False),
        sa.Column("salt", sa.LargeBinary, nullable=False),
        sa.Column("payload", sa.LargeBinary, nullable=False),
    )
    op.create_index("personal_data_event_id_ix", "personal_data", ["event_id"])
    op.create_index("personal_data_event_time_ix", "personal_data", ["event_time"])
    op.create_table(
        "removals",
        sa.Column("id", ID, primary_key=True),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("pseudonym", sa.Text),
        sa.Column("receipt_ids", sa.Text, nullable=False),
        sa.Column("who", sa.Text, nullable=False),
        sa.Column("created_at", INSTANT, nullable=False),
    )
    keys = op.create_table("pseudonym_key", sa.Column("secret", sa.Text, primary_key=True))
    op.bulk_insert(keys, [{"secret": secrets.token_hex(32)}])
    op.execute("""
        CREATE VIEW current_findings AS
        SELECT findings.* FROM findings JOIN runs ON runs.id = findings.run_id
        WHERE NOT EXISTS (
            SELECT 1 FROM runs AS later
            WHERE later.model = runs.model AND later.stage = runs.stage AND later.revision > runs.revision
              AND later.window_start = runs.window_start AND later.window_end = runs.window_end
        )
    """)
