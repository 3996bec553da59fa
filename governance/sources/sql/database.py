"""Reading through SQLAlchemy, which serves any database. The quicker readers build on this one."""

import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any, ClassVar

import pyarrow as pa
import sqlalchemy as sa

from governance import databases
from governance.config.variables import Template
from governance.errors import GovernanceError, InputError
from governance.events import Kind
from governance.sources.cells import from_objects
from governance.sources.sql.period import Native

_CELLS_PER_BATCH = 1_000_000


@dataclass(frozen=True)
class Column:
    name: str
    type_code: object  # the driver's own
    kind: Kind | None = None

    @property
    def sql(self) -> sa.ColumnClause[Any]:
        return sa.column(self.name)

    @property
    def is_name(self) -> bool:
        """Whether the cells name things, so that their spelling matters and every digit counts."""
        return self.kind in (Kind.LEVEL, Kind.ID)


@dataclass(frozen=True)
class Selection:
    """Some columns of some rows."""

    relation: sa.FromClause
    columns: Sequence[Column]
    where: Sequence[sa.ColumnElement[bool]] = ()

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def batch_rows(self) -> int:
        return max(_CELLS_PER_BATCH // max(len(self.columns), 10), 1_000)

    def select(self, *cells: sa.ColumnElement[Any]) -> sa.Select[Any]:
        """Return a statement for these rows, with the columns as they stand unless other cells are given."""
        return (
            sa.select(*(cells or (column.sql for column in self.columns))).select_from(self.relation).where(*self.where)
        )

    def batch(self, rows: Sequence[Sequence[Any]]) -> pa.RecordBatch:
        return pa.record_batch([array([row[i] for row in rows]) for i in range(len(self.columns))], self.names)


class Database:
    """Read-only access to one database, whose failures become messages for a person."""

    read_only: ClassVar[Sequence[str]] = ()  # the statements that open a transaction
    query: Template | None = None  # whose variables' values no message may quote

    def __init__(self, url: str) -> None:
        self.url = url
        self.name = databases.without_secrets(url)
        self.engine = databases.engine(url, pool_pre_ping=True)
        # For writing statements. Under other styles of parameter, every % is doubled.
        self.dialect = type(self.engine.dialect)(paramstyle="named")  # type: ignore[call-arg]
        weakref.finalize(self, self.engine.dispose)

    def batches(self, selection: Selection) -> Iterator[pa.RecordBatch]:
        for rows in self.chunks(selection.select(*map(self.cell, selection.columns)), selection.batch_rows // 4):
            yield selection.batch(rows)

    def cell(self, column: Column) -> sa.ColumnElement[Any]:
        """Return what to select for a column."""
        return column.sql

    def declared_form(self, column: Column) -> Native | None:
        """Say how a column stores times, if its type settles that and the driver tells."""
        return None

    def table_names(self) -> list[str]:
        with self.connect() as connection:
            inspector = sa.inspect(connection)
            return sorted(inspector.get_table_names() + inspector.get_view_names())

    def columns(self, relation: sa.FromClause) -> list[Column]:
        with self.connect() as connection, connection.exec_driver_sql(self.render(no_rows(relation))) as result:
            return [
                Column(name, about[1]) for name, about in zip(result.keys(), result.cursor.description, strict=True)
            ]

    def rows(self, statement: sa.Select[Any]) -> list[Sequence[Any]]:
        with self.connect() as connection:
            return list(connection.exec_driver_sql(self.render(statement)))

    def chunks(self, statement: sa.Select[Any], rows: int) -> Iterator[Sequence[Sequence[Any]]]:
        options = {"yield_per": rows}
        with self.connect() as connection, connection.exec_driver_sql(self.render(statement), None, options) as result:
            yield from result.partitions(rows)

    def render(self, statement: sa.ClauseElement) -> str:
        """Return a statement with its values written in, since the Arrow readers take no parameters."""
        return str(statement.compile(dialect=self.dialect, compile_kwargs={"literal_binds": True}))

    @contextmanager
    def connect(self) -> Iterator[sa.Connection]:
        try:
            connection = self.engine.connect().execution_options(no_parameters=True)
        except (sa.exc.DBAPIError, TypeError, ValueError, OSError) as error:
            raise self._unreachable(error) from None
        try:
            with connection:
                for statement in self.read_only:
                    connection.exec_driver_sql(statement)
                yield connection
        except sa.exc.DBAPIError as error:
            raise self.failure(
                error, mistake=not error.connection_invalidated and self.is_mistake(error.orig)
            ) from None

    def is_mistake(self, error: Any) -> bool:
        """Tell a driver's error that the user has to correct from one that may pass."""
        driver = self.engine.dialect.loaded_dbapi
        return isinstance(error, driver.ProgrammingError | driver.DataError)

    def failure(self, error: Exception, *, mistake: bool) -> GovernanceError:
        said = databases.describe(error, self.url)
        said = self.query.concealed(said) if self.query else said
        if mistake:
            return InputError(
                f"{self.name} refused to read the source: {said}. Correct the source's url, table or query."
            )
        return GovernanceError(f"Reading from {self.name} failed: {said}. Try again when the database is well.")

    def _unreachable(self, error: Exception) -> GovernanceError:
        said = databases.describe(error, self.url)
        if isinstance(error, TypeError | ValueError) or self.is_mistake(getattr(error, "orig", error)):
            return InputError(f"Cannot open {self.name}: {said}. Correct the database URL.")
        return GovernanceError(f"Cannot connect to {self.name}: {said}. Check the URL and that the server is running.")


def no_rows(relation: sa.FromClause) -> sa.Select[Any]:
    return sa.select(sa.text("*")).select_from(relation).where(sa.false())


def array(cells: Sequence[Any]) -> pa.Array:
    """Return a driver's values as an array, keeping the types that only databases have."""
    sorts = {(type(cell), getattr(cell, "tzinfo", None) is None) for cell in cells if cell is not None}
    if len(sorts) == 1 and sorts.pop()[0] in (datetime, Decimal):
        with suppress(pa.ArrowException, TypeError):  # an Arrow decimal cannot be NaN or infinite
            return pa.array(cells)
    return from_objects(cells)


def text_or_bytes(cells: pa.Array) -> pa.Array:
    """Return cells that were read as text as they are, unless they turn out to be bytes, as packed UUIDs do."""
    try:
        cells.validate(full=True)
    except pa.ArrowInvalid:
        return cells.view(pa.binary())
    return cells
