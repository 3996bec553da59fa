import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from governance.stats.ranking import auc, auc_variance, average_precision, precision, recall
from governance.stats.tally import Tally


def assert_matches_proc(result, from_r):
    assert (result.value, result.lower, result.upper) == pytest.approx((from_r["auc"], *from_r["delong_ci95"]))


def test_auc_matches_r_on_nba_forecasts(public_data, expected):
    games = pd.read_csv(public_data / "fte_nba_games.csv.gz")
    assert_matches_proc(auc(Tally.of(games.prob1_outcome, games.prob1)), expected("nba_calibration")["auc"])


def test_auc_matches_r_on_tied_scores(public_data, expected):
    days = pd.read_csv(public_data / "niamey_precip_2016.csv")
    assert_matches_proc(auc(Tally.of(days.obs, days.ENS)), expected("niamey_corp")["computed"]["ENS"]["auc"])


@pytest.mark.parametrize("decimals", [0, 1, 9])
def test_ranking_matches_scikit_learn(decimals):
    rng = np.random.default_rng(0)
    labels = rng.binomial(1, 0.2, 500)
    scores = rng.normal(labels).round(decimals)
    tally = Tally.of(labels, scores)
    assert auc(tally).value == pytest.approx(metrics.roc_auc_score(labels, scores))
    assert average_precision(tally).value == pytest.approx(metrics.average_precision_score(labels, scores))
    assert precision(tally, 1.0).value == pytest.approx(metrics.precision_score(labels, scores >= 1))
    assert recall(tally, 1.0).value == pytest.approx(metrics.recall_score(labels, scores >= 1))


def test_auc_variance_at_chance_is_that_of_the_mann_whitney_statistic():
    assert auc_variance(0.5, 20, 80) == pytest.approx((20 + 80 + 1) / (12 * 20 * 80))


def test_auc_variance_matches_simulated_exponential_scores():
    rng = np.random.default_rng(0)  # Hanley and McNeil's formula is exact for these; means of 4 and 1 give 0.8
    areas = (rng.exponential(4, (5_000, 10, 1)) > rng.exponential(1, (5_000, 1, 40))).mean(axis=(1, 2))
    assert auc_variance(0.8, 10, 40) == pytest.approx(areas.var(), rel=0.06)


def test_auc_variance_of_one_class_is_nan():
    assert np.isnan(auc_variance(0.8, 0, 40))
