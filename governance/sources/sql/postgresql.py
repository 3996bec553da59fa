"""PostgreSQL through ADBC, which decodes a binary COPY."""

import re
import weakref
from collections.abc import Iterator
from contextlib import closing
from functools import cached_property
from typing import Any

import adbc_driver_postgresql  # type: ignore[import-untyped]
import pyarrow as pa
import sqlalchemy as sa
from adbc_driver_manager import AdbcConnection, AdbcDatabase

from governance.sources.sql import adbc
from governance.sources.sql.database import Column, Database, Selection
from governance.sources.sql.period import Native

# By the type's object identifier, which is the same on every server.
_TIMES: dict[object, Native] = {1082: Native.DATE, 1114: Native.CLOCK, 1184: Native.INSTANT}
_PLAIN = {16, 17, 20, 21, 23, 25, 700, 701, 1043}  # boolean, bytea, the integers, text, the floats, varchar
_NUMERIC = 1700
# Classes of SQLSTATE: unsupported, bad data, a write when read-only, no such schema, bad syntax or name.
_MISTAKES = ("0A", "21", "22", "25006", "3F", "42")
# A failure to connect, or one in the middle of a stream, comes without its SQLSTATE.
_MISTAKEN = re.compile(r"invalid (input|connection option|\w+ value)|does not exist|read-only|by zero|out of range")
_OPTIONS = {"adbc.postgresql.batch_size_hint_bytes": str(8 << 20)}


class PostgreSQL(Database):
    read_only = ("SET TRANSACTION READ ONLY",)

    def declared_form(self, column: Column) -> Native | None:
        return _TIMES.get(column.type_code)

    def cell(self, column: Column) -> sa.ColumnElement[Any]:
        if column.type_code in _PLAIN:
            return column.sql
        if column.type_code in _TIMES:
            return sa.case((sa.func.isfinite(column.sql), column.sql))  # Arrow has no 'infinity'
        if column.type_code == _NUMERIC:
            return (
                sa.cast(sa.func.trim_scale(column.sql), sa.Text) if column.is_name else sa.cast(column.sql, sa.Double)
            )
        return sa.cast(column.sql, sa.Text)

    def is_mistake(self, error: Any) -> bool:
        if state := getattr(error, "sqlstate", None):
            return bool(state.startswith(_MISTAKES))
        return bool(_MISTAKEN.search(str(error)))

    def batches(self, selection: Selection) -> Iterator[pa.RecordBatch]:
        try:
            connection = AdbcConnection(self._adbc)
        except adbc.ERRORS:
            # SQLAlchemy's driver may know an option that ADBC does not. If not, it will say what is wrong.
            yield from super().batches(selection)
            return
        sql = self.render(selection.select(*map(self.cell, selection.columns)))
        try:
            with connection:
                adbc.execute(connection, "BEGIN READ ONLY")
                with closing(adbc.in_turn([adbc.stream(connection, sql, _OPTIONS)])) as batches:
                    yield from (batch.rename_columns(selection.names) for batch in batches)
        except adbc.ERRORS as error:
            raise self.failure(error, mistake=self.is_mistake(error)) from None

    @cached_property
    def _adbc(self) -> AdbcDatabase:
        """The server's catalogue of types, which takes longer to load than a small window does."""
        database: AdbcDatabase = adbc_driver_postgresql.connect(self._conninfo())
        weakref.finalize(self, database.close)
        return database

    def _conninfo(self) -> str:
        _, options = self.engine.dialect.create_connect_args(self.engine.url)
        escapes = str.maketrans({"\\": "\\\\", "'": "\\'"})
        given = {key: str(value) for key, value in options.items() if isinstance(value, str | int)}
        return " ".join(f"{key}='{value.translate(escapes)}'" for key, value in given.items())
