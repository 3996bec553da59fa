#!/usr/bin/env python3
"""False incidents, detection and delay on simulated streams, with NannyML and Evidently beside them.

Every stream goes through the real pipeline under the default configuration. The peers need pandas 2, so each
runs in an environment of its own:

    alerts.py --seeds 301 302 --nannyml envs/nannyml/bin/python --evidently envs/evidently/bin/python
"""

import argparse
import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from scenarios import FAULTS, ONSET, REFERENCE_DAYS, START, WORLDS, configure, day_of, simulate
from timing import ENVIRONMENT

from governance.config import load
from governance.pipeline.studies.backtest import replay
from governance.store import Store, incidents
from governance.store.incidents import Incident, Kind, Step

OURS = "model-governance"
FAULTY_DAYS = 30
MOST_COLUMNS = 3
# What a right incident names where no one column is at fault.
NAMED = {
    "decouple": {"x12", "x13"},
    "odds": {"calibration"},
    "overconfident": {"calibration"},
    "reversal": {"calibration", "variance"},
    "outage": {"quality"},
}


@dataclass(frozen=True)
class Trial:
    tool: str
    world: str
    seed: int
    fault: str | None
    windows: int
    alarms: int  # incidents, or for a peer nights with an alarm
    messages: int
    delay: int | None = None  # 1 is the fault's first window; None is a miss
    summaries: tuple[str, ...] = ()


def deadline(fault: str) -> int:
    return 30 if fault == "creep" else 7


def healthy(world: str, seed: int, windows: int, folder: Path) -> Iterator[Trial]:
    steps = _monitor(simulate(world, None, seed, REFERENCE_DAYS + windows), REFERENCE_DAYS + windows, folder)
    yield _trial(world, seed, None, windows, steps)


def faulty(world: str, seed: int, follow: int, folder: Path) -> Iterator[Trial]:
    """The streams of one seed are the same until the onset, so that part is evaluated once."""
    healthy_part = _monitor(simulate(world, None, seed, ONSET + FAULTY_DAYS), ONSET, folder)
    yield _trial(world, seed, None, ONSET - REFERENCE_DAYS, healthy_part)
    shutil.copy(folder / "store.db", folder / "onset.db")
    for fault in FAULTS:
        shutil.copy(folder / "onset.db", folder / "store.db")
        windows = max(follow, deadline(fault))
        steps = _monitor(simulate(world, fault, seed, ONSET + FAULTY_DAYS), ONSET + windows, folder)
        yield _trial(world, seed, fault, windows, steps[len(healthy_part) :])


def of_peer(peer: str, python: Path, world: str, seed: int, folder: Path) -> Iterator[Trial]:
    """A peer has seen a fault if it raises an alarm, on the right column, that the healthy twin does not."""
    for fault in (None, *FAULTS):
        events = simulate(world, fault, seed, ONSET + FAULTY_DAYS)
        events["day"] = (events.scored_at - START).dt.days
        first, last = (ONSET, ONSET + deadline(fault) - 1) if fault else (REFERENCE_DAYS, ONSET + FAULTY_DAYS)
        events[events.day.between(first, last)].to_parquet(folder / f"{fault or 'healthy'}.parquet")
    events[events.day < REFERENCE_DAYS].to_parquet(folder / "reference.parquet")
    subprocess.run([python, Path(__file__).with_name("alerts_peers.py"), peer, folder], env=ENVIRONMENT, check=True)
    alarms = {name: set(map(tuple, found)) for name, found in json.loads((folder / "alarms.json").read_text()).items()}
    nights = {name: len({day for day, _ in found}) for name, found in alarms.items()}
    yield Trial(peer, world, seed, None, ONSET + FAULTY_DAYS - REFERENCE_DAYS, nights["healthy"], nights["healthy"])
    for fault, column in FAULTS.items():
        delays = [day - ONSET + 1 for day, name in alarms[fault] - alarms["healthy"] if column in ("", name)]
        yield Trial(peer, world, seed, fault, deadline(fault), nights[fault], nights[fault], min(delays, default=None))


