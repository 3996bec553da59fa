"""Statements on an ADBC connection, which fills Arrow arrays without holding the GIL.

This is ADBC's low-level interface, because its DB-API takes a second to import.
"""

from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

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


def in_turn(streams: Sequence[Generator[pa.RecordBatch]]) -> Generator[pa.RecordBatch]:
    """Read each stream one batch ahead, in a thread of its own. Taking turns makes the order of rows repeatable."""
    with ExitStack() as stack:
        for stream in streams:
            stack.enter_context(closing(stream))
        pool = stack.enter_context(ThreadPoolExecutor(len(streams)))
        waiting = deque((stream, pool.submit(next, stream, None)) for stream in streams)
        while waiting:
            stream, future = waiting.popleft()
            if (batch := future.result()) is not None:
                waiting.append((stream, pool.submit(next, stream, None)))
                yield batch
