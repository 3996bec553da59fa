"""Time one busy night beside NannyML, then larger nights and small jobs.

night.py --dir DIR [--nannyml PYTHON] [--postgresql URL] [--parts night frames large small]
"""

import argparse
import shutil
import sys
from pathlib import Path

from timing import GOVERNANCE, HERE, Timing, measure, median, row, table

REFERENCE_END, NIGHT_END = "2026-02-01", "2026-02-02"
LARGE = {
    "ten-million": "10,000,000 events, 50 features",
    "wide": "1,000,000 events, 500 features",
    "levels": "1,000,000 events, a column of 100,000 levels",
}


def prepared(args: argparse.Namespace, name: str) -> Path:
    """Another process makes the data, because a child's peak memory starts from its parent's."""
    if not (args.dir / name / "governance.toml").exists():
        measure(sys.executable, HERE / "night_data.py", args.dir, name, args.postgresql or "")
    return args.dir / name


def run(folder: Path, as_of: str) -> Timing:
    return measure(*GOVERNANCE, "run", "--config", folder / "governance.toml", "--as-of", as_of)


def forget(folder: Path) -> None:
    for old in folder.glob("governance.db*"):
        old.unlink()


def nights(folder: Path, repeats: int) -> Timing:
    """Time the night alone, each time from a store that holds just the profiled reference."""
    forget(folder)
    run(folder, REFERENCE_END)
    shutil.copy(folder / "governance.db", folder / "profiled.db")
    timings = []
    for _ in range(repeats):
        forget(folder)
        shutil.copy(folder / "profiled.db", folder / "governance.db")
        timings.append(run(folder, NIGHT_END))
    return median(timings)


def peer(args: argparse.Namespace, job: str, where: object) -> Timing:
    """Count only the seconds that the job reports, so that its imports and its fit to the reference are free."""
    timing = measure(args.nannyml, HERE / "night_jobs.py", job, where)
    return timing._replace(seconds=float(timing.output))


def night(args: argparse.Namespace) -> None:
    table("One night", "`governance run`", "`read_sql` and NannyML", "Times faster", "Share of memory")
    urls = {"sqlite": f"sqlite:///{args.dir.resolve() / 'sqlite/events.db'}", "postgresql": args.postgresql}
    for name, title in (("sqlite", "SQLite"), ("postgresql", "PostgreSQL")):
        if urls[name]:
            ours = nights(prepared(args, name), args.repeats)
            theirs = peer(args, "nannyml-night", urls[name]) if args.nannyml else None
            row(title, spent(ours), *compared(ours, theirs))


def frames(args: argparse.Namespace) -> None:
    table("Data frames", "`governance.check`", "NannyML, one metric", "Times faster", "Share of memory")
    folder = prepared(args, "frames")
    timings = [measure(sys.executable, HERE / "night_jobs.py", "frames", folder) for _ in range(args.repeats)]
    ours = median([timing._replace(seconds=float(timing.output)) for timing in timings])
    row("Drift", spent(ours), *compared(ours, peer(args, "nannyml-frames", folder) if args.nannyml else None))


def large(args: argparse.Namespace) -> None:
    table("Larger nights, on SQLite", "`governance run`")
    for name, title in LARGE.items():
        row(title, spent(nights(prepared(args, name), 1)))


def small(args: argparse.Namespace) -> None:
    table("Small jobs", "Time")
    year, busy = prepared(args, "year"), prepared(args, "sqlite")
    files = year / "current.csv", "--reference", year / "reference.csv", "--html", year / "report.html"
    nights(busy, 1)
    jobs = {
        "`--help`": lambda: measure(*GOVERNANCE, "--help"),
        "`check`, 10,000 rows of 50 features, with its report": lambda: measure(
            *GOVERNANCE, "check", *files, "--score", "score", "--label", "label"
        ),
        "`run` with nothing due, after the busy night": lambda: run(busy, NIGHT_END),
    }
    for title, job in jobs.items():
        row(title, f"{median([job() for _ in range(args.repeats)]).seconds:.2f} s")
    for features, folder in ((20, prepared(args, "narrow-year")), (50, year)):
        forget(folder)
        seconds = run(folder, "2026-02-26").seconds
        row(f"A backfill of 365 windows of 2,000 events, {features} features", f"{seconds:.1f} s")
    row("The night after that year", f"{run(year, '2026-02-27').seconds:.2f} s")
    forget(year)
    run(year, "2025-05-27")
    row("The night after 90 windows", f"{run(year, '2025-05-28').seconds:.2f} s")


def spent(timing: Timing) -> str:
    return f"{timing.seconds:.{1 if timing.seconds > 3 else 2}f} s, {timing.megabytes:,.0f} MB"


def compared(ours: Timing, theirs: Timing | None) -> tuple[str, str, str]:
    if theirs is None:
        return "", "", ""
    return spent(theirs), f"{theirs.seconds / ours.seconds:.1f}", f"{ours.megabytes / theirs.megabytes:.0%}"


PARTS = {"night": night, "frames": frames, "large": large, "small": small}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dir", type=Path, required=True)
    parser.add_argument("--nannyml", metavar="PYTHON", help="an interpreter that has NannyML")
    parser.add_argument("--postgresql", metavar="URL", help="a database in which to replace the table `events`")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    for part in arguments.parts:
        PARTS[part](arguments)
