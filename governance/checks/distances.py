"""The familiar drift distances. They are reported, not judged: what is large for one depends on the sample's size."""

import numpy as np

from governance.checks.check import Measured, Metric
from governance.findings import Finding, Status
from governance.stats import distances
from governance.stats.base import Counts
from governance.summaries.histogram import Histogram
from governance.summaries.levels import Levels
from governance.summaries.shape import Shape
from governance.words import number, percent


def of_numbers(name: str, now: Histogram, shape: Shape, wasserstein: float) -> Measured:
    yield from _of_bins(name, shape.grid.by_decile(shape.histogram), shape.grid.by_decile(now), "deciles")
    gap = distances.ks(shape.histogram.counts, now.counts)
    yield Finding("drift", "ks", gap, f"The cumulative shares differ by {percent(gap)} at most.", column=name, n=now.n)
    reason = f"Values moved by {number(wasserstein)} on average."
    yield Finding("drift", "wasserstein", wasserstein, reason, column=name, n=now.n)


def of_levels(name: str, now: Levels, before: Levels) -> Measured:
    then, current = (np.append(levels.counts, [levels.unseen, levels.missing]) for levels in (before, now))
    yield from _of_bins(name, then, current, "levels")


def unavailable(name: str, status: Status, reason: str, *, numeric: bool) -> Measured:
    for metric in METRICS:
        if numeric or metric.name not in ("ks", "wasserstein"):
            yield Finding("drift", metric.name, None, reason, status, name)


def _of_bins(name: str, then: Counts, now: Counts, bins: str) -> Measured:
    n, test = int(now.sum()), distances.chi_square(then, now)
    psi, noise = distances.psi(then, now), (np.count_nonzero(then + now) - 1) * (1 / n + 1 / then.sum())
    reason = f"PSI is {number(psi)} over the reference's {bins}; sampling alone would give about {number(noise, 2)}."
    yield Finding("drift", "psi", psi, reason, column=name, n=n)
    distance = distances.jensen_shannon(then, now)
    reason = f"The shares of the {bins} are {number(distance)} apart, on a scale from 0 to 1."
    yield Finding("drift", "jensen_shannon", distance, reason, column=name, n=n)
    reason = f"If events were independent draws from one population, p would be {number(test.p_value, 2)}."
    yield Finding("drift", "chi_square", test.statistic, reason, column=name, n=n)


METRICS = (
    Metric(
        "psi",
        "PSI",
        "Population stability index over the reference's deciles, closed on the right, or over its levels. Missing, "
        "invalid and unseen values have bins of their own, and an empty bin counts as half an event.",
        "higher",
    ),
    Metric("ks", "Kolmogorov-Smirnov", "The widest gap between the cumulative shares, to about 0.001.", "higher"),
    Metric("wasserstein", "Wasserstein", "How far values moved on average, in the column's units.", "higher"),
    Metric("jensen_shannon", "Jensen-Shannon", "The base-2 distance over the bins of PSI, from 0 to 1.", "higher"),
    Metric("chi_square", "Chi-square", "Pearson's two-sample statistic over the bins of PSI.", "higher"),
)
