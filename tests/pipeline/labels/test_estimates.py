import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from tests.project import day, events

SETTINGS = 'threshold = 0.4\nlabel_maturity = "1d"'


def value(project, metric, of=15):
    return project.findings(f"day == {of} and metric == '{metric}'").iloc[0]


def test_the_estimate_follows_the_population_and_is_scored_once_the_truth_is_known(project):
    frame = events(days=17, per_day=1_500)
    frame = frame[(frame.day != 15) | frame.score.between(0.2, 0.5)]  # only the hard cases come
    frame = frame.assign(score=expit(2 * logit(frame.score)))  # overconfident, as it was in the reference
    truth = roc_auc_score(*frame.query("day == 15")[["label", "score"]].to_numpy().T)
    project.load(frame.assign(label=frame.label.mask(frame.day == 15))).configure(SETTINGS)
    page = project.run(16).models[0].report.read_text()
    guess = value(project, "estimated_auc")
    assert (guess.status, guess.provisional) == ("info", True)
    assert "is an estimate" in guess.reason
    assert guess.lower < truth < guess.upper < value(project, "auc", of=14).value - 0.05
    assert value(project, "estimation_error").value == value(project, "estimation_error", of=14).value
    assert "Estimated performance" in page
    assert "Not known yet" in page

    project.load(frame).run(17)
    assert value(project, "estimation_error").value == pytest.approx(abs(guess.value - truth))
    assert "inside the estimate's interval" in value(project, "estimated_auc").reason
    history = f"SELECT provisional FROM findings WHERE metric = 'estimated_auc' AND window_start LIKE '{day(15)}%'"
    assert project.sql(history) == [(1,), (0,)]


def test_a_change_that_the_estimate_cannot_see_shows_in_its_score(project):
    frame = events(days=16, per_day=600)
    shuffled = np.random.default_rng(0).permutation(frame.label)
    project.load(frame.assign(label=frame.label.mask(frame.day == 14, shuffled))).configure(SETTINGS).run(16)
    assert value(project, "estimation_error", of=14).value > 0.15
    assert "outside the estimate's interval" in value(project, "estimated_auc", of=14).reason


def test_labels_that_come_at_once_need_no_estimate(project):
    project.load(events(days=15)).run(15)
    assert project.findings("metric == 'estimated_auc'").empty
