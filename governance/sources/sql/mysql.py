"""MySQL and MariaDB. The server packs each row into two cells: its numbers as bytes, and the rest as a line of CSV.

PyMySQL spends its time on each cell that it decodes, and the server on each float that it writes as text.
"""

import math
import struct
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import sqlalchemy as sa
from pyarrow import csv

from governance.sources.sql.database import Column, Database, Selection, text_or_bytes
from governance.sources.sql.period import Native

# By the protocol's type code. A TIMESTAMP is an instant, shown in the connection's zone; a DATETIME has no zone.
_TIMESTAMP, _BIT, _DECIMAL = 7, 16, 246
_TIMES: dict[object, Native] = {_TIMESTAMP: Native.UTC_CLOCK, 10: Native.DATE, 12: Native.CLOCK}
_NAN = struct.pack("<d", math.nan)  # stands for NULL, as MySQL has no NaN of its own
_NUMBERS = {0, 1, 2, 3, 4, 5, 8, 9, 13, _BIT, _DECIMAL}
# No such database, no right to it, a bad or repeated name, no such function, a write when read-only.
_MISTAKES = {1044, 1046, 1049, 1052, 1054, 1060, 1142, 1143, 1305, 1356, 1792}


class MySQL(Database):
    # The server hangs up on a reader that pauses for longer than net_write_timeout, a minute by default.
    read_only = ("SET NAMES utf8mb4, time_zone = '+00:00', net_write_timeout = 3600", "START TRANSACTION READ ONLY")

    def __init__(self, url: str) -> None:
        super().__init__(url)
        sa.event.listen(self.engine, "invalidate", _forget_stream)

    def declared_form(self, column: Column) -> Native | None:
        return _TIMES.get(column.type_code)

    def is_mistake(self, error: Any) -> bool:
        return super().is_mistake(error) or not _MISTAKES.isdisjoint(error.args[:1])

    def batches(self, selection: Selection) -> Iterator[pa.RecordBatch]:
        numbers = [column for column in selection.columns if column.type_code in _NUMBERS and not column.is_name]
        others = [column for column in selection.columns if column not in numbers]
        packed = sa.func.concat("", *map(_float, numbers))
        line = (
            sa.func.concat_ws(",", *(sa.func.ifnull(_field(column), "") for column in others)) if others else sa.null()
        )
        for rows in self.chunks(selection.select(_bytes(packed), _bytes(line)), selection.batch_rows // 2):
            floats, lines = zip(*rows, strict=True)
            yield pa.record_batch(_unpack(floats, numbers) | _parse(lines, others)).select(selection.names)


def _forget_stream(connection: Any, *_: object) -> None:
    """PyMySQL would try to finish a stream whose connection is lost, and print a traceback about it."""
    if result := getattr(connection, "_result", None):
        result.unbuffered_active = False


def _float(column: Column) -> sa.ColumnElement[bytes]:
    """Return a number's eight bytes. SQL has no such cast, but a point's binary form holds them after a header."""
    point = sa.func.st_asbinary(sa.func.point(column.sql + 0, 0))
    return sa.func.ifnull(sa.func.substring(point, 6, 8), sa.literal_column(f"X'{_NAN.hex()}'"))


def _field(column: Column) -> sa.ColumnElement[Any]:
    cell = column.sql
    if column.type_code == _DECIMAL:  # 1.500 is the level 1.5
        trimmed = sa.func.trim(sa.literal_column("TRAILING '0'").op("FROM")(cell))
        return sa.case((cell == sa.func.floor(cell), sa.func.concat(sa.func.floor(cell))), else_=trimmed)
    if column.type_code in _NUMBERS:
        return sa.func.concat(cell + 0 if column.type_code == _BIT else cell)
    encoded = sa.case(
        (sa.func.charset(cell) == "binary", _bytes(sa.func.concat(cell))), else_=_bytes(sa.cast(cell, sa.CHAR))
    )
    return sa.func.concat('"', sa.func.replace(encoded, '"', '""'), 'Z"' if column.type_code == _TIMESTAMP else '"')


def _bytes(cell: sa.ColumnElement[Any]) -> sa.ColumnElement[bytes]:
    return sa.cast(cell, sa.BINARY)


def _unpack(rows: Sequence[bytes], columns: Sequence[Column]) -> dict[str, pa.Array]:
    values = np.frombuffer(b"".join(rows), "<f8").reshape(len(rows), len(columns)).T.copy()
    return {column.name: pa.array(cells, mask=np.isnan(cells)) for column, cells in zip(columns, values, strict=True)}


def _parse(lines: Sequence[bytes], columns: Sequence[Column]) -> dict[str, pa.Array]:
    if not columns:
        return {}
    text = b"\n".join([*lines, b""])
    types = {column.name: pa.string() for column in columns}
    table = csv.read_csv(
        pa.py_buffer(text),
        csv.ReadOptions(column_names=list(types), block_size=len(text), use_threads=False),
        csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True, check_utf8=False),
    )
    return {name: text_or_bytes(table[name].combine_chunks()) for name in types}
