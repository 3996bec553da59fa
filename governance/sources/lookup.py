"""The events that have certain ids."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from governance.errors import InputError
from governance.events import Kind, Layout
from governance.sources import coerce
from governance.sources.reading import read
from governance.sources.source import Source
from governance.windows import Window


def find(source: Source, layout: Layout, ids: Collection[str], period: Window | None = None) -> list[pa.RecordBatch]:
    """Return every row of these ids. A database is asked for them; what it spells otherwise is found by reading."""
    (column,) = (name for name, kind in layout.kinds.items() if kind is Kind.ID)
    found: list[pa.RecordBatch] = []
    if source.spec.url:
        from governance.sources.sql.lookup import askers

        with suppress(InputError):  # an id that is not of the column's type
            found = [batch for each, some in askers(source.spec, ids) for batch in _among(each, layout, some, period)]
    rest = set(ids).difference(*(batch[column].to_pylist() for batch in found))
    return [*found, *(_among(source, layout, rest, period) if rest else ())]


def _among(source: Source, layout: Layout, ids: Collection[str], period: Window | None) -> Iterator[pa.RecordBatch]:
    return read(_Sieve(source, ids), layout, period)


class _Sieve:
    """A source less the rows of other ids, so that their cells are never typed."""

    def __init__(self, source: Source, ids: Collection[str]) -> None:
        self._source, self._ids = source, pa.array(list(ids), pa.string())

    def __getattr__(self, name: str) -> Any:
        return getattr(self._source, name)

    def batches(self, layout: Layout, period: Window | None) -> Iterator[pa.RecordBatch]:
        column = next((name for name, kind in layout.kinds.items() if kind is Kind.ID), None)
        for batch in self._source.batches(layout, period):
            yield batch.filter(pc.is_in(coerce.ids(batch[column]), self._ids)) if column else batch
