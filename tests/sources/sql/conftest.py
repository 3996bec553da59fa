from datetime import UTC

import pyarrow as pa
import pytest
import sqlalchemy as sa

from governance import databases, sources
from governance.config import SourceSpec
from governance.events import Kind, Layout
from governance.sources.sql import SqlSource, database


class Warehouse:
    """A real database, to fill and then to read as the product does."""

    def __init__(self, dialect, url):
        self.dialect = dialect
        self.url = url
        self.engine = databases.engine(url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)

    def run(self, *statements):
        with self.engine.connect().execution_options(no_parameters=True) as connection:
            if self.dialect == "mariadb":
                connection.exec_driver_sql("SET sql_mode = 'ANSI_QUOTES', time_zone = '+00:00'")
            results = [connection.exec_driver_sql(statement) for statement in statements]
            return results[-1].all() if results[-1].returns_rows else None

    def fill(self, columns, rows):
        """Make the table `events`, whose first column `id` counts the rows from 0."""
        values = ", ".join(f"({', '.join(map(_literal, (i, *row)))})" for i, row in enumerate(rows))
        self.run(f"CREATE TABLE events (id INTEGER, {columns})", f"INSERT INTO events VALUES {values}")

    def source(self, **keys):
        return SqlSource(SourceSpec(**{"url": self.url, "table": None if "query" in keys else "events"} | keys))

    def read(self, source=None, period=None, zone=UTC, **kinds):
        """Return each column's coerced values, in the order of `id`."""
        layout = Layout({"id": Kind.NUMBER} | kinds, "at" if "at" in kinds else None, zone)
        batches = list(sources.read(source or self.source(), layout, period))
        return pa.Table.from_batches(batches).sort_by("id").to_pydict() if batches else {"id": []}


def _literal(value):
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return "NULL" if value is None else str(value)


@pytest.fixture
def warehouse(new_database):
    return lambda dialect: Warehouse(dialect, new_database(dialect))


@pytest.fixture(params=["sqlite", "postgresql", "mariadb"])
def db(request, warehouse):
    return warehouse(request.param)


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(database, "_CELLS_PER_BATCH", 1)
