"""A table or a query as a source of events."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property, partial

import pyarrow as pa
import sqlalchemy as sa

from governance import databases
from governance.config import SourceSpec
from governance.errors import InputError, suggest
from governance.events import Kind, Layout
from governance.sources import coerce
from governance.sources.reading import count_unplaceable
from governance.sources.sql.database import Column, Database, Selection
from governance.sources.sql.period import Condition, Epoch, Form, doubtful, forms_among
from governance.sources.sql.relation import relation
from governance.sources.survey import Survey
from governance.windows import Window

_SAMPLE = 20


class SqlSource:
    def __init__(self, spec: SourceSpec) -> None:
        assert spec.url is not None
        self.spec = spec
        self._database = _open(spec.url.get_secret_value())
        self._database.query = spec.query
        self._relation = relation(spec)
        self._forms: dict[str, list[Form]] = {}
        self.name = f"{f'table {spec.table}' if spec.table else 'the query'} in {self._database.name}"

    def columns(self) -> list[str]:
        return list(self._columns)

    def peek(self, rows: int) -> pa.Table:
        selection = Selection(self._relation, list(self._columns.values()))
        first = selection.select(*map(self._database.cell, selection.columns)).limit(rows)
        return pa.table(selection.batch(self._database.rows(first)))

    def batches(self, layout: Layout, period: Window | None) -> Iterator[pa.RecordBatch]:
        return (batch for batch in self._database.batches(self._selection(layout, period)) if batch.num_rows)

    def statement(self, layout: Layout, period: Window | None) -> str:
        selection = replace(self._selection(layout, period), relation=relation(self.spec, as_written=True))
        return self._database.render(selection.select())

    def count(self, layout: Layout, period: Window | None) -> Sequence[Sequence[object]]:
        selection = self._selection(layout, period)
        groups = [column.sql for column in selection.columns if column.kind in (Kind.LABEL, Kind.LEVEL)]
        # Numbers are too many to group by, and may be stored as text, which cannot be summed.
        numbers = [column.sql for column in selection.columns if layout.kinds[column.name] is Kind.NUMBER]
        measures = [measure(cell) for cell in numbers for measure in (sa.func.count, sa.func.min, sa.func.max)]
        return self._database.rows(selection.select(sa.func.count(), *measures, *groups).group_by(*groups))

    def unplaceable(self, layout: Layout, since: datetime | None = None) -> int:
        if layout.time is None:
            return 0
        column = self._column(layout.time, Kind.TIME)
        if not (forms := self._forms_of(column, layout)):
            return count_unplaceable(self, layout)
        batches = self._database.batches(Selection(self._relation, [column], [doubtful(column.sql, forms, since)]))
        order = partial(Survey(self, layout).order, column.name)
        return sum(coerce.times(batch[0], layout, self.spec, order).null_count for batch in batches)

    @cached_property
    def _columns(self) -> dict[str, Column]:
        try:
            return {column.name: column for column in self._database.columns(self._relation)}
        except InputError:
            if self.spec.table and self.spec.table not in (tables := self._database.table_names()):
                problem = f"{self._database.name} has no table {self.spec.table!r}."
                raise InputError(f"{problem} {suggest(self.spec.table, tables)}") from None
            raise

    def _column(self, name: str, kind: Kind) -> Column:
        if name not in self._columns:
            raise InputError(f"There is no column {name!r} in {self.name}. {suggest(name, self._columns)}")
        return replace(self._columns[name], kind=kind)

    def _selection(self, layout: Layout, period: Window | None) -> Selection:
        columns = [self._column(name, kind) for name, kind in layout.kinds.items()]
        columns = [self._as_number_if_exact(each, layout) if each.kind is Kind.TIME else each for each in columns]
        return Selection(self._relation, columns, self._during(layout, period))

    def _as_number_if_exact(self, column: Column, layout: Layout) -> Column:
        """An epoch is quicker to read as a float than as text, and a float holds microseconds but no more."""
        forms = self._forms_of(column, layout)
        exact = forms and all(isinstance(form, Epoch) and form.per_second <= 10**6 for form in forms)
        return replace(column, kind=Kind.NUMBER) if exact else column

    def _during(self, layout: Layout, period: Window | None) -> list[Condition]:
        if period is None or layout.time is None:
            return []
        column = self._column(layout.time, Kind.TIME)
        ways = [form.during(column.sql, period, layout.zone) for form in self._forms_of(column, layout)]
        return [sa.or_(*ways)] if ways else []

    def _forms_of(self, column: Column, layout: Layout) -> list[Form]:
        """Return the ways in which a column stores times, or none if SQL cannot search them all."""
        if declared := self._database.declared_form(column):
            return [declared]
        if column.name not in self._forms:
            self._forms[column.name] = forms_among(self._extremes(column), layout, self.spec)
        return self._forms[column.name]

    def _extremes(self, column: Column) -> list[object]:
        """Return the least and greatest values. An index has them at hand, and times of another form sort there."""
        values = Selection(self._relation, [column], [column.sql.is_not(None)]).select().distinct().limit(_SAMPLE)
        return [
            row[0] for end in (column.sql.asc(), column.sql.desc()) for row in self._database.rows(values.order_by(end))
        ]


def table_names(url: str) -> list[str]:
    """Return a database's tables and views, spelt as `table` takes them."""
    return _open(url).table_names()


def _open(url: str) -> Database:
    """Choose the reader, and import that one alone."""
    match databases.parse(url).get_backend_name():
        case "sqlite":
            from governance.sources.sql.sqlite import SQLite

            return SQLite(url)
        case "postgresql":
            from governance.sources.sql.postgresql import PostgreSQL

            return PostgreSQL(url)
        case "mysql" | "mariadb":
            from governance.sources.sql.mysql import MySQL

            return MySQL(url)
    return Database(url)
