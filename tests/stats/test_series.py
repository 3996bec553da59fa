"""The small statistics behind limits and charts, each against a library or a plain search."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from governance.stats import movement, spells, swarm
from governance.stats.movement import Signal


@pytest.fixture
def values():
    return np.random.default_rng(0).normal(size=101).round(1)


def test_the_typical_value_and_the_ranks_match_scipy(values):
    assert swarm.typical(values) == pytest.approx(stats.trim_mean(values, 0.25))
    assert swarm.ranks(values) == pytest.approx((stats.rankdata(values) - 0.5) / values.size)


def test_bunches_are_in_order_and_never_too_small(values):
    found = swarm.bunches(values, values > 0, fewest=10, most=50)
    assert min(map(len, found)) >= 10
    assert values[np.concatenate(found)].tolist() == sorted(values[values > 0])


def test_a_planted_interaction_is_found_and_a_mere_correlate_is_not():
    rng = np.random.default_rng(0)
    x, partner, noise = rng.normal(size=(3, 2_000))
    splits = [("correlate", x + noise > 0), ("partner", partner > 0)]
    assert swarm.strongest_interaction(x, x * np.sign(partner), splits) == "partner"
    assert swarm.strongest_interaction(x, x**2, splits) is None


def test_what_was_seen_twice_is_the_second_peak_of_a_rolling_mean(values):
    means = pd.Series(values).rolling(3).mean()
    second = [each.drop(range(each.idxmax() - 7, each.idxmax() + 8), errors="ignore").max() for each in (-means, means)]
    assert spells.twice_seen(values, 3) == pytest.approx(second)


def test_pooled_signals_give_the_mean_of_all_their_events(values):
    signals = [Signal(part.mean(), 0.0, part.size, 1.0) for part in np.split(values, [5, 40])]
    assert movement.pooled(signals).value == pytest.approx(values.mean())


def test_a_duration_is_the_least_squares_change_point(values):
    series = values + 2 * (np.arange(values.size) < 30)
    losses = [((series[:k] - 2) ** 2).sum() + (series[k:] ** 2).sum() for k in range(1, series.size)]
    assert movement.duration([Signal(value, 0.0, 1, 1.0) for value in series], 1.0) == np.argmin(losses) + 1
