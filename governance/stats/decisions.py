"""Escalating and ranking events by their intervals as well as their scores."""

from dataclasses import dataclass
from typing import get_args

import numpy as np

from governance.stats.base import Counts, Estimate, Floats
from governance.stats.choices import MASS_LEVEL, TOP, Policy, Ranking
from governance.stats.intervals import Intervals, Mask, standardised
from governance.stats.proportions import share


def escalate(
    intervals: Intervals,
    threshold: float,
    policy: Policy = "point",
    mass_level: float = MASS_LEVEL,
    scores: Floats | None = None,
) -> Mask:
    """Mark the events whose point, or enough of whose mass, or whose whole interval reaches the threshold.

    `scores` are the points, where those of the intervals are not the production model's.
    """
    match policy:
        case "point":
            return (intervals.point if scores is None else scores) >= threshold
        case "mass":
            return intervals.mass_above(threshold) >= mass_level
        case "interval":
            return (intervals.lower >= threshold) & (intervals.width >= 0)
    raise ValueError(f"There is no policy {policy!r}. Choose point, mass or interval.")


def priority(intervals: Intervals, baseline: float, by: Ranking = "z") -> Floats:
    """Return what to sort a queue by, highest first: SDs above the baseline, or the mass above it."""
    match by:
        case "z":
            return np.where(intervals.width >= 0, standardised(intervals.point - baseline, intervals.sd), np.nan)
        case "mass":
            return intervals.mass_above(baseline)
    raise ValueError(f"There is no ranking {by!r}. Choose z or mass.")


def queue(priorities: Floats, points: Floats, first: int | None = None) -> Counts:
    """Return the places of the `first` events of a queue, or of all. Points break ties, and NaN comes last."""
    behind, places = np.where(np.isnan(priorities), np.inf, -priorities), np.arange(priorities.size)
    if first is not None and first < places.size:
        places = np.flatnonzero(behind <= np.partition(behind, first - 1)[first - 1])
    return places[np.lexsort([-points[places], -priorities[places]])][:first]


@dataclass(frozen=True)
class Tried:
    """What one policy would have done with some labelled events. The counts of several windows add up."""

    events: int
    positives: int
    volume: int  # events escalated
    hits: int  # the positives among them
    top: int  # the first k of them in the queue, or all if there are fewer
    top_hits: int

    @property
    def precision(self) -> Estimate:
        return share(self.hits, self.volume)

    @property
    def recall(self) -> Estimate:
        return share(self.hits, self.positives)


def compare_policies(
    intervals: Intervals,
    y: Floats,
    threshold: float,
    *,
    mass_level: float = MASS_LEVEL,
    baseline: float | None = None,
    rank: Ranking = "z",
    top: int = TOP,
    scores: Floats | None = None,
) -> dict[str, Tried]:
    """Try each policy on the events that have a sound interval and a label of 1 or 0.

    The point policy knows no uncertainty, so its queue is in order of score.
    """
    y, scores = np.asarray(y), intervals.point if scores is None else scores
    usable, positive = np.isfinite(y) & (intervals.width >= 0), y == 1
    priorities = priority(intervals, threshold if baseline is None else baseline, rank)
    counts = int(np.count_nonzero(usable)), int(np.count_nonzero(usable & positive))

    def tried(policy: Policy) -> Tried:
        marked = np.flatnonzero(escalate(intervals, threshold, policy, mass_level, scores) & usable)
        hits, points = positive[marked], scores[marked]
        first = hits[queue(points if policy == "point" else priorities[marked], points, top)]
        return Tried(*counts, marked.size, int(hits.sum()), first.size, int(first.sum()))

    return {policy: tried(policy) for policy in get_args(Policy)}
