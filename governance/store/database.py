"""Opening the store, keeping its schema current, and its transactions."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa

from governance import databases, resources
from governance.errors import GovernanceError, InputError
from governance.store.ledger import Sealer

_MIGRATIONS = resources.folder("migrations")
_WRITE_LOCK = 0x676F7665726E  # any number that other programs on the server are unlikely to lock


class Store:
    def __init__(self, url: str, *, create: bool = True, migrate: bool = True) -> None:
        """Open a store, bringing a new or older one up to this release's schema."""
        self._url = url
        self.name = databases.without_secrets(url)
        self._engine = databases.engine(url, pool_pre_ping=True)
        if self._engine.name not in ("sqlite", "postgresql"):
            raise InputError(f"store.url must be a SQLite or PostgreSQL URL, not {self._engine.name}.")
        new = self._engine.name == "sqlite" and not Path(self._engine.url.database or "").exists()
        if new and not create:
            raise InputError(f"There is no store at {self.name} yet. `governance run` makes it.")
        if self._engine.name == "sqlite":
            sa.event.listen(self._engine, "connect", _tune_sqlite)
        if (new or self._is_behind()) and migrate:
            self._migrate()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        with self._explained(), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """Begin a transaction. Writers take turns, so what one reads stays true until it commits.

        The evidence that it inserts is chained in the ledger as it commits.
        """
        with self._explained(), self._engine.begin() as connection:
            sqlite = self._engine.name == "sqlite"
            connection.exec_driver_sql("BEGIN IMMEDIATE" if sqlite else f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})")
            sealer = Sealer(connection)
            yield connection
            sealer.seal()

    @contextmanager
    def snapshot(self) -> Iterator[sa.Connection]:
        """Read the store as it stands at one moment, without holding up its writers."""
        with self.reading() as connection:
            sqlite = self._engine.name == "sqlite"
            connection.exec_driver_sql("BEGIN" if sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield connection

    def scrub(self) -> bool:
        """Rewrite SQLite's file and empty its log, so that nothing deleted lingers. A long reader can prevent that."""
        if self._engine.name != "sqlite":
            return True
        with self.reading() as connection:
            connection.exec_driver_sql("VACUUM")
            return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one().busy

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sa.exc.DBAPIError as error:
            cause = databases.describe(error, self._url)
            raise GovernanceError(f"The store at {self.name} failed, and keeps what it had: {cause}") from None

    def _is_behind(self) -> bool:
        known = sorted(path.name.partition("_")[0] for path in _MIGRATIONS.glob("versions/*.py"))
        with self.reading() as connection:
            current = _revision(connection)
        if current is not None and current not in known:
            raise InputError(
                f"The store at {self.name} was written by a newer release (schema {current}; this one knows up to "
                f"{known[-1]}). Upgrade model-governance to open it."
            )
        return current != known[-1]

    def _migrate(self) -> None:
        from alembic import command, config  # slow to import, and seldom needed

        with self.writing() as connection:
            settings = config.Config(attributes={"connection": connection})
            settings.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
            command.upgrade(settings, "head")


def _revision(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table("governance_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM governance_version").scalar()


def _tune_sqlite(connection: Any, _: object) -> None:
    connection.isolation_level = None  # `Store.writing` begins transactions, so that they cover DDL too
    connection.execute("PRAGMA busy_timeout = 30000")
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA secure_delete = ON")
