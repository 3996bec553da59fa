from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial import ConvexHull
from sklearn.metrics import confusion_matrix

from governance.stats import calibration, ranking, reversal, spread
from governance.stats.proportions import difference, ratio, share
from governance.stats.tally import Tally


@pytest.fixture(scope="module")
def lopsided():
    events = pd.read_csv(Path(__file__).parents[1] / "data" / "lopsided_fraud.csv")
    return Tally.of(events.ground_truth == "good", events.goodness_score)


def test_the_hull_of_the_lopsided_file_matches_r(lopsided, expected):
    r, curve = expected("lopsided_fraud"), reversal.roc(lopsided)
    corners = np.array([(vertex["fpr"], vertex["tpr"]) for vertex in r["hull"]["vertices"]])
    assert curve.hull == pytest.approx(np.interp(curve.false_positives, *corners.T))
    assert curve.scores == pytest.approx((r["hull"]["vertices"][1]["threshold_ge"], r["top_row"]["score"]))
    assert spread.brown_forsythe(lopsided).p_value == pytest.approx(r["brown_forsythe"]["p"], rel=1e-6, abs=0)


def test_the_lopsided_densities_cross_twice_and_equal_spreads_once(lopsided, expected):
    theory = expected("lopsided_fraud")["theory"]["density_crossings_equal_weight"]
    assert spread.densities(lopsided).crossings == pytest.approx(theory, abs=0.4)
    labels = np.arange(4_000) % 2
    equal = Tally.of(labels, np.random.default_rng(0).normal(labels))
    assert spread.densities(equal).crossings == pytest.approx([0.5], abs=0.15)


def test_tied_scores_match_scipy():
    rng = np.random.default_rng(0)
    scores = rng.random(300).round(2)
    labels = rng.binomial(1, scores)
    tally = Tally.of(labels, scores)
    test = spread.brown_forsythe(tally)
    assert (test.statistic, test.p_value) == pytest.approx(stats.levene(scores[labels == 1], scores[labels == 0]))
    curve = reversal.roc(tally)
    area = ConvexHull([*zip(curve.false_positives, curve.true_positives, strict=True), (1, 0)]).volume
    assert np.trapezoid(curve.hull, curve.false_positives) == pytest.approx(area)
    assert calibration.mean_residual(tally).value == pytest.approx((labels - scores).mean())
    rates = [rate(tally, 0.5).value for rate in (ranking.false_positive_rate, ranking.false_negative_rate)]
    matrix = confusion_matrix(labels, scores >= 0.5, normalize="true")
    assert rates == pytest.approx([matrix[0, 1], matrix[1, 0]])


def test_the_densities_match_scipy():
    labels = np.arange(1_000) % 2
    scores = np.random.default_rng(0).normal(labels, 1 + labels)
    found = spread.densities(Tally.of(labels, scores))
    kernel = stats.gaussian_kde(scores[labels == 1], bw_method=1.06 * 500**-0.2)
    assert found.positives == pytest.approx(kernel(found.scores))


def test_binormal_r_is_where_the_true_roc_curve_crosses_the_diagonal(expected):
    even = stats.norm.ppf((np.arange(100_000) + 0.5) / 100_000)
    good, fraud = (spread.moments(scores, np.ones(even.size, int)) for scores in (even, 2 * even - 1.5))
    crossing = expected("lopsided_fraud")["theory"]["roc_crosses_diagonal"]["rate"]
    assert stats.norm.cdf(spread.binormal_r(good, fraud)) == pytest.approx(crossing, rel=1e-3)


@pytest.mark.parametrize("counts", [(20, 4, 4980, 21), (10, 0, 90, 5), (50_000, 10_300, 450_000, 90_000)])
def test_a_band_is_tested_as_fisher_would(counts):
    n, surprises, rest, others = counts
    exact = stats.fisher_exact([[surprises, n - surprises], [others, rest - others]], alternative="greater").pvalue
    assert np.exp(reversal.Band(False, 0, *counts).log_p()) == pytest.approx(exact, rel=1e-6)


def test_the_sd_ratio_interval_covers_on_skewed_scores():
    rng, ones = np.random.default_rng(0), np.ones(400, int)
    found = [spread.sd_ratio(*(spread.moments(rng.gamma(3, s, 400), ones) for s in (2, 1))) for _ in range(500)]
    assert 0.92 < np.mean([each.lower < 2 < each.upper for each in found]) < 0.98


def test_a_difference_of_shares_matches_newcombe_and_a_ratio_scipy():
    gap = difference(share(56, 70), share(48, 80))
    assert (gap.lower, gap.upper) == pytest.approx((0.0524, 0.3339), abs=1e-4)
    found, katz = ratio(share(300, 1000), share(900, 2000)), stats.contingency.relative_risk(300, 1000, 900, 2000)
    assert (found.lower, found.upper) == pytest.approx(tuple(katz.confidence_interval()), rel=0.005)  # near, not equal
    assert ratio(share(0, 50), share(25, 50)).upper > 0
    assert np.isnan(ratio(share(5, 50), share(0, 50)).value)


def test_the_ratio_interval_covers_at_small_counts():
    hits = np.random.default_rng(0).binomial([40, 200], [0.1, 0.4], (2_000, 2))
    found = [ratio(share(few, 40), share(many, 200)) for few, many in hits]
    assert 0.93 < np.mean([each.lower < 0.25 < each.upper for each in found]) < 0.98


def test_the_jeffreys_test_is_the_beta_posterior():
    assert calibration.jeffreys(15, 1000, 0.01) == pytest.approx(0.06323, abs=1e-5)


def test_the_consistency_band_holds_a_calibrated_curve_95_times_in_100():
    rng, scores = np.random.default_rng(0), np.linspace(0.01, 0.99, 500)
    lower, upper = calibration.consistency_band(Tally.of(np.zeros(500), scores), rng)
    curves = np.array([calibration.corp(Tally.of(rng.binomial(1, scores), scores)).fitted for _ in range(300)])
    assert ((lower <= curves) & (curves <= upper)).mean() == pytest.approx(0.95, abs=0.02)
