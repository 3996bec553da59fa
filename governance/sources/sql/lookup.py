"""Asking a database for ids, so that it can use an index on them."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

import sqlalchemy as sa

from governance.config import SourceSpec
from governance.events import Kind, Layout
from governance.sources.sql.database import Selection
from governance.sources.sql.source import SqlSource
from governance.windows import Window

_PLAIN = re.compile(r"[\w.-]+", re.ASCII)  # ids are written into the statement, so no other goes there
_MOST_LISTED = 1_000  # Oracle's limit
_MOST_ASKED = 5_000  # without an index each statement reads the whole table, as one pass would


def askers(spec: SourceSpec, ids: Collection[str]) -> Iterator[tuple[SqlSource, list[str]]]:
    """Yield sources that each hold the rows of some of the ids."""
    plain = sorted(filter(_PLAIN.fullmatch, ids)) if len(ids) <= _MOST_ASKED else []
    for start in range(0, len(plain), _MOST_LISTED):
        some = plain[start : start + _MOST_LISTED]
        yield _Asker(spec, some), some


class _Asker(SqlSource):
    def __init__(self, spec: SourceSpec, ids: list[str]) -> None:
        super().__init__(spec)
        # As bare literals they take the type of the column.
        self._ids: list[sa.ColumnClause[str]] = [sa.literal_column(f"'{each}'") for each in ids]

    def _selection(self, layout: Layout, period: Window | None) -> Selection:
        selection = super()._selection(layout, period)
        named = [column.sql.in_(self._ids) for column in selection.columns if column.kind is Kind.ID]
        return replace(selection, where=[*selection.where, *named])
