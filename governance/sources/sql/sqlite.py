"""SQLite through ADBC, and through nothing else.

ADBC carries its own copy of SQLite. Two copies in one process release each other's file locks, so even the small
questions stay away from Python's sqlite3.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import adbc_driver_sqlite
import pyarrow as pa
import sqlalchemy as sa
from adbc_driver_manager import AdbcConnection

from governance import databases
from governance.errors import InputError
from governance.sources.sql import adbc, sqlite_cells
from governance.sources.sql.database import Column, Database, Selection, no_rows

# Rows are dealt to two readers in runs of 1,024, so that both get half of any period and few pages are read twice.
_HALVES = [sa.literal_column(f"_rowid_ & 1024 = {bit}", sa.Boolean) for bit in (0, 1024)]
_PASSING = ("locked", "busy", "i/o", "malformed", "memory", "disk is full")


class SQLite(Database):
    def __init__(self, url: str) -> None:
        path = Path(databases.parse(url).database or "").absolute()
        if not path.is_file():
            raise InputError(f"There is no SQLite database at {path}. Correct the path in the URL.")
        super().__init__(url)
        # SQLite takes an unknown name in double quotes for a string, so a dropped column would read as a constant.
        self.dialect.identifier_preparer = self.dialect.preparer(self.dialect, initial_quote="`", escape_quote="`")
        self._uri = f"{path.as_uri()}?mode=ro"

    def table_names(self) -> list[str]:
        sql = "SELECT name FROM pragma_table_list WHERE type != 'shadow' AND name NOT GLOB 'sqlite_*' ORDER BY name"
        with self._connect() as connection:
            return _values(connection, sql)

    def columns(self, relation: sa.FromClause) -> list[Column]:
        with self._connect() as connection:
            return [Column(name, None) for name in adbc.names(connection, self.render(no_rows(relation)))]

    def rows(self, statement: sa.Select[Any]) -> list[Sequence[Any]]:
        quoted = sa.select(*map(sa.func.quote, statement.subquery().columns))
        with self._connect() as connection:
            batches = list(adbc.stream(connection, self.render(quoted), {}))
        columns = ([map(sqlite_cells.unquote, cells.to_pylist()) for cells in batch.columns] for batch in batches)
        return [row for cells in columns for row in zip(*cells, strict=True)]

    def batches(self, selection: Selection) -> Iterator[pa.RecordBatch]:
        with self._connect() as first, self._connect() as second:
            if _begin_together(first, second) and self._has_rowid(first, selection.relation):
                halves = [replace(selection, where=[half, *selection.where]) for half in _HALVES]
                yield from adbc.in_turn(
                    [sqlite_cells.read(*pair, self.render) for pair in zip((first, second), halves, strict=True)]
                )
            else:
                yield from sqlite_cells.read(first, selection, self.render)

    def _has_rowid(self, connection: AdbcConnection, relation: sa.FromClause) -> bool:
        if not isinstance(relation, sa.TableClause):
            return False
        return relation.name in _values(
            connection, "SELECT name FROM pragma_table_list WHERE type = 'table' AND NOT wr"
        )

    @contextmanager
    def _connect(self) -> Iterator[AdbcConnection]:
        try:
            with adbc_driver_sqlite.connect(self._uri) as database, AdbcConnection(database) as connection:
                adbc.execute(connection, "PRAGMA busy_timeout = 10000")
                yield connection
        except adbc.ERRORS as error:
            said = databases.describe(error, self.url).lower()
            raise self.failure(error, mistake="no such" in said or not any(word in said for word in _PASSING)) from None


def _values(connection: AdbcConnection, sql: str) -> list[Any]:
    return [value for batch in adbc.stream(connection, sql, {}) for value in batch[0].to_pylist()]


def _begin_together(first: AdbcConnection, second: AdbcConnection) -> bool:
    """Open a transaction on each connection, and say whether they see the same state of the database."""
    before = _values(second, "PRAGMA data_version")
    for connection in (first, second):
        adbc.execute(connection, "BEGIN")
        _values(connection, "PRAGMA schema_version")  # a transaction takes its snapshot at its first read
    return before == _values(second, "PRAGMA data_version")
