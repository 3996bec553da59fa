"""Time `governance run` on the busy night of workload.py, and measure its peak memory.

python benchmarks/night.py --dir DIR [--rows 1000000]
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path


def measure(*command: str) -> tuple[float, float]:
    """Run a command, and return its seconds and its peak megabytes."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 3):
        sys.exit(f"{' '.join(command)} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dir", type=Path, required=True)
    parser.add_argument("--rows", default="1000000")
    args = parser.parse_args()
    if not (args.dir / "events.db").exists():
        measure(
            sys.executable, str(Path(__file__).with_name("workload.py")), "--out", str(args.dir), "--rows", args.rows
        )
    for old in args.dir.glob("governance.db*"):
        old.unlink()
    run = sys.executable, "-m", "governance", "run", "--config", str(args.dir / "governance.toml"), "--as-of"
    for step, as_of in (("Profile the reference", "2026-02-01"), ("The night", "2026-02-02"), ("Again", "2026-02-02")):
        seconds, megabytes = measure(*run, as_of)
        print(f"{step:<24}{seconds:6.1f} s {megabytes:6.0f} MB")


if __name__ == "__main__":
    main()
