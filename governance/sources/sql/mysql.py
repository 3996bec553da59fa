"""MySQL and MariaDB. The server joins each row into a line of CSV, which Arrow parses.

PyMySQL spends its time on each cell that it decodes, so one cell a row is many times quicker.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import sqlalchemy as sa
from pyarrow import csv

from governance.sources.sql.database import Column, Database, Selection
from governance.sources.sql.period import Native

# By the protocol's type code. A TIMESTAMP is an instant, shown in the connection's zone; a DATETIME has no zone.
_TIMESTAMP, _BIT = 7, 16
_TIMES: dict[object, Native] = {_TIMESTAMP: Native.UTC_CLOCK, 10: Native.DATE, 12: Native.CLOCK}
_NUMBERS = {0, 1, 2, 3, 4, 5, 8, 9, 13, 246, _BIT}
# No such database, no right to it, a bad or repeated name, no such function, a write when read-only.
_MISTAKES = {1044, 1046, 1049, 1052, 1054, 1060, 1142, 1143, 1305, 1356, 1792}


class MySQL(Database):
    # The server hangs up on a reader that pauses for longer than net_write_timeout, a minute by default.
    read_only = ("SET time_zone = '+00:00', net_write_timeout = 3600", "START TRANSACTION READ ONLY")

    def declared_form(self, column: Column) -> Native | None:
        return _TIMES.get(column.type_code)

    def is_mistake(self, error: Any) -> bool:
        return super().is_mistake(error) or not _MISTAKES.isdisjoint(error.args[:1])

    def batches(self, selection: Selection) -> Iterator[pa.RecordBatch]:
        line = sa.func.concat_ws(",", *map(_field, selection.columns))
        for rows in self.chunks(selection.select(line), selection.batch_rows):
            yield from _parse([row[0] for row in rows], selection.columns).to_batches()


def _is_float(column: Column) -> bool:
    return column.type_code in _NUMBERS and not column.is_name


def _field(column: Column) -> sa.ColumnElement[Any]:
    if column.type_code in _NUMBERS:
        return sa.func.ifnull(sa.func.concat(column.sql + 0 if column.type_code == _BIT else column.sql), "")
    text = sa.func.replace(sa.cast(column.sql, sa.CHAR), '"', '""')
    return sa.func.ifnull(sa.func.concat('"', text, 'Z"' if column.type_code == _TIMESTAMP else '"'), "")


def _parse(lines: Sequence[str], columns: Sequence[Column]) -> pa.Table:
    text = "\n".join([*lines, ""]).encode()
    types = {column.name: pa.float64() if _is_float(column) else pa.string() for column in columns}
    return csv.read_csv(
        pa.py_buffer(text),
        csv.ReadOptions(column_names=list(types), block_size=len(text), use_threads=False),
        csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        csv.ConvertOptions(
            column_types=types, null_values=[""], strings_can_be_null=True, quoted_strings_can_be_null=False
        ),
    )
