"""What holds for every statistic. To cover a new one, add it to a table."""

from dataclasses import astuple, is_dataclass, replace
from functools import partial

import numpy as np
import pytest

from governance.stats import calibration, distances, ranking
from governance.stats.base import Estimate
from governance.stats.tally import Tally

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
}
OF_RANKS = {
    "auc": ranking.auc,
    "average_precision": ranking.average_precision,
    "precision": partial(ranking.precision, threshold=0.5),
    "recall": partial(ranking.recall, threshold=0.5),
}
OF_TALLIES = OF_PROBABILITIES | OF_RANKS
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


@each(OF_TALLIES)
def test_row_order_and_batching_do_not_matter(statistic, sample):
    labels, scores = sample
    shuffled = np.random.default_rng(1).permutation(labels.size)
    first, second = (Tally.of(labels[rows], scores[rows]) for rows in np.split(shuffled, [100]))
    assert statistic(first + second) == statistic(Tally.of(labels, scores))


@each(OF_TALLIES)
def test_no_events_give_nan(statistic):
    assert np.isnan(numbers(statistic(Tally.of([], [])))[0])


@each(OF_TALLIES)
def test_awkward_events_give_an_answer_without_a_warning(statistic):
    for case, (labels, scores) in AWKWARD.items():
        result = statistic(Tally.of(labels, scores))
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
