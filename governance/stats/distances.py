"""How far apart two samples are, given their counts in the same cells. Each distance is NaN if a sample is empty."""

from math import log, nan, sqrt

import numpy as np
from scipy.special import chdtrc, rel_entr

from governance.stats.base import Counts, Floats, Test


def psi(reference: Counts, current: Counts) -> float:
    """The population stability index.

    A cell that is empty on one side is given half an event, which keeps the index finite. It never gets more
    than the other side's share, or each rare level of a large reference would count against a small window.
    """
    if _either_empty(reference, current):
        return nan
    before, now = _shares(reference, current)
    before = np.where(before > 0, before, np.minimum(0.5 / reference.sum(), now))
    now = np.where(now > 0, now, np.minimum(0.5 / current.sum(), before))
    return float(((now - before) * np.log(now / before)).sum())


def jensen_shannon(reference: Counts, current: Counts) -> float:
    """The Jensen-Shannon distance in base 2: 0 for the same shares, 1 for no cell in common."""
    if _either_empty(reference, current):
        return nan
    before, now = _shares(reference, current)
    middle = (before + now) / 2
    divergence = (rel_entr(before, middle) + rel_entr(now, middle)).sum() / (2 * log(2))
    return sqrt(max(divergence, 0.0))  # rounding can leave it just under zero


def chi_square(reference: Counts, current: Counts) -> Test:
    """Pearson's test that both are samples of one population, without Yates's correction."""
    if _either_empty(reference, current):
        return Test(nan, nan, int(reference.sum() + current.sum()))
    m, n = int(reference.sum()), int(current.sum())
    before, now = _shares(reference, current)
    if before.size == 1:
        return Test(0.0, 1.0, m + n)
    statistic = m * n * float(((now - before) ** 2 / (m * before + n * now)).sum())
    return Test(statistic, float(chdtrc(before.size - 1, statistic)), m + n)


def ks(reference: Counts, current: Counts) -> float:
    """The Kolmogorov-Smirnov distance: the widest gap between cumulative shares, over cells in rising order."""
    if _either_empty(reference, current):
        return nan
    return float(np.abs(reference.cumsum() / reference.sum() - current.cumsum() / current.sum()).max())


def wasserstein(
    knots: Floats, reference_counts: Counts, reference_offsets: Floats, current_counts: Counts, current_offsets: Floats
) -> float:
    """The area between the two distribution functions, in the values' own units.

    K rising knots make 2K + 1 cells: below the first knot, equal to it, between it and the second, and so on
    to above the last. Each of the K + 1 open cells has an offset: the sum of its values' distances from its
    left knot, or for the first cell from the first knot, which is negative.

    The area is exact unless the functions cross inside an open cell, and then it is a little too small.
    """
    if _either_empty(reference_counts, current_counts):
        return nan
    widths = np.concatenate([[0.0], np.diff(knots), [0.0]])
    before = _areas(widths, reference_counts, reference_offsets)
    now = _areas(widths, current_counts, current_offsets)
    return float(np.abs(now - before).sum())


def _areas(widths: Floats, counts: Counts, offsets: Floats) -> Floats:
    """Integrate the distribution function over each open cell; over the last, the function less one."""
    areas: Floats = (counts.cumsum()[::2] * widths - offsets) / counts.sum()
    return areas


def _either_empty(reference: Counts, current: Counts) -> bool:
    if reference.shape != current.shape or not (np.minimum(reference, current) >= 0).all():
        raise ValueError("Both samples need a count, of zero or more, for each of the same cells.")
    return not (reference.any() and current.any())


def _shares(reference: Counts, current: Counts) -> tuple[Floats, Floats]:
    """Each sample's share of the cells that either has used."""
    used = reference + current > 0
    return reference[used] / reference.sum(), current[used] / current.sum()
