"""A small monitored model on disk, for tests that go through the whole pipeline."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import governance
from governance import export
from governance.config import load
from governance.store import Store, findings, runs

START = pd.Timestamp("2026-01-05")
REFERENCE_DAYS = 14


def day(index):
    return str((START + pd.Timedelta(days=index)).date())


def events(days=17, per_day=300, seed=0):
    """Return healthy events from a perfectly calibrated model. The column `day` is for planting faults."""
    rng, n = np.random.default_rng(seed), days * per_day
    index, income, age = np.repeat(np.arange(days), per_day), rng.normal(size=n), rng.normal(size=n)
    score = expit(-1 + income - 0.5 * age)
    return pd.DataFrame(
        {
            "event_id": np.arange(n),
            "day": index,
            "scored_at": START + pd.to_timedelta(index * 86_400 + rng.integers(0, 86_400, n), unit="s"),
            "income": income,
            "age": age,
            "channel": rng.choice(["web", "branch", "phone"], n),
            "score": score,
            "label": (rng.random(n) < score).astype(float),
        }
    )


@dataclass
class Project:
    folder: Path

    @property
    def config(self):
        return self.folder / "governance.toml"

    def load(self, frame, table="events"):
        with closing(sqlite3.connect(self.folder / "events.db")) as database:
            frame.to_sql(table, database, index=False, if_exists="replace")
        if not self.config.exists():
            self.configure()
        return self

    def configure(self, model="", columns="", rest="", reference=None):
        """Write the configuration, with more lines for the model's table, for its columns and after them."""
        reference = reference or f"{{ start = {day(0)}, end = {day(REFERENCE_DAYS)} }}"
        self.config.write_text(f"""
            [models.credit]
            source = {{ url = "sqlite:///events.db", table = "events" }}
            reference = {reference}
            {model}
            [models.credit.columns]
            id = "event_id"
            time = "scored_at"
            score = "score"
            label = "label"
            numeric = ["income", "age"]
            categorical = ["channel"]
            {columns}
            {rest}
        """)
        return self

    def run(self, days=17):
        return governance.run(self.config, as_of=day(days))

    def store(self):
        return Store(load(self.config).store.url.get_secret_value())

    def findings(self, query="revision > 0"):
        """Return the current findings that a pandas query selects."""
        with self.store() as store, store.reading() as connection:
            found = findings.of_runs(connection, runs.current(connection, "credit"))
        frame = pd.DataFrame([export.record(finding, "credit", run) for run, finding in found], columns=export.FIELDS)
        return frame.assign(day=(pd.to_datetime(frame.window_start).dt.tz_localize(None) - START).dt.days).query(query)

    def sql(self, statement):
        """Run a statement on the store, as a BI tool or a meddler would."""
        with self.store() as store, store.writing() as connection:
            result = connection.exec_driver_sql(statement)
            return [tuple(row) for row in result] if result.returns_rows else None
