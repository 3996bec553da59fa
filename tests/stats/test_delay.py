import math

import numpy as np
import pytest
from scipy import stats

from governance.stats.delay import Development, plateau_start, shortfall_end, too_soon

DELAYS = {"exponential": stats.expon(scale=30), "gamma": stats.gamma(4, scale=10), "fixed lag": stats.uniform(59, 2)}


def ends(ratio, days, per_day=50, trials=30, wobble=0.0):
    """Simulate daily cohorts whose positives are `ratio(age)` times those expected."""
    rng, ages, expected = np.random.default_rng(0), np.arange(days) + 0.5, np.full(days, float(per_day))
    draws = (rng.poisson(expected * ratio(ages) * rng.lognormal(0, wobble, days)) for _ in range(trials))
    return np.array([np.inf if too_soon(ages, d, expected) else shortfall_end(ages, d, expected) for d in draws])


def watched(delay, until):
    rng, seen = np.random.default_rng(0), Development()
    for age in [*range(until)] * 3:
        seen = seen.after(age, age + 1, 100_000, rng.poisson(10_000 * (delay.cdf(age + 1) - delay.cdf(age))))
    return seen


@pytest.mark.parametrize("name", DELAYS)
def test_watching_cohorts_finds_scipys_95th_percentile_of_the_delay(name):
    assert 0.95 <= watched(DELAYS[name], 300).end(0.1) / DELAYS[name].ppf(0.95) <= 1.2  # ages are in bands of 19%


def test_no_end_is_in_sight_while_the_oldest_cohorts_still_gain():
    assert watched(DELAYS["exponential"], 60).end(0.1) == math.inf


def test_a_correction_or_two_is_no_delay():
    assert Development().after(20, 21, 1_000, 5).after(3, 4, 1_000, 1).end(0.1) == 0


@pytest.mark.parametrize("name", DELAYS)
def test_one_look_at_a_year_of_cohorts_finds_it_too_and_errs_toward_waiting(name):
    ratios = ends(DELAYS[name].cdf, 365) / DELAYS[name].ppf(0.95)
    assert ratios.min() >= 0.85
    assert ratios.max() <= 1.5


@pytest.mark.parametrize("days", [1, 2, 5, 14, 40])
@pytest.mark.parametrize("name", DELAYS)
def test_a_history_shorter_than_the_delay_is_never_called_final(name, days):
    assert (ends(DELAYS[name].cdf, days) > days).all()


@pytest.mark.parametrize(
    "ratio",
    [
        np.ones_like,
        lambda age: np.full_like(age, 0.2),
        lambda age: np.where(age < 10, 0.5, 1),
        lambda age: np.where(age < 10, 2, 1),
    ],
    ids=["right", "class weighted", "risk halved", "risk doubled"],
)
def test_a_wrong_model_with_prompt_labels_is_not_excused_as_delay(ratio):
    assert (ends(ratio, 60, wobble=0.1) == 0).mean() >= 0.95


def test_two_weeks_are_enough_to_tell_scores_that_are_too_high_from_delay():
    assert (ends(lambda age: np.full_like(age, 0.2), 14, wobble=0.1) == 0).mean() >= 0.9


def test_the_plateau_starts_after_the_young_cohorts_whatever_an_old_one_lost():
    assert plateau_start(np.array([0.0, 0.2, 0.5, 0.7, 0.7, 0.7, 0.7, 0.7, 0.7, 0.7]), 0.7) == 3
    assert plateau_start(np.array([0.0, *[0.7] * 10, 0.0, 0.7]), 0.7) == 1
