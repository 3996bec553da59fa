import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from governance.stats import regression
from governance.stats.base import Z
from governance.stats.regression import Errors
from governance.summaries.algebra import add


def sample(n=2_000, seed=0):
    rng = np.random.default_rng(seed)
    predictions = rng.gamma(3, 10, n)
    return rng.gamma(8, (1.2 * predictions + 3) / 8), predictions


@pytest.mark.parametrize("offset", [0, 1e9])
def test_errors_added_from_two_windows_match_scikit_learn_and_scipy(offset):
    y, p = (values + offset for values in sample())
    errors = add(Errors.of(y[:700], p[:700]), Errors.of(y[700:], p[700:]))
    assert errors.absolute.estimate().value == pytest.approx(metrics.mean_absolute_error(y, p))
    assert errors.squared.root().value == pytest.approx(metrics.root_mean_squared_error(y, p))
    assert regression.r_squared(errors) == pytest.approx(metrics.r2_score(y, p))
    assert regression.slope(errors).value == pytest.approx(stats.linregress(p, y).slope)
    assert regression.error_sd(errors).value == pytest.approx(np.std(y - p, ddof=1))
    assert errors.signed.skewness == pytest.approx(stats.skew(y - p))
    bias = errors.signed.estimate()
    assert (bias.lower, bias.upper) == pytest.approx(stats.norm.interval(0.95, np.mean(y - p), stats.sem(y - p)))


def test_the_slopes_error_is_whites_sandwich():
    y, p = sample()
    design = np.column_stack([np.ones(y.size), p])
    residuals, bread = y - design @ np.linalg.lstsq(design, y)[0], np.linalg.inv(design.T @ design)
    sandwich = bread @ (design.T * residuals**2) @ design @ bread * y.size / (y.size - 2)
    slope = regression.slope(Errors.of(y, p))
    assert (slope.upper - slope.value) / Z == pytest.approx(np.sqrt(sandwich[1, 1]), rel=0.01)


def test_the_interval_of_the_errors_sd_matches_a_bootstrap():
    y, p = sample()
    drawn = stats.bootstrap([y - p], np.std, n_resamples=1_000, method="percentile", rng=0).confidence_interval
    sd = regression.error_sd(Errors.of(y, p))
    assert sd.upper - sd.lower == pytest.approx(drawn.high - drawn.low, rel=0.1)


def test_the_fifths_match_a_plain_sort():
    y, p = sample()
    bands, fifths = Errors.of(y, p).bands.into(5), np.split((y - p)[np.argsort(p)], 5)
    for place, errors in enumerate(fifths):
        found = bands.error(place).mean, bands.error(place).sd, bands.size(place).mean, bands.width(place).mean
        right = errors.mean(), errors.std(ddof=1), np.abs(errors).mean(), np.abs(errors - errors.mean()).mean()
        assert found == pytest.approx(right)
