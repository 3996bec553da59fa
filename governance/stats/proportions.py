"""Shares of a count."""

from math import exp, hypot, log, sqrt

from governance.stats.base import Estimate, Z


def share(hits: int, n: int) -> Estimate:
    """The share of hits, with Wilson's interval, which stays honest at none and at all."""
    hits, n = int(hits), int(n)
    if not 0 <= hits <= n:
        raise ValueError(f"{hits} hits cannot come from {n} events.")
    if n == 0:
        return Estimate.undefined(n)
    centre = (hits + Z**2 / 2) / (n + Z**2)
    reach = Z * sqrt(hits * (n - hits) / n + Z**2 / 4) / (n + Z**2)
    return Estimate(hits / n, centre - reach if hits else 0.0, centre + reach if hits < n else 1.0, n)


def difference(one: Estimate, other: Estimate) -> Estimate:
    """The difference of two independent estimates, with an interval that keeps their skew.

    On two of Wilson's intervals this is Newcombe's hybrid score interval.
    """
    value = one.value - other.value
    below = hypot(one.value - one.lower, other.upper - other.value)
    above = hypot(one.upper - one.value, other.value - other.lower)
    return Estimate(value, value - below, value + above, one.n)


def ratio(one: Estimate, other: Estimate) -> Estimate:
    """The ratio of two independent shares: their `difference` on the log scale."""
    if not (one.n and other.value > 0):
        return Estimate.undefined(one.n)
    if one.value == 0:
        return Estimate(0.0, 0.0, one.upper / other.value, one.n)
    gap = difference(*(Estimate(log(e.value), log(e.lower), log(e.upper), e.n) for e in (one, other)))
    return Estimate(one.value / other.value, exp(gap.lower), exp(gap.upper), one.n)
