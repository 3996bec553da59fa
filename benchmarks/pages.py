"""Time the web pages over HTTP, on a store of 50 models with two years of daily windows.

python benchmarks/pages.py --dir DIR [--store postgresql://...]

One model is really monitored, with a fault on each quarter's last day. Its rows are then copied for the others.
"""

import argparse
import sqlite3
import statistics
import threading
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import requests
import sqlalchemy as sa
import waitress
from workload import events

from governance.config import Config, load
from governance.pipeline import nightly
from governance.store import Store, findings, incidents, runs
from governance.web.app import create_app

NOW = datetime(2027, 1, 1, 0, 30, tzinfo=UTC)
COPIED = (runs.runs, runs.summaries, findings.findings, incidents.incidents, incidents.incident_steps)
OVERVIEWS = (
    "/",
    "/models/m0",
    "/models/m0?until=2025-06-01",
    "/incidents",
    "/incidents?all",
    "/api/models",
    "/metrics",
)
OTHERS = ("/windows/m0", "/periods/m0?period=2026-Q4")


def configure(folder: Path, models: int, width: int, store: str) -> Config:
    table = events(761 * 300, "2024-12-01", 761, width, np.random.default_rng(0))
    table["n1"] *= np.where(table.scored_at.dt.is_quarter_end & (table.scored_at >= "2025"), 5, 1)
    with closing(sqlite3.connect(folder / "events.db")) as database:
        table.to_sql("events", database, index=False, if_exists="replace")
    model = f"""
        source = {{ url = "sqlite:///events.db", table = "events" }}
        reference = {{ start = 2024-12-01, end = 2025-01-01 }}
        columns.time = "scored_at"
        columns.score = "score"
        columns.label = "label"
        columns.numeric = {[name for name in table if name.startswith("n")]}
        columns.categorical = {[name for name in table if name.startswith("c")]}
    """
    text = f'store.url = "{store}"\n' + "".join(f"\n[models.m{i}]{model}" for i in range(models))
    (folder / "governance.toml").write_text(text)
    return load(folder / "governance.toml")


def copy(connection: sa.Connection, table: sa.Table, number: int) -> None:
    step = 10**7
    cells = {name: table.c[name] + number * step for name in ("id", "run_id", "incident_id") if name in table.c}
    cells["model"] = sa.literal(f"m{number}")
    original = sa.select(*(cells.get(column.key, column) for column in table.c)).where(table.c[0] < step)
    connection.execute(table.insert().from_select(list(table.c), original))


def fill(config: Config, store: Store) -> None:
    if error := nightly.run(config, ["m0"], clock=lambda: NOW).models[0].error:
        raise error
    for number in range(1, len(config.models)):
        with store.reading() as connection:  # not `writing`, which would spend minutes on sealing the copies
            for table in COPIED:
                copy(connection, table, number)
            connection.commit()
    with store.writing() as connection:
        if connection.dialect.name == "postgresql":  # as its autovacuum would have, in two years
            connection.exec_driver_sql("ANALYZE")


def fetch(url: str) -> tuple[float, float]:
    """Return the milliseconds that a page takes, by the clock and of this process's CPU."""
    clock, cpu = time.perf_counter(), time.process_time()
    requests.get(url, timeout=60).raise_for_status()
    return 1000 * (time.perf_counter() - clock), 1000 * (time.process_time() - cpu)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--dir", type=Path, required=True)
    parser.add_argument("--store", default="sqlite:///governance.db")
    parser.add_argument("--models", type=int, default=50)
    parser.add_argument("--features", type=int, default=20)
    args = parser.parse_args()
    args.dir.mkdir(parents=True, exist_ok=True)
    path = args.dir / "governance.toml"
    fresh = not path.exists()
    config = configure(args.dir, args.models, args.features, args.store) if fresh else load(path)
    with Store(config.store.url.get_secret_value()) as store:
        if fresh:
            fill(config, store)
        with store.reading() as connection:
            print(", ".join(f"{connection.scalar(sa.func.count(t.c[0]).select()):,} {t.name}" for t in COPIED))
        server = waitress.create_server(create_app(config, store, lambda: NOW), host="127.0.0.1", port=0)
        threading.Thread(target=server.run, daemon=True).start()
        print(f"{'ms':<32}{'first':>8}{'median':>8}{'slowest':>8}{'CPU':>8}")
        for page in (*OVERVIEWS, *OTHERS):
            url = f"http://127.0.0.1:{server.effective_port}{page}"
            (first, _), *rest = (fetch(url) for _ in range(21 if page in OVERVIEWS else 4))
            clock, cpu = zip(*rest, strict=True)
            print(
                f"{page:<32}{first:8.0f}{statistics.median(clock):8.0f}{max(clock):8.0f}{statistics.median(cpu):8.0f}"
            )


if __name__ == "__main__":
    main()
