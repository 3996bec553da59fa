import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.metrics import precision_score, recall_score, roc_auc_score

from governance.stats import calibration, ranking
from governance.stats.estimation import Expected
from governance.stats.tally import Tally

THRESHOLD = 0.3


def scores(n, seed=0):
    return np.round(expit(np.random.default_rng(seed).normal(-1.5, 1.2, n)), 2).clip(0.01, 0.99)


def estimates(p, correct=lambda p: p, fitted_on=np.inf):
    distinct, counts = np.unique(p, return_counts=True)
    expected = Expected(distinct, counts, correct(distinct), fitted_on)
    return expected.auc(), expected.precision(THRESHOLD), expected.recall(THRESHOLD)


def truths(p, rng):
    tally = Tally.of(rng.random(p.size) < p, p)
    found = ranking.auc(tally), ranking.precision(tally, THRESHOLD), ranking.recall(tally, THRESHOLD)
    return [each.value for each in found]


def test_estimates_are_scikit_learns_with_each_event_split_between_the_outcomes():
    p = scores(500)
    y, both, weights = np.repeat([1, 0], p.size), np.tile(p, 2), np.concatenate([p**2, 1 - p**2])
    assert [each.value for each in estimates(p, np.square)] == pytest.approx(
        [
            roc_auc_score(y, both, sample_weight=weights),
            precision_score(y, both >= THRESHOLD, sample_weight=weights),
            recall_score(y, both >= THRESHOLD, sample_weight=weights),
        ]
    )


def test_intervals_match_the_spread_of_simulated_outcomes():
    p, rng = scores(2_000), np.random.default_rng(1)
    simulated = np.quantile([truths(p, rng) for _ in range(2_000)], [0.025, 0.975], axis=0).T
    assert np.array([(each.lower, each.upper) for each in estimates(p)]) == pytest.approx(simulated, abs=0.003)


def test_intervals_allow_for_a_correction_fitted_to_a_small_reference():
    rng, covered = np.random.default_rng(2), []
    before, now = scores(1_000, 3), scores(4_000, 4)
    for _ in range(150):
        line = calibration.calibration_line(Tally.of(rng.random(before.size) < before, before))
        guesses = estimates(now, lambda p, a=line.intercept, b=line.slope: expit(a.value + b.value * logit(p)), 1_000)
        covered.append([g.lower <= truth <= g.upper for g, truth in zip(guesses, truths(now, rng), strict=True)])
    assert np.mean(covered, axis=0).min() >= 0.9


def test_what_the_scores_leave_undefined_is_not_estimated():
    auc, precision, _ = estimates(np.full(10, 0.01))
    assert np.isnan([auc.value, precision.value]).all()
    assert estimates(np.full(100, 0.5))[0].value == 0.5
