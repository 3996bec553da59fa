import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logit
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import r2_score, roc_auc_score

from governance.stats import leakage, recalibration
from governance.stats.tally import Tally


def stream(truth, n=6_000, seed=0):
    rng = np.random.default_rng(seed)
    scores = expit(rng.normal(-1, 1.3, n))
    return scores, 1.0 * (rng.random(n) < truth(scores))


def blocks(scores, labels, count=30):
    return [Tally.of(*pair) for pair in zip(np.array_split(labels, count), np.array_split(scores, count), strict=True)]


def shifted(p):
    return expit(logit(p) - 1)


def test_platt_is_an_unpenalised_logistic_regression():
    scores, labels = stream(lambda p: expit(0.3 + 0.6 * logit(p)))
    theirs = LogisticRegression(C=1e12, tol=1e-10).fit(logit(scores)[:, None], labels)
    ours = recalibration.platt(Tally.of(labels, scores), "probability")
    assert (ours.intercept, ours.slope) == pytest.approx((theirs.intercept_[0], theirs.coef_[0, 0]), abs=1e-5)


def test_an_intercept_alone_makes_the_expected_positives_the_observed():
    scores, labels = stream(shifted)
    fitted = recalibration.intercept_only(Tally.of(labels, scores), "probability")
    assert fitted(scores).sum() == pytest.approx(labels.sum())


def test_isotonic_knots_lie_on_scikit_learns_steps_and_promise_no_certainty():
    scores, labels = stream(shifted)
    knots = recalibration.centred_isotonic(Tally.of(labels, scores), "probability")
    theirs = IsotonicRegression().fit(scores, labels).predict(knots.scores)
    assert knots.probabilities[1:-1] == pytest.approx(theirs[1:-1])
    assert (np.diff([0, *knots.probabilities, 1]) > 0).all()


def test_the_gain_is_a_paired_difference():
    scores, labels = stream(shifted)
    tally = Tally.of(labels, scores)
    ours = recalibration.gain(tally, tally.scores, shifted(tally.scores))
    each = stats.bernoulli.logpmf(labels, shifted(scores)) - stats.bernoulli.logpmf(labels, scores)
    assert (ours.value, ours.error) == pytest.approx((each.mean(), stats.sem(each)))


@pytest.mark.parametrize(
    ("truth", "method"),
    [
        (lambda p: p, "none"),
        (shifted, "intercept"),
        (lambda p: expit(0.5 * logit(p)), "platt"),
        (lambda p: np.where(p < 0.2, 0.05, 0.5), "isotonic"),
    ],
)
def test_the_simplest_map_that_fits_is_chosen(truth, method):
    chosen = [recalibration.choose(blocks(*stream(truth, seed=seed)), "probability").method for seed in range(10)]
    assert chosen.count(method) >= 8


def test_a_step_in_calibration_is_found_and_none_is_invented():
    for seed in range(20):
        steady, later = stream(shifted, seed=seed), stream(lambda p: p, 3_000, seed + 100)
        assert recalibration.last_step(blocks(*steady), "probability") == 0
        assert recalibration.last_step(blocks(*steady) + blocks(*later, 15), "probability") in (29, 30, 31)


def test_a_lone_features_skill_matches_scikit_learn():
    scores, labels = stream(shifted)
    codes = leakage.bins(scores, scores)
    means = np.array([labels[codes == code].mean() for code in codes])
    assert leakage.lone_prediction(codes, labels, codes) == pytest.approx(means)
    assert leakage.skill(labels, means, binary=True) == pytest.approx(roc_auc_score(labels, means))
    assert leakage.skill(labels, means, binary=False) == pytest.approx(r2_score(labels, means))


def test_the_share_of_twins_is_counted():
    assert leakage.twin_share(np.array([1, 1, 2, 3, 3, 3, 4, 5], np.uint64)) == 5 / 8
