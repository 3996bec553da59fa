"""Caution about delay must not excuse a model whose labels are all there."""

import pytest
from scipy.special import expit, logit

from tests.project import events


@pytest.mark.parametrize(("kind", "status"), [("probability", "breach"), ("raw", "not_applicable")])
def test_the_first_window_of_a_class_weighted_model_is_judged_at_once(project, kind, status):
    frame = events(days=1, per_day=1_000)
    frame["score"] = expit(logit(frame.score) + 2.5)
    frame.to_csv(project.folder / "training.csv", index=False)
    project.load(frame).configure(f'score_kind = "{kind}"', reference='{ path = "training.csv" }').run(1)
    found = project.findings("metric == 'observed_expected'")
    assert (found.status.item(), found.provisional.item()) == (status, False)
