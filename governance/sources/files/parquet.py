"""Parquet, read a few columns and rows at a time."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from governance.sources.reading import BATCH_CELLS, BATCH_ROWS


class Parquet:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.names = [name for name in pq.read_schema(path).names if not name.startswith("__index_level_")]

    def batches(self, columns: list[str]) -> Iterator[pa.RecordBatch]:
        rows = min(BATCH_ROWS, BATCH_CELLS // max(len(columns), 1))
        # Without these, Arrow holds a whole row group, which is often the whole file.
        with pq.ParquetFile(self._path, buffer_size=1 << 16, pre_buffer=False) as file:
            yield from file.iter_batches(rows, columns=columns)
