"""CSV and its kin. Every cell is read as text, so that 007 and NA reach `coerce` as they were written."""

import codecs
import csv
import io
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from governance.errors import InputError
from governance.sources.files.packing import unpacked
from governance.sources.header import find_header, is_total, is_units

_SEPARATORS = "\t;|,"  # in a tie the comma loses, since it may be a decimal mark
_BLOCK_BYTES = 1 << 21  # also the longest row; Arrow reads dozens of blocks ahead
_BATCH_BYTES = 1 << 25
_SAMPLE_ROWS = 200


class Delimited:
    def __init__(self, path: Path) -> None:
        self._path = path
        with unpacked(path) as stream:
            sample = codecs.getincrementaldecoder("utf-8-sig")().decode(stream.read(_BLOCK_BYTES))
        if "\0" in sample[:4]:  # UTF-16 without a byte-order mark decodes, to nonsense
            raise UnicodeError
        parses = {separator: _rows(sample, separator) for separator in _SEPARATORS}
        self._separator = max(parses, key=lambda separator: _regularity(list(parses[separator].values())))
        lines, rows = list(parses[self._separator]), list(parses[self._separator].values())
        header = find_header(rows, str(path))
        self.names = [] if header is None else _names(rows[header], rows[header + 1 :])
        if header is not None and header + 1 < len(rows) and is_units(rows[header + 1]):
            header += 1
        self._lines_above = None if header is None or header == len(rows) - 1 else lines[header]

    def batches(self, columns: list[str]) -> Iterator[pa.RecordBatch]:
        gathered: list[pa.RecordBatch] = []
        size = 0
        for block in filter(len, map(_without_blank_rows, self._blocks())):
            self._check_quotes(block)
            if size >= _BATCH_BYTES:
                yield pa.concat_batches(each.select(columns) for each in gathered)
                gathered, size = [], 0
            gathered.append(block)
            size += block.get_total_buffer_size()
        if gathered:
            if is_total([cells[-1].as_py() for cells in gathered[-1].columns]):
                gathered[-1] = gathered[-1][:-1]
            yield pa.concat_batches(each.select(columns) for each in gathered)

    def _blocks(self) -> Iterator[pa.RecordBatch]:
        if self._lines_above is None:
            return
        ragged = []

        def skip_if_blank(row: pa.csv.InvalidRow) -> str:
            if not row.text.strip(f' \t"\x1a{self._separator}'):
                return "skip"
            ragged.append(row)
            return "error"

        reading = pa.csv.ReadOptions(
            use_threads=False, block_size=_BLOCK_BYTES, skip_rows=self._lines_above, column_names=self.names
        )
        parsing = pa.csv.ParseOptions(
            delimiter=self._separator, newlines_in_values=True, invalid_row_handler=skip_if_blank
        )
        as_text = pa.csv.ConvertOptions(column_types=dict.fromkeys(self.names, pa.string()))
        try:
            yield from pa.csv.open_csv(unpacked(self._path), reading, parsing, as_text)
        except pa.ArrowInvalid as error:
            if "straddl" in str(error):
                raise InputError(
                    f"{self._path} has a row of over {_BLOCK_BYTES >> 20} MB, which is the limit, or a quote that is "
                    "never closed. Close the quote, or leave out the long column."
                ) from None
            if not ragged:
                raise
            raise InputError(
                f"{self._path}: row {ragged[0].number} has {ragged[0].actual_columns} cells, but the header has "
                f"{len(self.names)}. Complete or remove the row, and quote any cell that holds {self._separator!r}."
            ) from None

    def _check_quotes(self, block: pa.RecordBatch) -> None:
        """A quote left open in the last column swallows the rows below it without making any row ragged."""
        last = block.column(block.num_columns - 1)
        spanning = last.filter(pc.match_substring(last, "\n"))
        for cell in spanning.to_pylist():
            below = cell.splitlines()[1:]
            if len(self.names) > 2 and {line.count(self._separator) for line in below} == {len(self.names) - 1}:
                raise InputError(f"{self._path}: a quote in column {self.names[-1]!r} is never closed. Close it.")


def _without_blank_rows(batch: pa.RecordBatch) -> pa.RecordBatch:
    blank = np.ones(batch.num_rows, bool)
    for cells in batch.columns:
        blank &= np.asarray(pc.equal(pc.utf8_trim_whitespace(cells), ""))
        if not blank.any():
            return batch
    return batch.filter(~blank)


def _rows(sample: str, separator: str) -> dict[int, list[str]]:
    """Return the first rows by the number of the line on which each ends."""
    reader = csv.reader(io.StringIO(sample, newline=""), delimiter=separator)
    rows = {}
    with suppress(csv.Error):  # under the wrong separator, a wide row is one oversized cell
        for row in islice(reader, _SAMPLE_ROWS):
            rows[reader.line_num] = row
    return rows


def _regularity(rows: list[list[str]]) -> int:
    """Count the rows that split into the commonest number of cells."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def _names(header: list[str], rows: list[list[str]]) -> list[str]:
    """Return one name for each cell of a row, allowing for a separator that ends only some lines."""
    names = [name.strip() for name in header]
    widths = Counter(len(row) for row in rows if any(map(str.strip, row)))
    width = max(widths, key=widths.__getitem__, default=len(names))
    if any(names[width:]) or any(cell.strip() for row in rows for cell in row[len(names) :]):
        return names
    return (names + [""] * width)[:width]
