"""Shares of a count."""

from math import sqrt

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
