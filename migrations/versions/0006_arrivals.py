import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "arrivals",
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("arrivals", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("model", name="arrivals_pk"),
    )
