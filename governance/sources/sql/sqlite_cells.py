"""SQLite's cells as Arrow columns, with nothing lost.

Any cell may hold any type, but ADBC gives a column the type that it sees first. So every statement opens with a row of
specimens, which fixes the types. Should a column of numbers turn out to hold text, the rows that remain are read with
each cell's number and text kept apart.
"""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa
from adbc_driver_manager import AdbcConnection

from governance.events import Kind
from governance.sources.sql import adbc
from governance.sources.sql.database import Column, Selection, text_or_bytes

_SPECIMENS = {pa.float64(): "0.5", pa.string(): "''"}


class _MixedTypesError(Exception):
    """A column of numbers holds something else."""


def read(
    connection: AdbcConnection, selection: Selection, render: Callable[[sa.Select[Any]], str]
) -> Generator[pa.RecordBatch]:
    """Stream a selection. The connection is in a transaction, so a second reading meets the same rows in order."""
    done = 0
    try:
        cells = [_text(column) if _is_text(column) else column.sql for column in selection.columns]
        types = [pa.string() if _is_text(column) else pa.float64() for column in selection.columns]
        for batch in _typed(connection, render(selection.select(*cells)), types, selection.batch_rows):
            yield pa.record_batch(list(map(text_or_bytes, batch.columns)), selection.names)
            done += batch.num_rows
    except _MixedTypesError:
        cells = [cell for column in selection.columns for cell in _number_and_text(column)]
        types = [pa.float64(), pa.string()] * len(selection.columns)
        rest = f"SELECT * FROM ({render(selection.select(*cells))} LIMIT -1 OFFSET {done})"
        for batch in _typed(connection, rest, types, selection.batch_rows):
            yield pa.record_batch(list(map(_merge, batch.columns[::2], batch.columns[1::2])), selection.names)


def unquote(literal: str) -> object:
    """Return the value that SQLite's quote() wrote."""
    if literal == "NULL":
        return None
    if literal.startswith("'"):
        return literal[1:-1].replace("''", "'")
    if literal.startswith("X"):
        return bytes.fromhex(literal[2:-1])
    return int(literal) if literal.lstrip("-").isdigit() else float(literal)


def _typed(connection: AdbcConnection, sql: str, types: list[pa.DataType], rows: int) -> Iterator[pa.RecordBatch]:
    sql = f"SELECT {', '.join(_SPECIMENS[each] for each in types)} UNION ALL {sql}"
    try:
        with closing(adbc.stream(connection, sql, {"adbc.sqlite.query.batch_rows": str(rows)})) as batches:
            first = next(batches)
            if first.schema.types != types:
                raise _MixedTypesError
            yield first.slice(1)
            yield from batches
    except OSError as error:
        if "Type mismatch" in str(error):
            raise _MixedTypesError from None
        raise


def _is_text(column: Column) -> bool:
    return column.is_name or column.kind is Kind.TIME


def _text(column: Column) -> sa.ColumnElement[Any]:
    return sa.cast(column.sql, sa.Text).label(None)


def _number_and_text(column: Column) -> tuple[sa.ColumnElement[Any], sa.ColumnElement[Any]]:
    if _is_text(column):
        return sa.null().label(None), _text(column)
    storage = sa.func.typeof(column.sql)
    junk = sa.case({"text": column.sql, "blob": sa.func.quote(column.sql)}, value=storage)
    return sa.case((storage.in_(["real", "integer"]), column.sql)), junk


def _merge(numbers: pa.Array, text: pa.Array) -> pa.Array:
    if text.null_count == len(text):
        return numbers
    if numbers.null_count == len(numbers):
        return text_or_bytes(text)
    # Arrow writes text that reads back as the very same float. A fourth decimal shows that 1.234 is not thousands.
    spelt = pc.replace_substring_regex(numbers.cast(pa.string()), r"\.\d{3}$", r"\00")
    return text_or_bytes(pc.coalesce(text, spelt))
