"""Intervals and tests keep their promises on samples from a calibrated model whose true values are known."""

import numpy as np
import pytest

from governance.stats import calibration, ranking
from governance.stats.tally import Tally

# Integrated by hand, for scores uniform from 0 to 1. Positives' scores then have density 2p.
TRUTHS = {
    "brier": (calibration.brier, 1 / 6),
    "log_loss": (calibration.log_loss, 1 / 2),
    "slope": (lambda tally: calibration.calibration_line(tally).slope, 1),
    "intercept": (lambda tally: calibration.calibration_line(tally).intercept, 0),
    "in_the_large": (calibration.in_the_large, 0),
    "auc": (ranking.auc, 5 / 6),
    "average_precision": (ranking.average_precision, 5 / 6),
    "precision": (lambda tally: ranking.precision(tally, 0.5), 3 / 4),
    "recall": (lambda tally: ranking.recall(tally, 0.5), 3 / 4),
}


@pytest.fixture(scope="module")
def tallies():
    rng = np.random.default_rng(0)
    return [Tally.of(rng.binomial(1, p), p) for p in rng.random((600, 500))]


def coverage(estimates, truth):
    return np.mean([estimate.lower <= truth <= estimate.upper for estimate in estimates])


@pytest.mark.parametrize(("statistic", "truth"), TRUTHS.values(), ids=TRUTHS)
def test_an_interval_covers_the_truth_95_times_in_100(tallies, statistic, truth):
    assert coverage(map(statistic, tallies), truth) == pytest.approx(0.95, abs=0.028)  # three standard errors


def test_observed_expected_errs_on_the_wide_side_when_scores_vary_widely(tallies):
    assert coverage(map(calibration.observed_expected, tallies), 1) > 0.95


def test_observed_expected_covers_the_truth_for_rare_events():
    rng = np.random.default_rng(0)
    tallies = [Tally.of(rng.binomial(1, 1.5 * p), p) for p in rng.uniform(0, 0.04, (600, 500))]
    assert coverage(map(calibration.observed_expected, tallies), 1.5) == pytest.approx(0.95, abs=0.028)


@pytest.mark.parametrize("test", [calibration.spiegelhalter, calibration.kuiper])
def test_a_calibrated_model_is_rejected_5_times_in_100(tallies, test):
    assert np.mean([test(tally).p_value < 0.05 for tally in tallies]) == pytest.approx(0.05, abs=0.028)
