"""What holds for every statistic of events. To cover a new one, add it to a table.

Those of a series of windows (delay, movement, spells) depend on its order by design, and have tests of their own.
"""

from dataclasses import astuple, is_dataclass, replace
from functools import partial

import numpy as np
import pytest

from governance.stats import (
    calibration,
    decisions,
    distances,
    estimation,
    intervals,
    leakage,
    proportions,
    ranking,
    recalibration,
    regression,
    reversal,
    spread,
)
from governance.stats.base import Estimate
from governance.stats.regression import Errors
from governance.stats.tally import Tally
from governance.summaries.algebra import add


def moments(tally):
    return [spread.moments(tally.scores, counts) for counts in (tally.positives, tally.negatives)]


def halves(tally):
    parts = tally.where(tally.scores >= 0.5), tally.where(tally.scores < 0.5)
    return [proportions.share(part.n_positive, part.n) for part in parts]


def expected(tally):
    return estimation.Expected(tally.scores, tally.counts, tally.scores)


def recalibrated(method, tally):
    fitted = method(tally, "probability")
    return fitted(np.array([0.3]))[0] if fitted else np.nan


def draws(scores):
    return scores[:, None] + np.array([-0.6, -0.1, 0.3, 0.5])


def mean(values):
    return regression.Spread.of(values).estimate()


def of_tally(statistic):
    return lambda labels, scores: statistic(Tally.of(labels, scores))


def of_errors(statistic):
    return lambda outcomes, predictions: statistic(Errors.of(outcomes, predictions))


OF_PROBABILITIES = {
    "brier": calibration.brier,
    "log_loss": calibration.log_loss,
    "observed_expected": calibration.observed_expected,
    "slope": lambda tally: calibration.calibration_line(tally).slope,
    "intercept": lambda tally: calibration.calibration_line(tally).intercept,
    "in_the_large": calibration.in_the_large,
    "spiegelhalter": calibration.spiegelhalter,
    "kuiper": calibration.kuiper,
    "ece": calibration.ece,
    "ece_floor": calibration.ece_floor,
    "corp": lambda tally: replace(calibration.corp(tally), fitted=0),
    "mean_residual": calibration.mean_residual,
}
OF_RANKS = {
    "auc": ranking.auc,
    "average_precision": ranking.average_precision,
    "precision": partial(ranking.precision, threshold=0.5),
    "recall": partial(ranking.recall, threshold=0.5),
    "false_positive_rate": partial(ranking.false_positive_rate, threshold=0.5),
    "false_negative_rate": partial(ranking.false_negative_rate, threshold=0.5),
    "hull_gap": lambda tally: reversal.roc(tally).gap,
    "reversal": lambda tally: min((band.log_p() for band in reversal.bands(tally)), default=np.nan),
    "difference": lambda tally: proportions.difference(*halves(tally)),
    "ratio": lambda tally: proportions.ratio(*halves(tally)),
}
OF_TALLIES = {
    **OF_PROBABILITIES,
    **OF_RANKS,
    "mean": lambda tally: moments(tally)[0].mean,
    "sd": lambda tally: moments(tally)[0].sd,
    "sd_ratio": lambda tally: spread.sd_ratio(*moments(tally)),
    "binormal_r": lambda tally: spread.binormal_r(*moments(tally)),
    "brown_forsythe": spread.brown_forsythe,
    "jeffreys": lambda tally: calibration.jeffreys(tally.n_positive, tally.n, 0.5),
    "estimated_auc": lambda tally: expected(tally).auc(),
    "estimated_precision": lambda tally: expected(tally).precision(0.5),
    "estimated_recall": lambda tally: expected(tally).recall(0.5),
    "intercept_map": partial(recalibrated, recalibration.intercept_only),
    "platt_map": partial(recalibrated, recalibration.platt),
    "isotonic_map": partial(recalibrated, recalibration.centred_isotonic),
    "gain": lambda tally: recalibration.gain(tally, 0.25 + tally.scores / 2, 0.1 + 0.8 * tally.scores),
}
OF_ERRORS = {
    "bias": lambda errors: errors.signed.estimate(),
    "mae": lambda errors: errors.absolute.estimate(least=0),
    "rmse": lambda errors: errors.squared.root(),
    "error_sd": regression.error_sd,
    "r_squared": regression.r_squared,
    "mean_slope": regression.slope,
}
OF_EVENTS = {
    **{name: of_tally(statistic) for name, statistic in OF_TALLIES.items()},
    **{name: of_errors(statistic) for name, statistic in OF_ERRORS.items()},
    "interval_score": lambda y, p: mean(intervals.interval_score(y, p - 0.3, p + 0.3, 0.9)),
    "crps": lambda y, p: mean(intervals.crps(y, draws(p))),
    "rank_share": lambda y, p: intervals.rank_counts(y, draws(p))[0] / y.size if y.size else np.nan,
    "policy_precision": lambda y, p: (
        decisions.compare_policies(intervals.Intervals.drawn(draws(p)), y, 0.5)["mass"].precision
    ),
    "skill": partial(leakage.skill, binary=False),
    "twin_share": lambda _, p: leakage.twin_share(p.view(np.uint64)),
}
NEED_BOTH_CLASSES = ["slope", "intercept", "in_the_large", "auc", "average_precision"]
OF_COUNTS = {
    "psi": distances.psi,
    "jensen_shannon": distances.jensen_shannon,
    "chi_square": distances.chi_square,
    "ks": distances.ks,
    "wasserstein": lambda a, b: distances.wasserstein(np.zeros(1), a, a[::2] * [-1, 1], b, b[::2] * [-1, 1]),
}
AWKWARD = {
    "one row": ([1], [0.3]),
    "only positives": ([1, 1, 1], [0.2, 0.5, 0.9]),
    "only negatives": ([0, 0, 0], [0.2, 0.5, 0.9]),
    "constant score": ([0, 1, 1], [0.5, 0.5, 0.5]),
    "nearly constant score": ([0, 1, 0, 1], [0.3, 0.3, 0.3 + 1e-15, 0.3 + 1e-15]),
    "all zero": ([0, 1], [0, 0]),
    "all one": ([0, 1], [1, 1]),
    "certain and right": ([0, 1], [0, 1]),
    "certain and wrong": ([1, 0], [0, 1]),
    "separated": ([0, 0, 1, 1], [0.1, 0.2, 0.7, 0.8]),
    "nearly certain": ([1, 0, 1, 0], [5e-324, 1e-300, 1 - 1e-15, 1 - 1e-16]),
}


