"""Escalating and ranking events by their intervals as well as their scores."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from governance.errors import InputError, suggest
from governance.stats.base import Estimate, Floats
from governance.stats.intervals import Intervals, Mask, standardised
from governance.stats.proportions import share

Policy = Literal["point", "mass", "interval"]
Ranking = Literal["z", "mass"]
POLICIES: tuple[Policy, ...] = get_args(Policy)
RANKINGS: tuple[Ranking, ...] = get_args(Ranking)


def escalate(intervals: Intervals, threshold: float, policy: Policy = "point", mass_level: float = 0.3) -> Mask:
    """Mark the events whose point, or enough of whose mass, or whose whole interval reaches the threshold."""
    if policy not in POLICIES:
        raise InputError(f"There is no policy {policy!r}. {suggest(policy, POLICIES)}")
    if policy == "mass":
        return intervals.mass_above(threshold) >= mass_level
    return (
        intervals.point >= threshold if policy == "point" else (intervals.lower >= threshold) & (intervals.width >= 0)
    )


def priority(intervals: Intervals, baseline: float, by: Ranking = "z") -> Floats:
    """Return what to sort a queue by, highest first: SDs above the baseline, or the mass above it."""
    if by not in RANKINGS:
        raise InputError(f"There is no ranking {by!r}. {suggest(by, RANKINGS)}")
    if by == "mass":
        return intervals.mass_above(baseline)
    return np.where(intervals.width >= 0, standardised(intervals.point - baseline, intervals.sd), np.nan)


@dataclass(frozen=True)
class Tried:
    """What one policy would have done."""

    volume: int  # events escalated, labelled or not
    precision: Estimate
    recall: Estimate
    top: Estimate  # the share of positives among the first k labelled events that it escalates


def compare_policies(escalated: dict[str, Mask], priorities: Floats, y: Floats, k: int = 100) -> dict[str, Tried]:
    """Set each policy's escalations against labels of 1, 0 and NaN for unknown, in a queue sorted by priority."""
    queue = np.argsort(-priorities, kind="stable")
    queue, positives = queue[np.isfinite(y[queue])], int(np.sum(y == 1))
    tried = {}
    for name, marked in escalated.items():
        found = y[queue[marked[queue]]]
        hits, first = int(found.sum()), found[:k]
        precision, recall = share(hits, found.size), share(hits, positives)
        tried[name] = Tried(int(marked.sum()), precision, recall, share(int(first.sum()), first.size))
    return tried
