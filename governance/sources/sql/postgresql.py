"""PostgreSQL through ADBC, which decodes a binary COPY."""

import weakref
from collections.abc import Iterator
from contextlib import closing
from functools import cached_property
from typing import Any

import adbc_driver_postgresql
import pyarrow as pa
import sqlalchemy as sa
from adbc_driver_manager import AdbcConnection, AdbcDatabase

from governance.sources.sql import adbc
from governance.sources.sql.database import Column, Database, Selection
from governance.sources.sql.period import Native

# By the type's object identifier, which is the same on every server.
_TIMES: dict[object, Native] = {1082: Native.DATE, 1114: Native.CLOCK, 1184: Native.INSTANT}
_PLAIN = {16, 20, 21, 23, 25, 700, 701, 1043}  # boolean, the integers, text, the floats, varchar
_NUMERIC = 1700
# Classes of SQLSTATE: unsupported, bad data, a write when read-only, no such schema, bad syntax or name.
_MISTAKES = ("0A", "21", "22", "25006", "3F", "42")
_OPTIONS = {"adbc.postgresql.batch_size_hint_bytes": str(8 << 20)}


class PostgreSQL(Database):
    read_only = ("SET TRANSACTION READ ONLY",)

    def declared_form(self, column: Column) -> Native | None:
        return _TIMES.get(column.type_code)

    def is_mistake(self, error: Any) -> bool:
        return super().is_mistake(error) or (getattr(error, "sqlstate", None) or "").startswith(_MISTAKES)

    def batches(self, selection: Selection) -> Iterator[pa.RecordBatch]:
        try:
            connection = AdbcConnection(self._adbc)
        except adbc.ERRORS:
            # SQLAlchemy's driver may know an option that ADBC does not. If not, it will say what is wrong.
            yield from super().batches(selection)
            return
        sql = self.render(selection.select(*map(_cell, selection.columns)))
        try:
            with connection:
                adbc.execute(connection, "BEGIN READ ONLY")
                with closing(adbc.stream(connection, sql, _OPTIONS)) as batches:
                    yield from (batch.rename_columns(selection.names) for batch in batches)
        except adbc.ERRORS as error:
            raise self.failure(error, mistake=self.is_mistake(error)) from None

    @cached_property
    def _adbc(self) -> AdbcDatabase:
        """The server's catalogue of types, which takes longer to load than a small window does."""
        database = adbc_driver_postgresql.connect(self._conninfo())
        weakref.finalize(self, database.close)
        return database

    def _conninfo(self) -> str:
        _, options = self.engine.dialect.create_connect_args(self.engine.url)
        escapes = str.maketrans({"\\": "\\\\", "'": "\\'"})
        given = {key: str(value) for key, value in options.items() if isinstance(value, str | int)}
        return " ".join(f"{key}='{value.translate(escapes)}'" for key, value in given.items())


def _cell(column: Column) -> sa.ColumnElement[Any]:
    if column.type_code in _PLAIN:
        return column.sql
    if column.type_code in _TIMES:
        return sa.case((sa.func.isfinite(column.sql), column.sql))  # Arrow has no 'infinity'
    if column.type_code == _NUMERIC and not column.is_name:
        return sa.cast(column.sql, sa.Double)
    return sa.cast(column.sql, sa.Text)
