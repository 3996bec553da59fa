"""Real model files, through the nightly stage and `explain`."""

import hashlib
import pickle

import lightgbm
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from governance.pipeline.explaining import background
from governance.store import models
from tests.pipeline.explaining.lender import POLICY, prose
from tests.project import day, events

FEATURES = ["income", "age"]
SHORT = f"{{ start = {day(0)}, end = {day(2)} }}"


def booster(seed, **parameters):
    frame = events(days=4, seed=seed)
    label = np.digitize(frame.income - frame.age, [-1, 1]) if parameters else frame.label
    settings = {"objective": "binary", "num_leaves": 4, "verbose": -1, "num_threads": 1} | parameters
    return lightgbm.train(settings, lightgbm.Dataset(frame[FEATURES], label), 12)


def deploy(project, model, frame, since=0):
    model.save_model(project.folder / "credit.txt")
    frame.loc[frame.day >= since, "score"] = model.predict(frame[FEATURES][frame.day >= since])
    project.load(frame)
    return hashlib.sha256((project.folder / "credit.txt").read_bytes()).hexdigest()


def configure(project, explain='model = "credit.txt"', columns=""):
    return project.configure(POLICY, columns, f"[models.credit.explain]\nbackground = 30\n{explain}", SHORT)


def replays(project):
    return project.findings("metric == 'replay_mismatch_share'").status.tolist()


def test_an_old_decision_is_explained_by_the_file_that_made_it(project, desk, cli):
    frame, old = events(days=5, per_day=100), booster(1)
    first = deploy(project, old, frame)
    configure(project).run(3)
    second = deploy(project, booster(2), frame, since=4)
    project.load(frame[frame.day >= 2]).run(5)  # the reference is purged, and the file came a day before its scores
    assert replays(project) == ["ok", "warn", "ok"]
    assert project.findings("day == 4 and metric == 'mean_shap_shift'").status.tolist().count("insufficient_data") == 1
    (project.folder / "credit.txt").unlink()
    record = desk.explain(250)
    assert (record["model_digest"], desk.explain(450)["model_digest"]) == (first, second)
    assert first in prose(record, "internal")

    with project.store() as store:
        with store.reading() as connection:
            used = models.editions(connection, "credit")[0].background
        others = background.events_of(store, used).to_pandas()
    assert list(others) == [*FEATURES, "channel"]
    income, age = frame.loc[250, FEATURES]

    def worth(**fixed):
        return old.predict(others[FEATURES].assign(**fixed), raw_score=True).mean()

    shapley = (worth(income=income) - worth() + worth(income=income, age=age) - worth(age=age)) / 2
    assert (record["base_value"], record["contributions"]["income"]) == pytest.approx((worth(), shapley), abs=1e-6)

    project.sql(f"UPDATE artifacts SET content = x'00' WHERE digest = '{first}'")
    assert "was altered" in desk.refused(251)
    assert first in cli("verify", "--config", project.config).output


def test_scores_from_another_model_are_a_breach_and_are_not_explained(project, desk):
    frame = events(days=4, per_day=100)
    deploy(project, booster(1), frame)
    frame.loc[frame.day == 3, "score"] = booster(2).predict(frame[FEATURES][frame.day == 3])
    outcome = configure(project.load(frame)).run(4)
    assert (replays(project), outcome.exit_status) == (["ok", "breach"], 3)
    assert project.findings("day == 3 and metric == 'mean_abs_shap'").empty
    assert "What drives the score" not in outcome.models[0].report.read_text()
    assert "the replay with credit.txt gives" in desk.refused(350)