def each(table):
    return pytest.mark.parametrize("statistic", table.values(), ids=table)


def numbers(result):
    return astuple(result) if is_dataclass(result) else (result,)


@pytest.fixture
def sample():
    rng = np.random.default_rng(0)
    scores = rng.random(300).round(2)
    return rng.binomial(1, scores), scores


@each(OF_EVENTS)
def test_row_order_and_the_labels_type_do_not_matter(statistic, sample):
    labels, scores = sample
    shuffled, right = np.random.default_rng(1).permutation(labels.size), numbers(statistic(labels, scores))
    assert np.isfinite(right[0])
    for kind in (bool, int, float):
        assert numbers(statistic(labels[shuffled].astype(kind), scores[shuffled])) == pytest.approx(right)


@each(OF_ERRORS)
def test_errors_add_up_across_batches(statistic, sample):
    labels, scores = sample
    added = add(Errors.of(labels[:100], scores[:100]), Errors.of(labels[100:], scores[100:]))
    assert numbers(statistic(added))[0] == pytest.approx(numbers(statistic(Errors.of(labels, scores)))[0])


@each(OF_TALLIES)
def test_tallies_add_up_across_batches(statistic, sample):
    labels, scores = sample
    shuffled = np.random.default_rng(1).permutation(labels.size)
    first, second = (Tally.of(labels[rows], scores[rows]) for rows in np.split(shuffled, [100]))
    assert statistic(first + second) == statistic(Tally.of(labels, scores))


@each(OF_EVENTS)
def test_no_events_give_nan(statistic):
    assert np.isnan(numbers(statistic(np.empty(0), np.empty(0)))[0])


@each(OF_EVENTS)
def test_awkward_events_give_an_answer_without_a_warning(statistic):
    for case, (labels, scores) in AWKWARD.items():
        result = statistic(np.array(labels, float), np.array(scores, float))
        if isinstance(result, Estimate):
            assert not np.any(np.diff([result.lower, result.value, result.upper]) < 0), case


@pytest.mark.parametrize("name", NEED_BOTH_CLASSES)
@pytest.mark.parametrize("case", ["one row", "only positives", "only negatives"])
def test_one_class_gives_nan_where_two_are_needed(name, case):
    assert np.isnan(OF_TALLIES[name](Tally.of(*AWKWARD[case])).value)


@each(OF_PROBABILITIES)
def test_a_score_that_is_no_probability_is_refused(statistic):
    with pytest.raises(ValueError, match="from 0 to 1"):
        statistic(Tally.of([0, 1], [0.5, 1.5]))


@each(OF_RANKS)
def test_only_the_order_of_scores_matters(statistic, sample):
    labels, scores = sample
    assert statistic(Tally.of(labels, 0.5 + 1000 * (scores - 0.5) ** 3)) == statistic(Tally.of(labels, scores))


@pytest.mark.parametrize(("label", "score"), [(np.nan, 0.5), (2, 0.5), (1, np.nan), (1, np.inf)])
def test_a_bad_label_or_score_never_reaches_a_statistic(label, score):
    with pytest.raises(ValueError, match="label of 0 or 1 and a finite score"):
        Tally.of([0, label], [0.5, score])


@pytest.mark.parametrize(("outcome", "prediction"), [(np.nan, 0.5), (1, np.nan), (np.inf, 1)])
def test_a_bad_outcome_or_prediction_never_reaches_a_statistic(outcome, prediction):
    with pytest.raises(ValueError, match="finite outcome and a finite prediction"):
        Errors.of(np.array([0, outcome]), np.array([0.5, prediction]))


@each(OF_COUNTS)
@pytest.mark.parametrize("counts", [[5, 0, 15], [0, 1, 0]])
def test_the_same_shares_are_no_distance_apart(statistic, counts):
    assert numbers(statistic(np.array(counts), 4 * np.array(counts)))[0] == 0


@each(OF_COUNTS)
def test_a_distance_is_finite_and_the_same_both_ways(statistic):
    one, other = np.array([5, 0, 15]), np.array([0, 7, 2])
    assert 0 < numbers(statistic(one, other))[0] < np.inf
    assert numbers(statistic(one, other)) == pytest.approx(numbers(statistic(other, one)))


@each(OF_COUNTS)
def test_an_empty_sample_gives_nan(statistic):
    some, none = np.array([1, 2, 3]), np.zeros(3, int)
    assert all(np.isnan(numbers(statistic(*pair))[0]) for pair in [(some, none), (none, some), (none, none)])


@each(OF_COUNTS)
def test_a_count_of_nan_is_refused(statistic):
    with pytest.raises(ValueError, match="need a count"):
        statistic(np.array([1, 2, 3]), np.array([1, np.nan, 3]))
