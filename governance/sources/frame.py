"""Events that are already in memory."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

import pyarrow as pa

from governance.config import SourceSpec
from governance.errors import InputError
from governance.events import Layout
from governance.sources.cells import from_objects
from governance.sources.header import check_names
from governance.sources.reading import count_unplaceable
from governance.sources.source import Source
from governance.windows import Window


def from_frame(frame: Any, name: str = "the data frame") -> Source:
    """Wrap a pandas data frame, or anything else that `pyarrow.table` takes."""
    pandas = sys.modules.get("pandas")  # whoever holds a data frame has imported it
    try:
        table = _from_pandas(frame) if pandas and isinstance(frame, pandas.DataFrame) else pa.table(frame)
    except (TypeError, ValueError) as error:
        raise InputError(f"Cannot read {name} as a table ({error}). Pass a pandas data frame.") from None
    check_names(table.column_names, name)
    return FrameSource(table, name)


class FrameSource:
    def __init__(self, table: pa.Table, name: str) -> None:
        self.name = name
        self.spec = SourceSpec.model_construct()
        self._table = table

    def columns(self) -> list[str]:
        return list(self._table.column_names)

    def peek(self, rows: int) -> pa.Table:
        return self._table.slice(0, rows)

    def batches(self, layout: Layout, period: Window | None) -> Iterator[pa.RecordBatch]:
        yield from self._table.select(list(layout.kinds)).to_batches()

    def unplaceable(self, layout: Layout, since: datetime | None = None) -> int:
        return count_unplaceable(self, layout)

    def statement(self, layout: Layout, period: Window | None) -> str:
        return self.name


def _from_pandas(frame: Any) -> pa.Table:
    # An index with a name is data, usually the id or the time.
    indexes = [(name, frame.index.get_level_values(name)) for name in frame.index.names if name and name not in frame]
    columns = [*indexes, *frame.items()]
    return pa.table([_array(values) for _, values in columns], names=[str(name) for name, _ in columns])


def _array(values: Any) -> pa.Array | pa.ChunkedArray:
    if str(values.dtype).startswith("period"):
        return pa.array(values.array.to_timestamp())
    if values.dtype != object and not str(values.dtype).startswith(("interval", "Sparse")):
        with suppress(pa.ArrowException):
            # NaN already means missing, so floats are shared as they are instead of gaining a mask.
            return pa.array(values, from_pandas=values.dtype != "float64")
    return from_objects(values.astype(object).where(values.notna(), None).tolist())
