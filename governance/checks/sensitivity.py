"""The smallest change that a test would find."""

import math
from dataclasses import dataclass, replace

from governance.checks.check import Probe
from governance.checks.judge import LONGEST_SPAN
from governance.findings import Finding
from governance.stats.movement import Movement, reach

POWER = 0.8


@dataclass(frozen=True)
class Sensitivity:
    """Values of a finding's metric. A lasting change to one of them is found four times in five."""

    finding: Finding
    usual: float | None
    at_once: float | None  # found in its first window; None if no possible value would be
    in_time: float | None  # found within `windows`
    windows: int

    @property
    def change(self) -> float:
        return math.inf if self.in_time is None else abs(self.in_time - (self.usual or 0))


def sensitivity(probe: Probe, learned: Movement | None, alpha: float) -> Sensitivity:
    movement, signal = learned or Movement.assumed(probe.least), probe.signal
    side = -1 if signal.share and signal.expected > 0.5 and -1 in probe.sides else probe.sides[0]

    def shown(value: float) -> float | None:
        possible = not signal.share or 0 <= value <= 1
        return float(probe.shown(value)) if possible and math.isfinite(probe.shown(value)) else None

    def found(windows: int) -> float | None:
        pooled, between = replace(signal, n=signal.n * windows), movement.over(windows)
        if pooled.n < probe.enough and not signal.share:
            return None
        limit = signal.expected + side * max(movement.reach(pooled, windows, alpha / probe.looks, side), probe.least)
        there = replace(pooled, expected=limit, reference_n=math.inf)
        return shown(limit + side * reach(there, between, 1 - POWER, side))

    windows = max(probe.spans)
    if windows > 1 and signal.n * windows < probe.enough:
        windows = math.ceil(min(probe.enough / signal.n, LONGEST_SPAN))
    both = [value for value in (found(1), found(windows)) if value is not None]
    usual = shown(signal.expected)
    return Sensitivity(
        probe.finding, usual, found(1), min(both, key=lambda v: abs(v - (usual or 0)), default=None), windows
    )