def _monitor(events: pd.DataFrame, days: int, folder: Path) -> list[Step]:
    events.to_parquet(folder / "events.parquet", row_group_size=50_000, compression=None)
    model = load(configure(folder, 'path = "events.parquet"')).model("stream")
    with Store(f"sqlite:///{folder / 'store.db'}") as store:
        replay(model, store, datetime.fromisoformat(day_of(days)).replace(tzinfo=UTC))
        with store.reading() as connection:
            return incidents.steps(connection)


def _trial(world: str, seed: int, fault: str | None, windows: int, steps: list[Step]) -> Trial:
    opened = [step.incident for step in steps if step.kind is Kind.OPENED]
    told = [step for step in steps if step.deserves_message and step.kind is not Kind.RESOLVED]
    delay = None
    if fault:
        delays = [
            (each.first_window - START.tz_localize(UTC)).days - ONSET + 1 for each in opened if _right(each, fault)
        ]
        delay = min((delay for delay in delays if delay <= deadline(fault)), default=None)
    summaries = tuple(f"{s.kind} {s.incident.last_window.date()}: {s.incident.summary}" for s in told)
    return Trial(OURS, world, seed, fault, windows, len(opened), len(told), delay, summaries)


def _right(incident: Incident, fault: str) -> bool:
    """As it opens, it has the right column first, and few others."""
    named = {*incident.columns[:1]} if FAULTS[fault] or fault == "decouple" else {*incident.checks}
    return bool(named & NAMED.get(fault, {FAULTS[fault]})) and len(incident.columns) <= MOST_COLUMNS


def tabulate(trials: list[Trial]) -> None:
    frame = pd.DataFrame(map(asdict, trials))
    print("| Tool | World | Healthy windows | False alarms | A year | Found | Median delay | One message |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    for tool, own in frame.groupby("tool", sort=False):
        for world, part in [*own.groupby("world", sort=False), ("all", own)]:
            well, ill = part[part.fault.isna()], part[part.fault.notna()]
            found, windows, false = ill[ill.delay.notna()], well.windows.sum(), well.alarms.sum()
            print(
                f"| {tool} | {world} | {windows:,} | {false} | {365.25 * false / max(windows, 1):.1f} "
                f"| {len(found)} of {len(ill)} | {found.delay.median():g} "
                f"| {(found.messages == 1).sum()} of {len(found)} |"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--worlds", nargs="*", choices=WORLDS, default=list(WORLDS))
    parser.add_argument("--seeds", nargs="*", type=int, default=[301, 302, 303], help="each gives all 12 faults")
    parser.add_argument("--healthy-seeds", nargs="*", type=int, default=list(range(401, 409)))
    parser.add_argument("--healthy-windows", type=int, default=120)
    parser.add_argument("--follow", type=int, default=14, choices=range(7, FAULTY_DAYS + 1), metavar="WINDOWS")
    parser.add_argument("--nannyml", type=Path, metavar="PYTHON", help="an interpreter that has NannyML")
    parser.add_argument("--evidently", type=Path, metavar="PYTHON", help="an interpreter that has Evidently")
    parser.add_argument("--peer-seeds", nargs="*", type=int, default=[301])
    parser.add_argument("--log", type=Path, help="keep each trial here as JSON Lines, and add to those it holds")
    args = parser.parse_args()
    peers = {peer: python for peer in ("nannyml", "evidently") if (python := getattr(args, peer))}
    jobs = [(faulty, world, seed, args.follow) for seed in args.seeds for world in args.worlds]
    jobs += [(healthy, world, seed, args.healthy_windows) for seed in args.healthy_seeds for world in args.worlds]
    jobs += [(of_peer, *peer, w, seed) for seed in args.peer_seeds for w in args.worlds for peer in peers.items()]
    lines = args.log.read_text().splitlines() if args.log and args.log.exists() else []
    trials = {(t.tool, t.world, t.seed, t.fault): t for t in (Trial(**json.loads(line)) for line in lines)}
    for job, *given in jobs:
        with TemporaryDirectory() as folder:
            for trial in job(*given, Path(folder)):
                trials[trial.tool, trial.world, trial.seed, trial.fault] = trial
                print(trial, file=sys.stderr)
                if args.log:
                    args.log.write_text("".join(f"{json.dumps(asdict(each))}\n" for each in trials.values()))
    tabulate(list(trials.values()))


if __name__ == "__main__":
    main()
