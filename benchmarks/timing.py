"""Timing a whole command, as its user would."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
# The peers' telemetry is off, and bytecode is cached as it is after an ordinary install.
ENVIRONMENT = os.environ | {"DO_NOT_TRACK": "1", "NML_DISABLE_USAGE_LOGGING": "1", "PYTHONDONTWRITEBYTECODE": ""}
GOVERNANCE = sys.executable, "-m", "governance"


class Timing(NamedTuple):
    seconds: float
    megabytes: float  # at the peak
    output: str


def measure(*command: object) -> Timing:
    words, started = [str(word) for word in command], time.perf_counter()
    process = subprocess.Popen(words, stdout=subprocess.PIPE, env=ENVIRONMENT, text=True)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 3, 4):
        sys.exit(f"{' '.join(words)} failed")
    return Timing(time.perf_counter() - started, usage.ru_maxrss / 1024, output)


def median(timings: list[Timing]) -> Timing:
    return sorted(timings)[len(timings) // 2]


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def table(*heads: str) -> None:
    print()
    row(*heads)
    print("|---" + "|--:" * (len(heads) - 1) + "|")
