import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import mean_pinball_loss

from governance.stats.decisions import Tried, compare_policies, escalate, priority, queue
from governance.stats.intervals import Intervals, crps, interval_score, rank_counts


def test_the_interval_score_is_the_sum_of_two_pinball_losses():
    y, lower, upper = np.random.default_rng(0).normal([[0], [-1], [1]], [[1], [0.1], [0.1]], (3, 200))
    pinball = mean_pinball_loss(y, lower, alpha=0.05) + mean_pinball_loss(y, upper, alpha=0.95)
    assert interval_score(y, lower, upper, 0.9).mean() == pytest.approx(pinball / 0.05)


def test_crps_is_half_the_squared_energy_distance():
    draws = np.sort(np.random.default_rng(0).normal(size=(3, 9)))
    y = np.array([0.0, 0.4, 5])
    right = [stats.energy_distance(row, [outcome]) ** 2 / 2 for row, outcome in zip(draws, y, strict=True)]
    assert crps(y, draws) == pytest.approx(right)


def test_a_tie_is_shared_among_its_ranks():
    assert rank_counts(np.array([2.0, 9]), np.array([[1.0, 2, 3]] * 2)) == pytest.approx([0, 0.5, 0.5, 1])


@pytest.mark.parametrize(("draws", "level"), [(5, 2 / 3), (19, 0.9), (50, 0.9)])
def test_intervals_from_few_draws_keep_the_level_that_they_state(draws, level):
    values = np.random.default_rng(0).normal(size=(20_000, draws + 1))
    intervals, y = Intervals.drawn(values[:, 1:], 0.9), values[:, 0]
    assert intervals.level == pytest.approx(level)
    assert np.mean((intervals.lower <= y) & (y <= intervals.upper)) == pytest.approx(level, abs=0.01)


def test_bounds_give_the_mass_of_the_normal_curve_that_they_came_from():
    normal = Intervals.normal([0.58, 0.7], [0.045, 0.1], 0.9)
    bounds = Intervals(normal.point, normal.lower, normal.upper, 0.9)
    for intervals in (normal, bounds):
        assert intervals.mass_above(0.6) == pytest.approx(stats.norm.sf(0.6, [0.58, 0.7], [0.045, 0.1]))


@pytest.mark.parametrize("by", ["z", "mass"])
def test_a_surer_lower_score_ranks_above_a_doubtful_higher_one(by):
    intervals = Intervals.normal([0.60, np.nan, 0.58], [0.048, 0.01, 0.005])
    assert queue(priority(intervals, 0.5, by), intervals.point).tolist() == [2, 0, 1]


def test_each_policy_escalates_its_own_events():
    intervals = Intervals.normal([0.58, 0.58, 0.62, 0.62], [0.045, 0.005, 0.045, 0.005])
    assert escalate(intervals, 0.6, "point").tolist() == [False, False, True, True]
    assert escalate(intervals, 0.6, "mass", 0.3).tolist() == [True, False, True, True]
    assert escalate(intervals, 0.6, "interval").tolist() == [False, False, False, True]


def test_a_crossed_interval_has_no_mass_and_clears_nothing():
    crossed = Intervals(np.array([0.8]), np.array([0.9]), np.array([0.7]))
    assert np.isnan([crossed.mass_above(0.5), priority(crossed, 0.5)]).all()
    assert not escalate(crossed, 0.5, "interval")


@pytest.mark.parametrize("first", [1, 10, 95, 100, 500])
def test_the_head_of_a_queue_is_that_of_the_whole(first):
    rng = np.random.default_rng(0)
    priorities, points = rng.choice([np.nan, -np.inf, 0, 1, np.inf], 100), rng.random(100)
    assert queue(priorities, points, first).tolist() == queue(priorities, points)[:first].tolist()


def test_policies_are_compared_on_the_labelled_events():
    intervals = Intervals.normal([0.58, 0.58, 0.7, 0.62, 0.9], [0.045, 0.005, 0.1, 0.005, 0.01])
    assert compare_policies(intervals, np.array([1, 1, 0, 1, np.nan]), 0.6, top=1) == {
        "point": Tried(4, 3, volume=2, hits=1, top=1, top_hits=0),
        "mass": Tried(4, 3, volume=3, hits=2, top=1, top_hits=1),
        "interval": Tried(4, 3, volume=1, hits=1, top=1, top_hits=1),
    }
