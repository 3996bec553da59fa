"""Tables written for people to open, in a spreadsheet or in a program."""

from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from governance import disk
from governance.errors import InputError

# A spreadsheet runs a cell that starts with one of these, or with its full-width twin, even inside quotes.
_FORMULA = r"^([\t\r\n]|[\s\pZ]*[=+\-@\x{FF1D}\x{FF0B}\x{FF0D}\x{FF20}])"


def write(table: pa.Table, path: Path) -> None:
    """Write CSV, Parquet, JSON or JSON Lines, as the suffix says, whole or not at all."""
    writer = _WRITERS.get(path.suffix.lower())
    if writer is None:
        raise InputError(f"{path} names no format that can be written. End it with one of {', '.join(_WRITERS)}.")
    with disk.replacing(path) as file:
        writer(table, file)


def write_csv(table: pa.Table, file: BinaryIO) -> None:
    from pyarrow import csv

    names = _inert(pa.array(table.column_names, pa.string())).to_pylist()
    csv.write_csv(pa.table([_inert(column) for column in table.columns], names=names), file)


def _inert(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Put an apostrophe before text that would run as a formula. Numbers are left alone."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        return pc.replace_substring_regex(column, _FORMULA, r"'\1", max_replacements=1)
    return column


def _parquet(table: pa.Table, file: BinaryIO) -> None:
    from pyarrow import parquet

    parquet.write_table(table, file)


def as_json(table: pa.Table) -> bytes:
    return msgspec.json.encode(table.to_pylist())


def _json(table: pa.Table, file: BinaryIO) -> None:
    file.write(as_json(table))


def _json_lines(table: pa.Table, file: BinaryIO) -> None:
    """NaN and the infinities become null, as JSON has no words for them."""
    encoder = msgspec.json.Encoder()
    for batch in table.to_batches(max_chunksize=65_536):
        file.write(encoder.encode_lines(batch.to_pylist()))


_WRITERS: dict[str, Callable[[pa.Table, BinaryIO], None]] = {
    ".csv": write_csv,
    ".parquet": _parquet,
    ".json": _json,
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
}
