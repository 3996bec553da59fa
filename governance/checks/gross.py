"""The bound on what ordinary movement excuses.

A reference in which the outcomes swung wildly teaches limits so wide that a model could be ten times out and pass.
That is reason not to page anyone for one such window. It is no reason to call the window healthy.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import takewhile

from governance.checks.check import Probe
from governance.checks.judge import Verdict
from governance.findings import Status
from governance.stats.movement import Movement, Signal, pooled, reach

_CHECKS = ("calibration", "performance")
_TIMES = 3  # the least effect that matters
_CHANCE = 1e-6  # from sampling alone
_BLOCKS = 4  # runs of windows, where single ones are too small or too uneven to make a run
_UNSETTLED = 0.75  # a strain at which an incident does not count a window as calm


def unexcused(
    verdict: Verdict, probe: Probe, history: Iterable[Signal | None], learned: Movement | None, step: timedelta
) -> Verdict:
    """Warn of a gross error that ordinary movement would cover, and breach on an unbroken run of them."""
    finding = verdict.finding
    harmful = finding.check in _CHECKS or finding.metric == "coverage"
    if not harmful or finding.status not in (Status.OK, Status.WARN):
        return verdict
    signals = [probe.signal, *history]
    run = 7 if step < timedelta(weeks=1) else 2 if step < timedelta(weeks=4) else 1
    single, blocks = (max(_run(probe, signals, size, side) for side in probe.sides) for size in (1, run))
    recovered = max(side * probe.signal.deviation for side in probe.sides) < probe.least
    # Slopes within single windows can be far from 1 while that of all of them together is right.
    habitual = learned is not None and probe.anchored and abs(learned.offset) >= _TIMES * probe.least
    if single >= run or (blocks >= _BLOCKS and probe.tries == 1 and not recovered and not habitual):
        age = max(single, blocks * run)
        told = f"It has been far out, the same way, over the last {age} windows" if age > 1 else "That is far out"
        reason = f"{probe.finding.reason} {told}."
        return replace(verdict, finding=replace(finding, status=Status.BREACH, reason=reason), strain=1.0, age=age)
    if single and finding.status is Status.OK:
        reason = f"{probe.finding.reason} That is far out, but the reference swung so widely that it is no breach yet."
        finding = replace(finding, status=Status.WARN, reason=reason)
    return replace(verdict, finding=finding, strain=max(verdict.strain, _UNSETTLED if single else 0))


def _run(probe: Probe, signals: Sequence[Signal | None], size: int, side: int) -> int:
    """Count the blocks of `size` windows, from the latest back, that are each far out to one side."""

    def gross(start: int) -> bool:
        present = [signal for signal in signals[start : start + size] if signal]
        if (
            not present
            or (signal := pooled(present)).n < probe.enough
            or side * signal.deviation < _TIMES * probe.least
        ):
            return False
        return side * signal.deviation > reach(signal, 0.0, _CHANCE, side)

    return len(list(takewhile(gross, range(0, len(signals) - size + 1, size))))
