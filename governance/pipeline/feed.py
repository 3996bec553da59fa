"""A model's source, read window by window."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from governance import sources
from governance.config import Model
from governance.errors import InputError, suggest
from governance.events import Kind, Layout
from governance.summaries.scan import Cohort, GridsOf, scan
from governance.windows import Window

_ROWS_PER_READ = 500_000
_COLUMNS_PER_READ = 3_000  # windows times columns: each such pair has a histogram in memory until the read ends


@dataclass(frozen=True)
class Feed:
    source: sources.Source
    model: Model

    def batches(self, period: Window | None = None, *, features: bool = True) -> Iterator[pa.RecordBatch]:
        return sources.read(self.source, self.model.layout(features=features), period)

    def statement(self, period: Window | None) -> str:
        return sources.statement(self.source, self.model.layout(), period)

    @cached_property
    def absent(self) -> list[str]:
        """The model's columns that the source lacks."""
        return sources.absent(self.source, self.model.layout())

    @cached_property
    def unplaceable(self) -> int:
        return sources.unplaceable(self.source, self.model.layout(features=False))

    def require(self, *names: str | None) -> None:
        for name in names:
            if name in self.absent and name is not None and self.source.columns():  # an empty file lacks nothing
                raise InputError(f"{self.source.name} has no column {name!r}. {suggest(name, self.source.columns())}")

    def earliest(self) -> datetime | None:
        time = self.model.columns.time or ""
        batches = sources.read(self.source, Layout({time: Kind.TIME}, time, self.model.timezone))
        firsts = (pc.min(batch[time].cast(pa.timestamp("us"))).as_py() for batch in batches)
        return min((first.replace(tzinfo=UTC) for first in firsts if first), default=None)

    def whole(self, grids: GridsOf, period: Window | None = None) -> Cohort:
        return scan(lambda: self.batches(period), self.model, [], grids)[0]

    def cohorts(self, windows: Sequence[Window], grids: GridsOf | None) -> Iterator[tuple[Window, Cohort]]:
        """Yield each window's events, in order. Without `grids`, only the narrow columns are read.

        Small neighbouring windows share a read, since a query or a pass over a file costs more than they do.
        """
        most = max(_COLUMNS_PER_READ // (len(self.model.layout(features=grids is not None).kinds) + 20), 1)
        size, done = 1, 0
        while done < len(windows):
            together = _adjacent(windows[done : done + size])
            cohorts = self._read(together, grids)
            largest = max(cohort.rows for cohort in cohorts)
            yield from ((window, cohorts.pop(0)) for window in together)
            done += len(together)
            size = max(min(_ROWS_PER_READ // (largest + 1), 4 * size, most), 1)

    def _read(self, windows: Sequence[Window], grids: GridsOf | None) -> list[Cohort]:
        period = Window(windows[0].start, windows[-1].end)
        edges = [window.start for window in windows[1:]]
        return scan(lambda: self.batches(period, features=grids is not None), self.model, edges, grids)


def _adjacent(windows: Sequence[Window]) -> Sequence[Window]:
    gaps = (i for i in range(1, len(windows)) if windows[i].start != windows[i - 1].end)
    return windows[: next(gaps, len(windows))]
