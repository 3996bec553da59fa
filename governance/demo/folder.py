"""Writing the demo's events and configuration into a folder."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime, time
from importlib.resources import files
from pathlib import Path
from string import Template

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from governance.demo import credit, fraud
from governance.demo.days import END, REFERENCE_END, START
from governance.errors import GovernanceError, InputError

_MARKER = ".governance-demo"
_SQL_TYPES = {"i": "INTEGER", "f": "REAL", "M": "TIMESTAMP", "O": "TEXT"}


@dataclass(frozen=True)
class Demo:
    config: Path
    as_of: datetime  # when the events stop
    planted: list[str]  # a sentence for each fault


def build(folder: Path) -> Demo:
    """Write events.db and governance.toml into a new or empty folder, or over an earlier demo."""
    config = folder / "governance.toml"
    try:
        _claim(folder)
        with closing(sqlite3.connect(folder / "events.db")) as database, database:
            for table, events in _simulate().items():
                _insert(database, table, events)
        template = Template(files("governance.demo").joinpath("template.toml").read_text(encoding="utf-8"))
        config.write_text(template.substitute(start=START, reference_end=REFERENCE_END, end=END), encoding="utf-8")
    except (OSError, sqlite3.OperationalError) as error:
        raise GovernanceError(f"The demo cannot be written to {folder}: {error}") from None
    return Demo(config, datetime.combine(END, time(), UTC), list(credit.PLANTED))


def _claim(folder: Path) -> None:
    """Mark the folder as the demo's, and remove what an earlier demo made there and nothing else."""
    if folder.exists() and not (folder / _MARKER).exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is in use for something other than the demo. Give --dir a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).touch()
    for database in ("events.db", "governance.db"):
        for suffix in ("", "-journal", "-wal", "-shm"):
            (folder / f"{database}{suffix}").unlink(missing_ok=True)
    if (folder / "reports").exists():
        shutil.rmtree(folder / "reports")


def _simulate() -> dict[str, pd.DataFrame]:
    credit_rng, fraud_rng = np.random.default_rng(2026).spawn(2)
    with threadpool_limits(1):  # threads gain these small models little, and lose much on a busy machine
        return {"credit_events": credit.scored_events(credit_rng), "card_events": fraud.scored_events(fraud_rng)}


def _insert(database: sqlite3.Connection, table: str, events: pd.DataFrame) -> None:
    columns = ", ".join(f"{name} {_SQL_TYPES[events[name].dtype.kind]}" for name in events.columns)
    database.execute(f"CREATE TABLE {table} (event_id INTEGER PRIMARY KEY, {columns})")
    events = events.astype({"scored_at": str})
    rows = zip(*(events[name].tolist() for name in events.columns), strict=True)
    database.executemany(f"INSERT INTO {table} VALUES (NULL{', ?' * events.shape[1]})", rows)
    database.execute(f"CREATE INDEX {table}_by_time ON {table} (scored_at)")
