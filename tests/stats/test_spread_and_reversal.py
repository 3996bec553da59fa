from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial import ConvexHull

from governance.stats import calibration, ranking, reversal, spread
from governance.stats.proportions import difference, ratio, share
from governance.stats.tally import Tally
from tests.stats import test_invariants as invariants
from tests.stats.test_invariants import sample  # noqa: F401

NEW = {
    "sd": lambda tally: spread.moments(tally.scores, tally.positives).sd,
    "sd_ratio": lambda t: spread.sd_ratio(*(spread.moments(t.scores, c) for c in (t.positives, t.negatives))),
    "brown_forsythe": spread.brown_forsythe,
    "hull_gap": lambda tally: reversal.roc(tally).gap,
    "bands": lambda tally: min((band.log_p() for band in reversal.bands(tally)), default=np.nan),
    "mean_residual": calibration.mean_residual,
    "false_positive_rate": lambda tally: ranking.false_positive_rate(tally, 0.5),
    "false_negative_rate": lambda tally: ranking.false_negative_rate(tally, 0.5),
}


@pytest.fixture(scope="module")
def lopsided():
    events = pd.read_csv(Path(__file__).parents[1] / "data" / "lopsided_fraud.csv")
    return Tally.of(events.ground_truth == "good", events.goodness_score)


@invariants.each(NEW)
def test_the_shared_invariants_hold(statistic, sample):  # noqa: F811
    invariants.test_row_order_and_batching_do_not_matter(statistic, sample)
    invariants.test_no_events_give_nan(statistic)
    invariants.test_awkward_events_give_an_answer_without_a_warning(statistic)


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


def test_tied_scores_match_scipy(sample):  # noqa: F811
    labels, scores = sample
    tally = Tally.of(labels, scores)
    test = spread.brown_forsythe(tally)
    assert (test.statistic, test.p_value) == pytest.approx(stats.levene(scores[labels == 1], scores[labels == 0]))
    curve = reversal.roc(tally)
    area = ConvexHull([*zip(curve.false_positives, curve.true_positives, strict=True), (1, 0)]).volume
    assert np.trapezoid(curve.hull, curve.false_positives) == pytest.approx(area)
    assert calibration.mean_residual(tally).value == pytest.approx((labels - scores).mean())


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
