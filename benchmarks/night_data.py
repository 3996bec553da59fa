"""Make one of night.py's data sets, with its configuration: night_data.py DIR NAME POSTGRESQL_URL."""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import workload

NIGHT = "2026-02-01"
INDEX = "CREATE INDEX events_by_time ON events (scored_at)"


def busy(root: Path) -> Path:
    if not (root / "sqlite/governance.toml").exists():
        workload.write(root / "sqlite", 1_000_000, 50, 0, with_model=False)
    return root / "sqlite"


def as_frames() -> list[pd.DataFrame]:
    """The same events as in the busy night's database."""
    rng = np.random.default_rng(0)
    return [workload.events(200_000, "2026-01-02", 30, 50, rng), workload.events(1_000_000, NIGHT, 1, 50, rng)]


def derived(source: Path, folder: Path, *, copies: int = 1, more: str = "") -> str:
    """Copy a workload, with each of the night's events so many times over under new ids. Return its configuration."""
    (folder / "events.db").unlink(missing_ok=True)
    with closing(sqlite3.connect(folder / "events.db")) as database, database:
        database.execute("ATTACH ? AS old", [str(source / "events.db")])
        columns = ", ".join(name for _, name, *_ in database.execute("PRAGMA old.table_info(events)").fetchall()[1:])
        numbers = " UNION ALL ".join(f"SELECT {copy} AS copy" for copy in range(copies))
        database.execute(f"""
            CREATE TABLE events AS SELECT event_id * {copies} + copy AS event_id, {columns} {more}
            FROM old.events CROSS JOIN ({numbers}) WHERE copy = 0 OR scored_at >= '{NIGHT}'""")
        database.execute(INDEX)
    return (source / "governance.toml").read_text()


def postgresql(root: Path, url: str) -> str:
    from adbc_driver_postgresql import dbapi

    events = pd.concat(as_frames(), ignore_index=True).reset_index(names="event_id")
    with dbapi.connect(url, autocommit=True) as connection, connection.cursor() as cursor:
        cursor.adbc_ingest("events", events, mode="replace")
        cursor.execute(INDEX)
        cursor.execute("VACUUM ANALYZE events")
    return (busy(root) / "governance.toml").read_text().replace("sqlite:///events.db", url)


def year(folder: Path, width: int) -> str:
    """Eight weeks of reference and 366 days, and two files of 10,000 rows."""
    workload.write(folder, 100, width, 0, with_model=False)  # for its configuration
    events = workload.events(422 * 2_000, "2025-01-01", 422, width, np.random.default_rng(1))
    with closing(sqlite3.connect(folder / "events.db")) as database:
        events.to_sql("events", database, index_label="event_id", if_exists="replace", chunksize=50_000)
        database.execute(INDEX)
    events[:10_000].to_csv(folder / "reference.csv", index=False)
    events[-10_000:].to_csv(folder / "current.csv", index=False)
    return (folder / "governance.toml").read_text().replace("2026-01-02", "2025-01-01").replace(NIGHT, "2025-02-26")


def make(root: Path, name: str, url: str) -> str:
    folder = root / name
    folder.mkdir(parents=True, exist_ok=True)
    match name:
        case "postgresql":
            return postgresql(root, url)
        case "year" | "narrow-year":
            return year(folder, 50 if name == "year" else 20)
        case "ten-million":
            return derived(busy(root), folder, copies=10)
        case "levels":
            configuration = derived(busy(root), folder, more=", 'shop_' || (event_id * 7919 % 100000) AS shop")
            return configuration.replace("categorical = [", "categorical = ['shop', ")
        case "wide":
            workload.write(folder / "seed", 100_000, 500, 0, with_model=False)
            return derived(folder / "seed", folder, copies=10)
        case "frames":
            for part, frame in zip(("reference", "current"), as_frames(), strict=True):
                frame.to_parquet(folder / f"{part}.parquet")
    return (busy(root) / "governance.toml").read_text()


if __name__ == "__main__":
    Path(sys.argv[1], sys.argv[2], "governance.toml").write_text(make(Path(sys.argv[1]), *sys.argv[2:]))
