"""Writing the demo's events and configuration into a folder."""

import pickle
import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime, time
from hashlib import sha256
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
    declined: int  # the id of a late application that the model declined


def build(folder: Path) -> Demo:
    """Write the events, a model and governance.toml into a new or empty folder, or over an earlier demo."""
    config = folder / "governance.toml"
    try:
        _claim(folder)
        lending, payments = _simulate()
        with closing(sqlite3.connect(folder / "events.db")) as database, database:
            _insert(database, "credit_events", lending.events)
            _insert(database, "card_events", payments)
        lending.training.to_parquet(folder / "credit_training.parquet")
        model = pickle.dumps(lending.model)  # the one format that needs no extra
        (folder / "credit.pkl").write_bytes(model)
        values = {"start": START, "reference_end": REFERENCE_END, "end": END, "sha256": sha256(model).hexdigest()}
        template = Template(files("governance.demo").joinpath("template.toml").read_text(encoding="utf-8"))
        config.write_text(template.substitute(values), encoding="utf-8")
    except (OSError, sqlite3.OperationalError) as error:
        raise GovernanceError(f"The demo cannot be written to {folder}: {error}") from None
    declined = int(np.flatnonzero(lending.events["p_default"] > 0.3)[-1]) + 1  # ids count from 1
    return Demo(config, datetime.combine(END, time(), UTC), list(credit.PLANTED), declined)


def _claim(folder: Path) -> None:
    """Mark the folder as the demo's, and remove what an earlier demo made there and nothing else."""
    if folder.exists() and not (folder / _MARKER).exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is in use for something other than the demo. Give --dir a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).touch()
    for database in ("events.db", "governance.db"):
        for suffix in ("", "-journal", "-wal", "-shm"):
            (folder / f"{database}{suffix}").unlink(missing_ok=True)
    for made in ("reports", "explanations"):
        if (folder / made).exists():
            shutil.rmtree(folder / made)


def _simulate() -> tuple[credit.Lending, pd.DataFrame]:
    credit_rng, fraud_rng = np.random.default_rng(2026).spawn(2)
    with threadpool_limits(1):  # threads gain these small models little, and lose much on a busy machine
        return credit.simulate(credit_rng), fraud.scored_events(fraud_rng)


def _insert(database: sqlite3.Connection, table: str, events: pd.DataFrame) -> None:
    columns = ", ".join(f"{name} {_SQL_TYPES[events[name].dtype.kind]}" for name in events.columns)
    database.execute(f"CREATE TABLE {table} (event_id INTEGER PRIMARY KEY, {columns})")
    events = events.astype({"scored_at": str})
    rows = zip(*(events[name].tolist() for name in events.columns), strict=True)
    database.executemany(f"INSERT INTO {table} VALUES (NULL{', ?' * events.shape[1]})", rows)
    database.execute(f"CREATE INDEX {table}_by_time ON {table} (scored_at)")
