"""The bound on what ordinary movement excuses.

A reference in which the outcomes swung wildly teaches limits so wide that a model could be ten times out and pass.
That is reason not to page anyone for one such window. It is no reason to call the window healthy.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from governance.checks.check import Probe
from governance.checks.judge import Verdict
from governance.findings import Status
from governance.stats.movement import Signal, reach

_CHECKS = ("calibration", "performance")
_TIMES = 3  # the least effect that matters
_CHANCE = 1e-6  # from sampling alone
_RUN = 7  # windows


def unexcused(verdict: Verdict, probe: Probe, history: Sequence[Signal | None]) -> Verdict:
    """Warn of a gross error that ordinary movement would cover, and breach on an unbroken run of them."""
    finding, side = verdict.finding, 1 if probe.signal.deviation > 0 else -1
    if finding.check not in _CHECKS or finding.status not in (Status.OK, Status.WARN) or side not in probe.sides:
        return verdict

    def gross(signal: Signal | None) -> bool:
        if signal is None or signal.n < probe.enough or side * signal.deviation < _TIMES * probe.least:
            return False
        return side * signal.deviation > reach(signal, 0.0, _CHANCE, side)

    run = len(list(takewhile(gross, [probe.signal, *history])))
    if run >= _RUN:
        reason = f"{probe.finding.reason} It has been far out, the same way, for {run} windows in a row."
        return replace(verdict, finding=replace(finding, status=Status.BREACH, reason=reason), strain=1.0, age=run)
    if run and finding.status is Status.OK:
        reason = f"{probe.finding.reason} That is far out, but the reference swung so widely that it is no breach yet."
        return replace(verdict, finding=replace(finding, status=Status.WARN, reason=reason))
    return verdict
