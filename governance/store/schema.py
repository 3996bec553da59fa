"""What all tables share."""

import importlib
import pkgutil
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa

metadata = sa.MetaData(
    naming_convention={
        "pk": "%(table_name)s_pk",
        "fk": "%(table_name)s_%(column_0_name)s_fk",
        "uq": "%(table_name)s_%(column_0_N_name)s_uq",
        "ix": "%(table_name)s_%(column_0_N_name)s_ix",
    }
)

# Marks a table whose rows are only ever added, each with a rising `id`, and are chained in the ledger.
EVIDENCE = {"evidence": True}
# The same, where all the rows of one run make one record.
EVIDENCE_OF_RUN = {"evidence": True, "record": "run_id"}

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")  # SQLite numbers rows itself only in an INTEGER key


class Instant(sa.TypeDecorator[datetime]):
    """A time in UTC. SQLite would drop an offset without converting, and PostgreSQL answer in the session's zone."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


def evidence_tables() -> list[sa.Table]:
    """Return them all, and not only those whose modules this process has had a use for."""
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        importlib.import_module(f"{__package__}.{module.name}")
    return [table for table in metadata.sorted_tables if table.info.get("evidence")]
