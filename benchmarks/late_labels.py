"""Monitor a perfect model for a year while its positives arrive late, and count the incidents.

python benchmarks/late_labels.py [--seeds 3] [--every 1] [--ways full zeros ...]
"""

import argparse
import sqlite3
import time
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.special import expit

from governance.config import load
from governance.pipeline import preflight
from governance.pipeline.claim import claimed
from governance.pipeline.monitor import catch_up
from governance.store import Store, incidents

START = datetime(2025, 1, 6, tzinfo=UTC)
# How a warehouse shows a label on the day `now`. A positive is known `delay` days after its event.
WAYS = {
    "full": "outcome",
    "zeros": "outcome AND day + delay <= now",  # 0 until the positive comes
    "nulls": "CASE WHEN outcome AND day + delay <= now THEN 1 WHEN day + 90 <= now THEN 0 END",  # closed at 90 days
    "quick": "CASE WHEN NOT outcome OR day + delay <= now THEN outcome END",  # negatives are known at once
    "positives": "CASE WHEN outcome AND day + delay <= now THEN 1 END",  # negatives are never recorded
}


@dataclass
class Stream:
    """A warehouse that shows only what had happened by the day of each run."""

    folder: Path
    label: str  # SQL, as in WAYS
    settings: str = ""
    days: int = 425
    reference: int = 60  # days
    per_day: int = 500
    delay: float = 30.0
    doubled_from: float = np.inf  # the day from which the true risk is twice the score
    seed: int = 0

    def __post_init__(self) -> None:
        rng, n = np.random.default_rng(self.seed), self.days * self.per_day
        day, x = np.sort(rng.uniform(0, self.days, n)), rng.normal(size=n)
        score = expit(x - 2.6)
        outcome = rng.random(n) < score * np.where(day >= self.doubled_from, 2, 1)
        columns = np.arange(n), day, START.timestamp() + day * 86_400, x, score, outcome, rng.exponential(self.delay, n)
        with closing(sqlite3.connect(self.folder / "events.db")) as database, database:
            database.executescript(f"""
                CREATE TABLE truth (id INTEGER PRIMARY KEY, day, at INTEGER, x, score, outcome, delay);
                CREATE INDEX by_time ON truth (at);
                CREATE TABLE clock AS SELECT 0 AS now;
                CREATE VIEW events AS SELECT id, at, x, score, {self.label} AS label FROM clock, truth WHERE day < now;
            """)
            rows = zip(*(column.tolist() for column in columns), strict=True)
            database.executemany("INSERT INTO truth VALUES (?, ?, CAST(? AS INTEGER), ?, ?, ?, ?)", rows)
        self.configure(self.settings)

    def configure(self, settings: str) -> None:
        self.config.write_text(f"""
            [models.credit]
            source = {{ url = "sqlite:///events.db", table = "events" }}
            reference = {{ start = {START:%F}, end = {START + timedelta(self.reference):%F} }}
            columns = {{ id = "id", time = "at", score = "score", label = "label", numeric = ["x"] }}
            {settings}
        """)

    @property
    def config(self) -> Path:
        return self.folder / "governance.toml"

    def store(self) -> Store:
        return Store(load(self.config).store.url.get_secret_value())

    def run(self, days: Iterable[int]) -> list[int]:
        """Run on each of these days, without reports. Return how many windows each run evaluated."""
        model = load(self.config).model("credit")
        with self.store() as store:
            return [self._run(model, store, day) for day in days]

    def _run(self, model, store: Store, day: int) -> int:
        with closing(sqlite3.connect(self.folder / "events.db")) as database, database:
            database.execute("UPDATE clock SET now = ?", [day])
        now = START + timedelta(day)
        with claimed(store, "credit", lambda: now) as claim:
            return catch_up(model, preflight.connect(model), claim, now, None, lambda *_: None)

    def incidents(self, *, include_resolved: bool = True) -> list[tuple[int, str]]:
        """Return the day on which each incident was opened, and its summary."""
        with self.store() as store, store.reading() as connection:
            found = incidents.listed(connection, "credit", include_resolved)
        return sorted(((incident.opened_at - START).days, incident.summary) for incident in found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--every", type=int, default=1, help="days between runs")
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS))
    parser.add_argument("--maturity", nargs="+", default=["", "90d"], help="'' to learn it")
    parser.add_argument("--doubled-from", type=float, default=np.inf, help="the day on which risk doubles")
    parser.add_argument("--days", type=int, default=425)
    parser.add_argument("--backfill", action="store_true", help="run once, on the last day")
    args = parser.parse_args()
    for way in args.ways:
        for maturity in [""] if way == "full" else args.maturity:
            settings = f'label_maturity = "{maturity}"\n' if maturity else ""
            settings += "labels = { positives_only = true }" if way == "positives" else ""
            for seed in range(args.seeds):
                with TemporaryDirectory() as folder:
                    stream = Stream(
                        Path(folder), WAYS[way], settings, args.days, doubled_from=args.doubled_from, seed=seed
                    )
                    started, first = time.process_time(), args.days if args.backfill else stream.reference + 1
                    runs, found = sum(stream.run(range(first, args.days + 1, args.every))), stream.incidents()
                seconds = time.process_time() - started
                print(f"{way} {maturity or 'learned'}, seed {seed}: {len(found)} incidents ", end="")
                print(f"({runs} evaluations, {seconds:.0f} s)", *(f"  day {d}: {s}" for d, s in found), sep="\n")


if __name__ == "__main__":
    main()
