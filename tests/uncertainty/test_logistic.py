"""Logistic stand-ins against R's answers on iris and page-blocks."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from governance.uncertainty import Bayesian, Support, Wald, compare_resampling, operating_region

POINTS = [(7, 2), (5, 2), (2, 2), (2, 7), (7, 7)]
GRID = np.stack(np.meshgrid(*[np.arange(81) / 10] * 2), axis=-1).reshape(-1, 2)


@pytest.fixture(scope="module")
def iris():
    """Virginica against the rest, on sepal length and petal width."""
    data = load_iris()
    return data.data[:, [0, 3]], data.target == 2


@pytest.fixture(scope="module")
def blocks(public_data):
    frame = pd.read_csv(public_data / "page_blocks0.csv")
    return frame[["Height", "P_black"]], frame.Class == "positive"


def assert_matches(intervals, points):
    for ours, key in ((intervals.point, "p"), (intervals.lower, "lb"), (intervals.upper, "ub")):
        assert ours == pytest.approx([point[key] for point in points], abs=1e-6)


def test_wald_matches_r_on_iris(iris, expected):
    right, fit = expected("iris_wald")["converged"], Wald(*iris)
    assert fit.coefficients == pytest.approx(right["coef"], abs=1e-6)
    assert fit.covariance == pytest.approx(np.array(right["cov"]), rel=1e-6)
    assert_matches(fit.intervals(POINTS), right["points_z_exact"])
    assert (len(GRID), np.sum(fit.intervals(GRID).width < 0.25)) == (6_561, 5_741)
    assert not fit.doubt


def test_a_narrow_interval_far_from_the_data_is_outside_the_operating_region(iris):
    points = [(2, 7), (7, 7), (2, 2), (7, 2), (5, 0.2)]
    intervals = Wald(*iris).intervals(points)
    assert intervals.width[:2] == pytest.approx(0, abs=1e-9)
    assert operating_region(intervals, Support(iris[0]).holds(points)).tolist() == [False, False, False, True, True]


@pytest.mark.parametrize("seed", range(3))
def test_the_posterior_matches_r_on_iris_where_a_normal_approximation_does_not(iris, expected, seed):
    right, fit = expected("iris_bayes"), Bayesian(*iris, prior_sd=np.inf, draws=10_000, seed=seed)
    masses = [point["mass_above_0.8"] for point in right["importance_sampling"]["points"]]
    assert fit.intervals(POINTS).mass_above(0.8) == pytest.approx(masses, abs=0.01)
    assert not fit.doubt
    normal = Wald(*iris).intervals(POINTS).mass_above(0.8)
    assert normal == pytest.approx(right["laplace_mass_above_0.8"], abs=1e-5)


def test_the_prior_is_the_stated_one():
    x, y = np.tile([-1.0, 1, 1], 4), np.tile([0, 1, 1], 4)  # separated, so the prior alone holds the slope back
    a, b = np.meshgrid(np.linspace(-15, 15, 301), np.linspace(-10, 15, 301))
    odds = a[..., None] + b[..., None] * (x - x.mean()) / x.std()
    density = np.exp((y * odds - np.logaddexp(0, odds)).sum(axis=-1) - b**2 / 2 / 1.5**2)
    slopes = Bayesian(x, y, prior_sd=1.5, draws=4_000).coefficients[:, 1] * x.std()
    assert slopes.mean() == pytest.approx(np.average(b, weights=density), abs=0.05)


def test_fits_say_when_to_distrust_them():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 40))
    assert "separate" in Wald(x[:, 0], x[:, 0] > 0).doubt
    assert "worth only" in Bayesian(x, x[:, 0] > 0, prior_sd=10).doubt


def test_constant_and_repeated_columns_change_nothing(iris):
    x, y = iris
    padded = np.column_stack([x, 2 * x[:, 0], np.ones(len(x))])
    assert Wald(padded, y).intervals(padded).lower == pytest.approx(Wald(x, y).intervals(x).lower, abs=1e-8)


def test_page_blocks_matches_r(blocks, expected):
    right, fit = expected("page_blocks_logistic"), Wald(*blocks)
    assert fit.coefficients == pytest.approx(right["full"]["coef"], abs=1e-6)
    assert np.sqrt(fit.covariance.diagonal()) == pytest.approx(right["full"]["se"], abs=1e-6)
    assert_matches(fit.intervals([(110, 750), (110, 0.75)]), right["full"]["new_points"])
    bounds = np.quantile(Bayesian(*blocks, prior_sd=np.inf).coefficients, [0.025, 0.975], axis=0).T
    assert (np.abs(bounds - right["flat_prior_95"]).max(axis=1) < 0.3 * np.array(right["full"]["se"])).all()


def test_resampling_page_blocks_moves_errors_and_calibration_as_in_r(blocks, expected):
    right, tried = expected("page_blocks_logistic"), compare_resampling(*blocks)
    for ours, theirs, mean in zip(
        tried.values(), ("full", "oversampled", "undersampled"), ("full", "over", "under"), strict=True
    ):
        assert ours.errors == pytest.approx(right[theirs]["se"], rel=0.15)
        assert ours.mean_score == pytest.approx(right["mean_prediction_on_original"][mean], abs=0.02)
    plain, over, under = tried.values()
    assert over.log_odds_error < plain.log_odds_error < under.log_odds_error
    assert plain.observed_expected.value == pytest.approx(1)
    assert max(over.observed_expected.upper, under.observed_expected.upper) < 0.3
