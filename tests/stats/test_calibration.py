import numpy as np
import pandas as pd
import pytest
from scipy import integrate, optimize, stats
from scipy.special import expit, logit
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from governance.stats import calibration
from governance.stats.base import Z
from governance.stats.tally import Tally

NIAMEY = ["ENS", "EPC", "EMOS", "Logistic"]


@pytest.fixture(scope="module")
def niamey(public_data):
    days = pd.read_csv(public_data / "niamey_precip_2016.csv")
    return {name: Tally.of(days.obs, days[name]) for name in NIAMEY}


@pytest.fixture(scope="module", params=["NBA", *NIAMEY])
def forecasts(request, public_data, expected, niamey):
    """Real forecasts, and what R makes of them."""
    if request.param in niamey:
        return niamey[request.param], expected("niamey_corp")["computed"][request.param]
    games = pd.read_csv(public_data / "fte_nba_games.csv.gz")
    return Tally.of(games.prob1_outcome, games.prob1), expected("nba_calibration")


def test_scores_match_r(forecasts):
    tally, r = forecasts
    corp, z = calibration.corp(tally), calibration.spiegelhalter(tally)
    assert calibration.brier(tally).value == pytest.approx(r["brier"])
    assert calibration.log_loss(tally).value == pytest.approx(float(r["log_loss"]))
    assert calibration.observed_expected(tally).value == pytest.approx(r["events"] / r["n"] / r["mean_p"])
    assert {"z": z.statistic, "p": z.p_value} == pytest.approx(r["spiegelhalter_all_rows"], rel=1e-6, abs=0)
    assert [corp.mcb, corp.dsc, corp.unc] == pytest.approx([r["corp_brier"][part] for part in ("MCB", "DSC", "UNC")])


def test_logistic_fits_match_r(forecasts):
    tally, r = forecasts
    line, glm = calibration.calibration_line(tally), r["calibration_glm"]
    fits = [line.intercept, line.slope, calibration.in_the_large(tally)]
    assert [fit.value for fit in fits] == pytest.approx([glm["intercept"], glm["slope"], glm["in_the_large"]])
    assert [(fit.upper - fit.value) / Z for fit in fits] == pytest.approx(
        [*glm["se"], glm["in_the_large_se"]], abs=1e-6
    )
    assert line.slope.n == r["n"] - r["n_p_exactly_0_or_1"]


def test_deciles_and_ece_match_r(forecasts):
    tally, r = forecasts
    bins, groups = calibration.deciles(tally), r["hosmer_lemeshow"]
    assert (list(bins.counts), list(bins.positives)) == (groups["n"], groups["observed"])
    assert bins.counts * bins.scores == pytest.approx(groups["expected"])
    assert calibration.ece(tally) == pytest.approx(r["ece_deciles"])


@pytest.mark.parametrize("name", NIAMEY)
def test_corp_matches_the_published_figures(niamey, expected, name):
    corp = calibration.corp(niamey[name])
    assert [corp.mcb, corp.dsc, corp.unc] == pytest.approx(
        expected("niamey_corp")["published_MCB_DSC_UNC"][name], abs=5e-4
    )


def test_corp_fits_the_curve_that_scikit_learn_does():
    rng = np.random.default_rng(0)
    p = rng.random(400).round(2)
    y = rng.binomial(1, p**2)
    assert calibration.corp(Tally.of(y, p)).fitted == pytest.approx(
        IsotonicRegression().fit(p, y).predict(np.unique(p))
    )


def test_deciles_of_tied_scores_match_pandas():
    p = np.random.default_rng(0).choice([0.1, 0.2, 0.3, 0.4, 0.9], 200, p=[0.25, 0.02, 0.4, 0.03, 0.3])
    counts = pd.qcut(p, 10, duplicates="drop").value_counts()
    assert list(calibration.deciles(Tally.of(np.zeros(200), p)).counts) == list(counts[counts > 0])


def test_a_certain_forecast_that_was_right_loses_nothing():
    y, p = [0, 1, 1, 0], [0, 1, 0.6, 0.3]
    assert calibration.log_loss(Tally.of(y, p)).value == pytest.approx(log_loss(y, p))  # scikit-learn


@pytest.mark.parametrize(
    ("n", "intercept", "slope"), [(500, -200, 20), (500, 20, 1), (500, 0, -8), (500, 0, 0.01), (40_000, -3, 2)]
)
def test_the_fits_find_their_way_from_a_confidently_wrong_model(n, intercept, slope):
    rng = np.random.default_rng(0)
    truth = rng.normal(size=n)
    y, p = rng.binomial(1, expit(truth)), expit(intercept + slope * truth)
    x, tally = logit(p), Tally.of(y, p)
    oracle = LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-12).fit(x[:, None], y)
    line = calibration.calibration_line(tally)
    assert (line.intercept.value, line.slope.value) == pytest.approx((oracle.intercept_[0], oracle.coef_[0, 0]))
    shift = optimize.brentq(lambda shift: (y - expit(x + shift)).sum(), -999, 999)
    assert calibration.in_the_large(tally).value == pytest.approx(shift)


def test_the_line_is_found_when_a_single_pair_prevents_separation():
    p = np.linspace(0.01, 0.99, 20_000)
    y = (p > 0.5).astype(int)
    y[[9_998, 10_001]] = 1, 0
    line = calibration.calibration_line(Tally.of(y, p))
    residuals = y - expit(line.intercept.value + line.slope.value * logit(p))
    assert (residuals.sum(), residuals @ logit(p)) == pytest.approx((0, 0), abs=1e-8)  # the likelihood equations


@pytest.mark.parametrize("y", [[0, 0, 1, 1], [1, 1, 0, 0], [0, 1, 0, 1]])
def test_separated_outcomes_have_no_line(y):
    assert np.isnan(calibration.calibration_line(Tally.of(y, [0.2, 0.5, 0.5, 0.8])).slope.value)


def test_kuiper_matches_a_search_of_every_range_of_scores():
    rng = np.random.default_rng(0)
    p = rng.random(100).round(1)
    y = rng.binomial(1, p**2)
    widest = max(abs((y - p)[(low <= p) & (p <= high)].sum()) for low in set(p) for high in set(p))
    result = calibration.kuiper(Tally.of(y, p))
    assert result.statistic == pytest.approx(widest / np.sqrt((p * (1 - p)).sum()))
    assert result.p_value == calibration._brownian_range_exceeds(result.statistic)


def test_kuipers_null_has_the_mean_range_of_brownian_motion():
    mean, _ = integrate.quad(calibration._brownian_range_exceeds, 0, 40, points=[1, 2, 5])
    assert mean == pytest.approx(2 * np.sqrt(2 / np.pi), abs=1e-5)  # Feller, 1951


def test_kuipers_null_reaches_the_far_tail():
    statistic = stats.norm.isf(1e-9 / 8)  # from the series' first term
    assert calibration._brownian_range_exceeds(statistic) == pytest.approx(1e-9, rel=1e-8, abs=0)


@pytest.mark.parametrize(("n", "a", "b"), [(200, 1, 1), (1_000, 1, 500), (1_000, 0.1, 0.1)])
def test_the_ece_floor_matches_simulated_perfect_models(n, a, b):
    rng = np.random.default_rng(0)
    p = rng.beta(a, b, n)
    tallies = [Tally.of(rng.random(n) < p, p) for _ in range(400)]
    assert calibration.ece_floor(tallies[0]) == pytest.approx(np.mean([calibration.ece(t) for t in tallies]), rel=0.06)
