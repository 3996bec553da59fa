import numpy as np
import pytest
from scipy import stats

from governance.stats.movement import Movement, Signal, learn, reach

WEEK = {"weekday": np.arange(56) % 7, "weekend": (np.arange(56) % 7 >= 5).astype(int)}


def series(rng, size, sd, correlation=0.5):
    effects = rng.normal(0, sd, size)
    for i in range(1, size):
        effects[i] = correlation * effects[i - 1] + np.sqrt(1 - correlation**2) * effects[i]
    return effects


def signals(values, n=2_000):
    return [Signal(value, 0.0, n, 1.0) for value in values]


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("p", [1e-4, 0.01, 0.3, 0.5, 0.97])
@pytest.mark.parametrize("n", [20, 200, 50_000])
def test_a_shares_limit_is_no_looser_than_the_exact_binomial_tail(n, p, side):
    limit = n * (p + side * reach(Signal(p, p, n, share=True), 0.0, 1e-6, side))
    chance = stats.binom.sf(np.floor(limit), n, p) if side > 0 else stats.binom.cdf(np.ceil(limit) - 1, n, p)
    assert chance <= 1.1e-6
    exact = stats.binom.isf(1e-6, n, p) if side > 0 else stats.binom.ppf(1e-6, n, p)
    assert abs(np.clip(limit, 0, n) - n * p) <= 1.35 * abs(exact - n * p) + 2


def test_the_variance_of_a_span_is_that_of_an_autoregression():
    lags = np.abs(np.subtract.outer(np.arange(7), np.arange(7)))
    assert Movement(2.0, 0.6).over(7) == pytest.approx(2.0 * (0.6**lags).mean())


def test_the_learned_variance_bounds_the_true_one_without_wasting_much():
    rng = np.random.default_rng(1)
    noisy = (series(rng, 56, 0.05) + rng.normal(0, 2_000**-0.5, 56) for _ in range(300))
    ratios = np.array([learn(signals(values), WEEK, least=0.15).variance for values in noisy]) / 0.05**2
    assert (ratios >= 1).mean() > 0.88
    assert np.median(ratios) < 2


def test_a_weekend_effect_is_expected_rather_than_counted_as_movement():
    values = 0.5 * WEEK["weekend"] + np.random.default_rng(2).normal(0, 2_000**-0.5, 56)
    movement = learn(signals(values), WEEK, least=0.15)
    assert movement.usual({"weekday": 6, "weekend": 1}) == pytest.approx(0.5, abs=0.03)
    assert movement.variance < 0.03**2


def test_one_wild_window_does_not_widen_the_limits():
    values = np.random.default_rng(3).normal(0, 2_000**-0.5, 56)
    values[20] = 5
    assert learn(signals(values), WEEK, least=0.15).variance < 0.03**2


def test_a_short_reference_teaches_nothing():
    assert learn(signals(np.zeros(7)), {}, least=0.15) is None
