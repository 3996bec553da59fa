"""What a reader of events has to offer. Making sense of the cells is left to `coerce`, the same for all."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Protocol, runtime_checkable

import pyarrow as pa

from governance.config import SourceSpec
from governance.events import Layout
from governance.windows import Window


class Source(Protocol):
    name: str  # for messages and reports, so it holds no password
    spec: SourceSpec

    def columns(self) -> list[str]:
        """Return the column names as the source spells them."""

    def peek(self, rows: int) -> pa.Table:
        """Return the first rows with every column, as the source holds them."""

    def batches(self, layout: Layout, period: Window | None) -> Iterator[pa.RecordBatch]:
        """Stream the layout's columns, which the source has and spells that way, in any order of rows.

        Cells come as the source holds them, or already typed where that loses nothing. Every row of the period
        is there, and others may be.
        """

    def unplaceable(self, layout: Layout, since: datetime | None = None) -> int:
        """Count the rows whose time is missing or unreadable. Text that sorts before `since` may be taken on trust."""

    def statement(self, layout: Layout, period: Window | None) -> str:
        """Say what `batches` reads, as SQL or as a file's name, for the audit trail."""


@runtime_checkable
class Countable(Protocol):
    """A source that can count its rows without sending them."""

    def count(self, layout: Layout, period: Window | None) -> Sequence[Sequence[object]]:
        """Count the rows that `batches` would give, by the values of the layout's columns other than the time."""
