import numpy as np
import pytest
from sklearn.ensemble import BaggingRegressor, GradientBoostingRegressor, RandomForestClassifier
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LinearRegression

from benchmarks.interval_coverage import measure
from governance import uncertainty as u
from governance.errors import InputError
from governance.uncertainty import gaussian


@pytest.mark.parametrize(
    ("method", "task", "world", "repeats", "least", "most"),
    [
        ("wald", "binary", "linear", 150, 0.86, 0.94),
        ("bayesian", "binary", "linear", 12, 0.78, 1),
        ("bootstrap", "regression", "linear", 8, 0.75, 1),
        ("ensemble", "binary", "curved", 2, 0.8, 1),
        ("gaussian_process", "regression", "linear", 2, 0.86, 0.94),
        ("quantile", "regression", "curved", 2, 0.8, 0.92),
        ("conformal_quantile", "regression", "curved", 3, 0.86, 0.95),
        ("conformal", "regression", "curved", 100, 0.89, 0.91),
        ("conformal", "multiclass", "curved", 100, 0.89, 0.91),
    ],
)
def test_90_percent_intervals_hold_the_truth_about_that_often(method, task, world, repeats, least, most):
    assert least < measure(method, task, world, repeats)[0] <= most


def test_conformal_has_no_finite_bound_from_too_few_errors():
    eight, nine = (u.Conformal(np.zeros(n), np.arange(1, n + 1), 0.9) for n in (8, 9))
    assert (eight.intervals([0]).upper[0], nine.intervals([0]).upper[0]) == (np.inf, 9)
    assert "too few" in eight.doubt
    assert not nine.doubt


def test_venn_abers_equals_two_isotonic_fits_for_each_score():
    rng = np.random.default_rng(0)
    scores = rng.random(80).round(1 + rng.integers(2))
    y, new = rng.random(80) < scores, np.concatenate([scores[:15], rng.random(15), [-1, 2]])
    intervals = u.VennAbers(scores, y).intervals(new)
    for label, ours in enumerate((intervals.lower, intervals.upper)):
        slow = [IsotonicRegression().fit([*scores, s], [*y, label]).predict([s])[0] for s in new]
        assert ours == pytest.approx(slow)


@pytest.fixture(scope="module")
def wave():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(150, 1))
    y = np.sin(2 * x[:, 0]) + 0.3 * rng.normal(size=150)
    return (x - x.mean()) / x.std(), (y - y.mean()) / y.std(), np.linspace(-4, 4, 17)[:, None]


def test_an_exact_gaussian_process_equals_scikit_learns(wave):
    x, y, new = wave
    ours = u.GaussianProcess(x, y)
    mean, sd = GaussianProcessRegressor(ours.kernel, alpha=ours.noise, optimizer=None).fit(x, y).predict(new, True)
    assert ours.intervals(new).point == pytest.approx(mean, abs=1e-3)
    assert ours.intervals(new).sd == pytest.approx(np.sqrt(sd**2 + ours.noise), abs=1e-3)


def test_a_gaussian_process_for_a_probability_decides_as_scikit_learns(wave):
    x, y, new = wave
    ours = u.GaussianProcess(x, y > np.median(y))
    theirs = GaussianProcessClassifier(ours.kernel, optimizer=None).fit(x, y > np.median(y))
    assert ((ours.intervals(new).point > 0.5) == theirs.predict(new)).all()
    assert ours.intervals([[9]]).width > 0.9 > ours.intervals([[0.7]]).width


def test_a_sparse_gaussian_process_is_near_the_exact_one(wave, monkeypatch):
    x, y, new = wave
    exact = u.GaussianProcess(x, y).intervals(new[4:-4])
    monkeypatch.setattr(gaussian, "MOST_EXACT", 100)
    monkeypatch.setattr(gaussian, "_INDUCING", 30)
    assert u.GaussianProcess(x, y).intervals(new[4:-4]).upper == pytest.approx(exact.upper, abs=0.05)


def test_an_ensembles_point_is_its_own_prediction():
    x = np.random.default_rng(0).normal(size=(100, 3))
    forest = RandomForestClassifier(20, random_state=0).fit(x, np.where(x[:, 0] > 0, "yes", "no"))
    bagged = BaggingRegressor(LinearRegression(), max_features=2, random_state=0).fit(x, x.sum(axis=1))
    of_forest, of_bag = u.Ensemble(forest).intervals(x), u.Ensemble(bagged).intervals(x)
    assert of_forest.point == pytest.approx(forest.predict_proba(x)[:, 1])
    assert of_bag.point == pytest.approx(bagged.predict(x))
    assert (of_forest.of, of_bag.of, of_forest.stand_in) == ("probability", "mean", False)
    with pytest.raises(InputError, match="booster"):
        u.Ensemble(GradientBoostingRegressor(n_estimators=2).fit(x, x[:, 0]))


@pytest.mark.parametrize("method", [u.Wald, u.Bayesian, u.VennAbers, u.Conformal, u.Quantiles, u.GaussianProcess])
@pytest.mark.parametrize(
    ("x", "y", "level", "message"),
    [
        ([], [], 0.9, "an outcome for each row"),
        ([1, 2], [0], 0.9, "an outcome for each row"),
        ([1, np.nan], [0, 1], 0.9, "finite"),
        ([1, 2], [0, 1], 90, "between 0 and 1"),
    ],
)
def test_what_cannot_be_fitted_is_refused(method, x, y, level, message):
    with pytest.raises(InputError, match=message):
        method(x, y, level)


def test_the_support_leaves_out_a_hole_in_the_data_and_keeps_its_like():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(6_000, 2)) + rng.choice([-8, 8], (6_000, 1))
    support = u.Support(x[:3_000])
    assert support.holds(x[3_000:]).mean() == pytest.approx(0.99, abs=0.008)
    assert not support.holds([(0, 0), (8, -8), (np.nan, 8), (1e300, 8)]).any()
