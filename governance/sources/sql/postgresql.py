"""PostgreSQL through ADBC, which decodes a binary COPY into Arrow arrays without holding the GIL."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from governance.sources.sql.database import Column, Database, Selection

# By the type's object identifier, which is the same on every server.
_TIMES: dict[object, pa.DataType] = {1082: pa.date32(), 1114: pa.timestamp("us"), 1184: pa.timestamp("us", "UTC")}
_PLAIN = {16, 20, 21, 23, 25, 700, 701, 1043}  # boolean, the integers, text, the floats, varchar
_NUMERIC = 1700
# Classes of SQLSTATE: unsupported, bad data, a write when read-only, no such schema, bad syntax or name.
_MISTAKES = ("0A", "21", "22", "25006", "3F", "42")
_BATCH_BYTES = 8 << 20


class PostgreSQL(Database):
    read_only = ("SET TRANSACTION READ ONLY",)

    def time_type(self, column: Column) -> pa.DataType | None:
        return _TIMES.get(column.type_code)

    def is_mistake(self, error: Any) -> bool:
        return super().is_mistake(error) or (getattr(error, "sqlstate", None) or "").startswith(_MISTAKES)

    def batches(self, selection: Selection) -> Iterator[pa.RecordBatch]:
        from adbc_driver_postgresql import dbapi

        try:
            connection = dbapi.connect(self._conninfo())
        except dbapi.Error:
            # SQLAlchemy's driver may know an option that this one does not. If not, it says what is wrong.
            yield from super().batches(selection)
            return
        try:
            with connection, connection.cursor() as cursor:
                cursor.adbc_statement.set_sql_query(self.read_only[0])
                cursor.adbc_statement.execute_update()
                cursor.adbc_statement.set_options(**{"adbc.postgresql.batch_size_hint_bytes": str(_BATCH_BYTES)})
                cursor.execute(self.render(selection.select(*map(_cell, selection.columns))))
                for batch in cursor.fetch_record_batch():
                    yield batch.rename_columns(selection.names)
        except (dbapi.Error, OSError, pa.ArrowException) as error:
            raise self.failure(error, mistake=self.is_mistake(error)) from None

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
