"""Do the features still move together as they did? A bad join can leave every column looking healthy."""

import math
from dataclasses import replace

import numpy as np

from governance.checks.check import Evidence, Measure, Measured, Metric, Probe
from governance.findings import Finding
from governance.runs import Stage
from governance.stats.movement import Signal
from governance.summaries.dependence import Dependence, features, pairs

_LEAST = 0.25
_MOST_FOLLOWED = 12  # pairs with a signal of their own; the rest share one
_RELATED = 0.3
_VARIANCE = 1.2  # of one event's part in Fisher's z: 1 for normal values, and more for coarse ranks


def measure(evidence: Evidence) -> Measured:
    now, before = evidence.summary.dependence, evidence.profile.summary.dependence if evidence.profile else None
    if now is None or before is None:
        return
    names, (first, second) = features(evidence.model), pairs(now.squares.size)
    changes = np.abs(_fisher(now.correlations) - _fisher(before.correlations))
    strength = np.nan_to_num(np.abs(before.correlations))
    related = np.flatnonzero(strength >= _RELATED)
    followed = related[np.argsort(-strength[related], kind="stable")[:_MOST_FOLLOWED]]
    for pair in followed[np.isfinite(changes[followed])]:
        both = names[first[pair]], names[second[pair]]
        probe = _probe(now, before, pair, *both)
        for name, other in (both, both[::-1]):
            yield replace(probe, finding=replace(probe.finding, column=name), part=other)
    changes[followed] = np.nan
    if others := int(np.isfinite(changes).sum()):
        pair = np.nanargmax(changes)
        yield _greatest(_probe(now, before, pair, names[first[pair]], names[second[pair]]), others)


def _probe(now: Dependence, before: Dependence, pair: np.intp, one: str, other: str) -> Probe:
    current, was = float(now.correlations[pair]), float(before.correlations[pair])
    reason = f"The rank correlation of {one} and {other} is {current:.2f}, against {was:.2f} in the reference."
    return Probe(
        Finding("drift", "correlation", current - was, reason, n=now.rows),
        Signal(float(_fisher(current)), float(_fisher(was)), now.rows, _VARIANCE, before.rows),
        _LEAST,
        negligible=abs(current - was) < _LEAST / 2,
        shown=lambda z: math.tanh(z) - was,
    )


def _greatest(probe: Probe, among: int) -> Probe:
    """Judge a pair as the one that changed most. Which that is differs from window to window."""
    signal, side = probe.signal, math.copysign(1, probe.signal.deviation)
    return replace(
        probe,
        signal=replace(signal, value=abs(signal.deviation), expected=0.0),
        sides=(1,),
        tries=2 * among,
        spans=(1,),
        shown=lambda change: probe.shown(signal.expected + side * change),
    )


def _fisher(correlation: np.ndarray | float) -> np.ndarray:
    return np.asarray(np.arctanh(np.clip(correlation, -0.95, 0.95)))


_METRIC = Metric(
    "correlation",
    "Correlation",
    "The greatest change in the rank correlation of two numeric features, over the reference's deciles.",
    "either",
    "0.25 on Fisher's scale, and at least 0.125",
)
MEASURES = (Measure("drift", Stage.INPUTS, measure, (_METRIC,)),)
