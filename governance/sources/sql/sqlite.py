"""SQLite through ADBC, which fills Arrow arrays without holding the GIL.

Any SQLite cell may hold any type, but ADBC gives each column the type it sees first. So every statement opens with a
row of specimens that fixes the types. Should a column of numbers turn out to hold text, the rest of the rows are read
again with each cell's number and text kept apart.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import adbc_driver_manager as adbc
import adbc_driver_sqlite
import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa

from governance import databases
from governance.errors import InputError
from governance.events import Kind
from governance.sources.sql.database import Column, Database, Selection

type_of = sa.func.typeof


class MixedTypesError(Exception):
    """A column of numbers holds something else."""


class SQLite(Database):
    def __init__(self, url: str) -> None:
        path = Path(databases.parse(url).database or "")
        if not path.is_file():
            raise InputError(f"There is no SQLite database at {path.absolute()}. Correct the path in the URL.")
        uri = self._uri = f"{path.absolute().as_uri()}?mode=ro"
        super().__init__(url, creator=lambda: sqlite3.connect(uri, uri=True, check_same_thread=False))

    def is_mistake(self, error: Any) -> bool:
        return getattr(error, "sqlite_errorname", "") in ("", "SQLITE_ERROR", "SQLITE_NOTADB", "SQLITE_READONLY")

    def batches(self, selection: Selection) -> Iterator[pa.RecordBatch]:
        try:
            with adbc_driver_sqlite.connect(self._uri) as database, adbc.AdbcConnection(database) as connection:
                # One transaction, so that a second reading meets the same rows in the same order.
                _execute(connection, "PRAGMA busy_timeout = 5000")
                _execute(connection, "BEGIN")
                yield from self._read(connection, selection)
        except (adbc.Error, OSError, pa.ArrowException) as error:
            raise self.failure(error, mistake="no such" in str(error)) from None

    def _read(self, connection: adbc.AdbcConnection, selection: Selection) -> Iterator[pa.RecordBatch]:
        done = 0
        try:
            cells = [_text(column) if _is_text(column) else column.sql for column in selection.columns]
            for batch in self._stream(connection, selection, cells, 0):
                yield batch.rename_columns(selection.names)
                done += batch.num_rows
        except MixedTypesError:
            cells = [cell for column in selection.columns for cell in _number_and_text(column)]
            for batch in self._stream(connection, selection, cells, done):
                pairs = zip(batch.columns[::2], batch.columns[1::2], strict=True)
                yield pa.record_batch([_merge(*pair) for pair in pairs], selection.names)

    def _stream(
        self, connection: adbc.AdbcConnection, selection: Selection, cells: Sequence[sa.ColumnElement[Any]], skip: int
    ) -> Iterator[pa.RecordBatch]:
        specimens = ["" if isinstance(cell.type, sa.Text) else 0.5 for cell in cells]
        rows = selection.select(*cells)
        if skip:
            rows = sa.select(sa.text("*")).select_from(rows.offset(skip).subquery())
        with adbc.AdbcStatement(connection) as statement:
            statement.set_options(**{"adbc.sqlite.query.batch_rows": str(selection.batch_rows)})
            statement.set_sql_query(f"SELECT {', '.join(map(repr, specimens))} UNION ALL {self.render(rows)}")
            try:
                with pa.RecordBatchReader.from_stream(statement.execute_query()[0]) as reader:
                    if reader.schema.types != pa.record_batch([[s] for s in specimens], [""] * len(cells)).schema.types:
                        raise MixedTypesError
                    yield reader.read_next_batch().slice(1)
                    yield from reader
            except OSError as error:
                if "Type mismatch" in str(error):
                    raise MixedTypesError from None
                raise


def _execute(connection: adbc.AdbcConnection, sql: str) -> None:
    with adbc.AdbcStatement(connection) as statement:
        statement.set_sql_query(sql)
        statement.execute_update()


def _is_text(column: Column) -> bool:
    return column.is_name or column.kind is Kind.TIME


def _text(column: Column) -> sa.ColumnElement[str]:
    return sa.cast(column.sql, sa.Text).label(None)


def _number_and_text(column: Column) -> tuple[sa.ColumnElement[Any], sa.ColumnElement[Any]]:
    is_number = sa.false() if _is_text(column) else type_of(column.sql).in_(["real", "integer"])
    return sa.case((is_number, column.sql)), sa.case((~is_number, sa.cast(column.sql, sa.Text)))


def _merge(numbers: pa.Array, text: pa.Array) -> pa.Array:
    # Arrow writes the shortest text that reads back as the same float, which SQLite does not.
    return numbers if text.null_count == len(text) else pc.coalesce(text, numbers.cast(pa.string()))
