"""Statements on an ADBC connection, which fills Arrow arrays without holding the GIL.

This is ADBC's low-level interface, because its DB-API takes a second to import.
"""

from collections.abc import Generator

import pyarrow as pa
from adbc_driver_manager import AdbcConnection, AdbcStatement, Error

# A failure in the middle of a stream arrives through Arrow, as an OSError or one of its own.
ERRORS = (Error, OSError, pa.ArrowException)


def execute(connection: AdbcConnection, sql: str) -> None:
    with AdbcStatement(connection) as statement:
        statement.set_sql_query(sql)
        statement.execute_update()


def stream(connection: AdbcConnection, sql: str, options: dict[str, str]) -> Generator[pa.RecordBatch]:
    with AdbcStatement(connection) as statement:
        statement.set_options(**options)
        statement.set_sql_query(sql)
        with pa.RecordBatchReader.from_stream(statement.execute_query()[0]) as reader:
            yield from reader


def names(connection: AdbcConnection, sql: str) -> list[str]:
    with AdbcStatement(connection) as statement:
        statement.set_sql_query(sql)
        with pa.RecordBatchReader.from_stream(statement.execute_query()[0]) as reader:
            return list(reader.schema.names)