def test_a_file_that_cannot_be_loaded_costs_only_the_explanations(project, desk, cli):
    frame, path = events(days=3, per_day=100), project.folder / "credit.txt"
    deploy(project, booster(1), frame)
    sound = path.read_bytes()
    path.write_bytes(sound[: len(sound) // 3])
    configure(project, 'model = "credit.txt"\nkeep = true')
    assert cli("validate", "--config", project.config).exit_code == 2
    assert project.run(3).models[0].report.exists()
    assert set(project.findings("status == 'error'").check) == {"attribution"}
    assert {"drift", "calibration"} <= set(project.findings().check)
    path.write_bytes(sound)
    project.run(3)
    assert replays(project) == ["ok"]
    project.load(frame[frame.day < 2])  # its inputs were stored all the same
    assert desk.explain(frame.query("day == 2 and score >= 0.5").event_id.iloc[0])["reasons"]


def test_a_kept_pickle_runs_only_while_the_configuration_pins_it(project, desk):
    frame = events(days=3, per_day=100).assign(v="old")
    model = LogisticRegression().fit(frame[FEATURES], frame.label)
    (project.folder / "old.pkl").write_bytes(content := pickle.dumps(model))
    project.load(frame.assign(score=model.predict_proba(frame[FEATURES])[:, 1]))
    pin = f'allow_pickle = true, sha256 = "{hashlib.sha256(content).hexdigest()}"'
    configure(project, f'versions.old = {{ model = "old.pkl", {pin} }}', 'version = "v"')
    assert desk.explain(1)["method"] == "linear"
    configure(project, 'versions.new.model = "new.txt"', 'version = "v"')
    assert "allow_pickle" in desk.refused(2, status=2)
    configure(project, f'versions.new.model = "new.txt"\nversions.old = {{ {pin} }}', 'version = "v"')
    assert desk.explain(2)["model_version"] == "old"


def test_a_baseline_near_the_threshold_scores_about_the_threshold(project, desk):
    deploy(project, booster(1), events(days=2, per_day=1000))
    configure(project, 'model = "credit.txt"\nbaseline = "threshold"')
    assert desk.explain(1)["base_value"] == pytest.approx(0, abs=0.1)


def test_a_multiclass_model_is_explained_class_by_class(project, desk):
    frame, model = events(days=3, per_day=100), booster(1, objective="multiclass", num_class=3)
    model.save_model(project.folder / "credit.txt")
    frame[["p0", "p1", "p2"]] = model.predict(frame[FEATURES])
    configure(project.load(frame.assign(label=1)))
    text = project.config.read_text().replace(POLICY, 'task = "multiclass"')
    project.config.write_text(text.replace('score = "score"', 'scores = { a = "p0", b = "p1", c = "p2" }'))
    assert "Importance: c" in project.run(3).models[0].report.read_text()
    assert replays(project) == ["ok"]
    assert set(project.findings("metric == 'mean_abs_shap'").class_label) == {"a", "b", "c"}
    record, raw = desk.explain(7), model.predict(frame[FEATURES][7:8], raw_score=True)[0]
    assert (record["class_label"], record["documents"]["customer"]) == ("abc"[raw.argmax()], None)
    assert record["base_value"] + sum(record["contributions"].values()) == pytest.approx(raw.max())


def test_training_data_is_a_reference_and_awkward_windows_say_what_they_lack(project, desk):
    frame, model = events(days=4, per_day=100), booster(1)
    frame.loc[frame.day == 1, "age"] = np.nan
    frame = frame[(frame.day != 2) & ((frame.day != 3) | (frame.event_id < 303))].copy()
    deploy(project, model, frame)
    events(days=4, seed=1)[[*FEATURES, "channel"]].to_csv(project.folder / "training.csv", index=False)
    project.configure(POLICY, "", '[models.credit.explain]\nmodel = "credit.txt"', '{ path = "training.csv" }').run(4)
    shifts = project.findings("metric == 'mean_shap_shift' and column != 'age'")
    assert dict(zip(shifts.day, shifts.status, strict=True)) == {0: "ok", 1: "ok", 3: "insufficient_data"}
    assert replays(project) == ["ok", "ok", "insufficient_data", "ok"]
    assert desk.explain(150)["inputs"]["age"] is None


def test_a_new_version_is_described_at_once_and_judged_on_its_own_reference(project):
    frame = events(days=5, per_day=100)
    deploy(project, booster(1), frame)
    (project.folder / "credit.txt").rename(project.folder / "a.txt")
    frame["v"] = np.where(frame.day < 2, "a", "b")
    frame.loc[frame.event_id >= 490, "v"] = "c"
    deploy(project, booster(2), frame, since=2)
    adopted = f"[models.credit.versions.b]\nreference = {{ start = {day(2)}, end = {day(4)} }}"
    configure(project, f'versions.a.model = "a.txt"\nversions.b.model = "credit.txt"\n{adopted}', 'version = "v"').run(
        5
    )
    income = project.findings("metric == 'mean_shap_shift' and column == 'income'")
    assert income.status.tolist() == ["info", "info", "ok"]
    assert "version 'c'" in project.findings("status == 'error'").reason.item()
