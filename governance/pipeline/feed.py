"""A model's source, read window by window."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from governance import sources
from governance.config import Model, Monitored, SourceSpec
from governance.config.labels import LabelsSpec
from governance.errors import GovernanceError
from governance.events import Kind, Layout
from governance.pipeline.joining import Join
from governance.summaries.scan import Cohort, GridsOf, Piles, scan
from governance.windows import Window

_ROWS_PER_READ = 500_000
_COLUMNS_PER_READ = 3_000  # windows times columns: each such pair has a histogram in memory until the read ends


@dataclass(frozen=True)
class Feed:
    source: sources.Source
    model: Model
    share: "Share | None" = None  # has others gather a period's events

    def __reduce__(self) -> tuple[Callable[[SourceSpec, Model], "Feed"], tuple[SourceSpec, Model]]:
        """Another process is sent a description, and opens the source for itself."""
        return opened, (self.source.spec, self.model)

    def batches(self, period: Window | None = None, *, features: bool = True) -> Iterator[pa.RecordBatch]:
        batches = sources.read(self.source, self._layout(features=features), period)
        if self._join:
            batches = map(self._join.labelled, batches)
        return map(self._filled, batches) if self._spec.positives_only else batches

    def statement(self, period: Window | None) -> str:
        own = sources.statement(self.source, self._layout(), period)
        return f"{own}; labels from {self._join.name}" if self._join else own

    @cached_property
    def absent(self) -> list[str]:
        """The model's columns that the source lacks."""
        return sources.absent(self.source, self._layout())

    @property
    def joins_labels(self) -> bool:
        return self._join is not None

    @property
    def labels_failure(self) -> GovernanceError | None:
        """Why the labels' own source could not be read, once that was tried. Batches then come without the label."""
        return self._join.failure if self._join else None

    def repeated_labels(self, cohort: Cohort) -> int:
        return self._join.repeats(cohort) if self._join else 0

    def stamp(self) -> str | None:
        """Return what changes whenever the events or their labels do, if they are in files."""
        stamps = [sources.stamp(self.source.spec), *([sources.stamp(self._join.spec)] if self._join else [])]
        return None if None in stamps else " ".join(map(str, stamps))

    def census(self, window: Window) -> str | None:
        """Return what a window's late rows or labels change, if the database can tell."""
        layout, columns = self._layout(features=False), self.model.columns
        counted = {name: kind for name, kind in layout.kinds.items() if name in (columns.time, columns.label)}
        parts = [sources.census(self.source, replace(layout, kinds=counted), window)]
        parts += [self._join.census] if self._join else []
        return None if None in parts else " ".join(map(str, parts))

    def holds_events(self, period: Window) -> bool:
        return next(sources.read(self.source, self._times, period), None) is not None

    def unplaceable(self, since: datetime | None = None) -> int:
        return sources.unplaceable(self.source, self.model.layout(features=False), since)

    def require(self, *names: str | None) -> None:
        if self._join and self.model.columns.label in names and self._join.table is None and self.labels_failure:
            raise self.labels_failure
        for name in names:
            if name in self.absent and name is not None and self.source.columns():  # an empty file lacks nothing
                raise sources.no_column(self.source, name)

    def earliest(self) -> datetime | None:
        batches = sources.read(self.source, self._times)
        firsts = (pc.min(batch[0].cast(pa.timestamp("us"))).as_py() for batch in batches)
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
            cohorts = read(self, together, grids)
            largest = max(cohort.rows for cohort in cohorts)
            yield from ((window, cohorts.pop(0)) for window in together)
            done += len(together)
            size = max(min(_ROWS_PER_READ // (largest + 1), 4 * size, most), 1)

    @property
    def _times(self) -> Layout:
        time = self.model.columns.time or ""
        return Layout({time: Kind.TIME}, time, self.model.timezone)

    @cached_property
    def _spec(self) -> LabelsSpec:
        return (self.model.labels if isinstance(self.model, Monitored) else None) or LabelsSpec.model_construct()

    @cached_property
    def _join(self) -> Join | None:
        return Join.of(self.model, self.source) if isinstance(self.model, Monitored) else None

    def _layout(self, *, features: bool = True) -> Layout:
        layout, joined = self.model.layout(features=features), self._join and self.model.columns.label
        return replace(layout, kinds={name: kind for name, kind in layout.kinds.items() if name != joined})

    def _filled(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """Where only positives are recorded, an event without a label is a negative so far."""
        name = self.model.columns.label or ""
        if name not in batch.schema.names:
            return batch
        filled = pc.if_else(pc.is_nan(batch[name]), 0.0, batch[name])
        return batch.set_column(batch.schema.get_field_index(name), name, filled)


Share = Callable[[Feed, Window, Sequence[datetime], GridsOf | None], Iterable[Piles]]


def opened(spec: SourceSpec, model: Model) -> Feed:
    return Feed(sources.open_source(spec), model)


def read(feed: Feed, windows: Sequence[Window], grids: GridsOf | None) -> list[Cohort]:
    """Read adjacent windows in one pass. The arguments and the result can all be pickled."""
    period = Window(windows[0].start, windows[-1].end)
    edges = [window.start for window in windows[1:]]
    shares = feed.share(feed, period, edges, grids) if feed.share and not feed.labels_failure else None
    return scan(lambda: feed.batches(period, features=grids is not None), feed.model, edges, grids, shares)


def _adjacent(windows: Sequence[Window]) -> Sequence[Window]:
    gaps = (i for i in range(1, len(windows)) if windows[i].start != windows[i - 1].end)
    return windows[: next(gaps, len(windows))]
