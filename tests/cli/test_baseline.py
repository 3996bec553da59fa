import json

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from tests.project import REFERENCE_DAYS, events

LIVE = events()


def earlier(seed=1):
    frame = events(seed=seed)
    return frame.assign(event_id=frame.event_id + 10**6, scored_at=frame.scored_at - pd.Timedelta(days=100))


@pytest.fixture
def audit(cli, project):
    def run(training, *more, live=LIVE):
        training.to_parquet(project.folder / "training.parquet")
        project.load(live).configure(model='training = { path = "training.parquet" }')
        result = cli("baseline", "credit", "--config", project.config, "--json", *more)
        found = pd.DataFrame(json.loads(result.stdout))
        assert result.exit_code == (3 if (found.status == "breach").any() else 0)
        return found[found.check == "baseline"].set_index("metric")

    return run


def flagged(found):
    return found.status[found.status.isin(["warn", "breach"])].to_dict()


@pytest.mark.parametrize("seed", [1, 2, 3, 4])
def test_sound_training_data_passes(audit, seed):
    assert set(audit(earlier(seed)).status) == {"ok"}


def test_training_on_approved_cases_alone_is_selection_bias(audit):
    assert flagged(audit(earlier().query("score < 0.3"))) == {"separability": "breach"}


def test_a_deep_forest_overfits(audit):
    training, features = earlier(), ["income", "age"]
    forest = RandomForestClassifier(20, random_state=0).fit(training[features], training.label)
    training, live = (side.assign(score=forest.predict_proba(side[features])[:, 1]) for side in (training, LIVE))
    found, held_out = audit(training, live=live), live[live.day < REFERENCE_DAYS]
    assert flagged(found) == {"overfit": "breach"}
    gap = roc_auc_score(training.label, training.score) - roc_auc_score(held_out.label, held_out.score)
    assert found.value["overfit"] == pytest.approx(gap, abs=1e-3)


def test_live_events_in_the_training_data_are_leakage(audit):
    found = audit(pd.concat([earlier(), LIVE[LIVE.day < 2]]))
    assert flagged(found) == dict.fromkeys(["shared_ids", "duplicate_rows", "period_overlap"], "breach")
    assert found.value["shared_ids"] == pytest.approx(2 / REFERENCE_DAYS)


def test_ids_that_are_row_numbers_only_warn(audit):
    assert flagged(audit(earlier().assign(event_id=LIVE.event_id))) == {"shared_ids": "warn"}


def test_rows_that_are_equal_by_chance_are_no_leak(audit):
    training, live = (side.assign(income=side.income.round(1), age=side.age.round(1)) for side in (earlier(), LIVE))
    found = audit(training, live=live)
    assert found.value["duplicate_rows"] > 0.3
    assert flagged(found) == {}


def test_a_feature_that_is_missing_for_one_outcome_is_a_trace_of_it(audit):
    training = earlier()
    found = audit(training.assign(age=training.age.where(training.label == 0)))
    assert (found.status["lone_feature"], found.column["lone_feature"]) == ("breach", "age")


def test_shared_entities_are_counted(audit):
    training, live = earlier().assign(customer=np.arange(len(LIVE)) % 50), LIVE.assign(customer=LIVE.event_id % 100)
    found = audit(training, "--entity", "customer", live=live)
    assert (found.status["shared_entities"], found.value["shared_entities"]) == ("warn", 0.5)


def test_what_the_training_data_lacks_is_not_passed(audit):
    found = audit(earlier()[["income", "age", "channel", "label"]])
    assert found.status[["overfit", "shared_ids", "period_overlap"]].tolist() == [
        "insufficient_data",
        *["not_applicable"] * 2,
    ]


def test_the_training_data_must_be_named(cli, project):
    result = cli("baseline", "credit", "--config", project.load(LIVE).config)
    assert result.exit_code == 2
    assert "training = " in result.stderr
