import json
from dataclasses import replace
from hashlib import sha256

import numpy as np

from governance.config import load
from governance.pipeline.claim import claimed, system_clock
from governance.pipeline.commit import commit
from governance.pipeline.studies import recomputing
from governance.runs import Result
from governance.store import runs
from tests.project import day, events


def recomputed(project, cli, *words):
    result = cli("verify", "--recompute", "--json", "--config", project.config, *words)
    (model,) = json.loads(result.stdout)["recomputed"]
    return result.exit_code, {(each["window_start"][:10], each["stage"]): each["text"] for each in model["differences"]}


def test_only_the_windows_whose_events_changed_are_named(project, cli):
    frame = events(days=18)
    project.load(frame).run(days=18)
    project.configure(model="threshold = 0.3", columns='segments = ["channel"]')  # runs keep the settings they had
    assert recomputed(project.load(frame.sample(frac=1, random_state=0)), cli) == (0, {})

    frame.loc[15 * 300, "income"] += 1e-6
    frame.loc[16 * 300, "label"] = 1 - frame.label[16 * 300]
    status, found = recomputed(project.load(frame[:-1]), cli)
    assert status == 1
    assert found[day(15), "inputs"].startswith("The data has changed.")
    assert "observed_expected is" in found[day(16), "outcomes"]
    assert found[day(17), "inputs"] == "The source now holds 299 rows, where 300 were read."
    assert day(14) not in {window for window, _ in found}
    assert recomputed(project, cli, "--period", day(14)) == (0, {})
    assert recomputed(project, cli, "--period", "2025") == (4, {})

    (project.folder / "events.db").unlink()
    result = cli("verify", "--recompute", "--config", project.config)
    assert (result.exit_code, "cannot be recomputed" in result.output) == (1, True)


def test_code_that_gives_other_values_is_told_from_changed_data(project, cli, monkeypatch):
    project.load(events(days=15)).run(days=15)
    evaluate = recomputing.evaluate

    def drifted(*given):
        result = evaluate(*given)
        return replace(result, findings=[replace(f, value=0.5) if f.metric == "auc" else f for f in result.findings])

    monkeypatch.setattr(recomputing, "evaluate", drifted)
    status, found = recomputed(project, cli)
    assert status == 1
    assert found[day(14), "outcomes"].startswith("The data is the same, but this code gives other values. auc is 0.5")


def test_labels_that_arrive_for_a_provisional_window_are_no_failure(project, cli):
    frame = events(days=15)
    project.load(frame.assign(label=np.where(frame.day == 14, np.nan, frame.label)))
    project.configure(model='label_maturity = "3d"').run(days=15)
    status, found = recomputed(project.load(frame), cli)
    assert (status, list(found)) == (0, [(day(14), "outcomes")])


def test_a_run_keeps_its_provenance(project):
    project.load(events(days=15)).run(days=15)
    (project.folder / "model.txt").write_text("trees")
    model = load(project.configure(model='explain = { model = "model.txt" }').config).model("credit")
    with project.store() as store, claimed(store, "test", system_clock) as claim:
        with store.reading() as connection:
            run = runs.current(connection, "credit")[0]
        commit(claim, model, [(replace(run, revision=2), Result((), {}, {}))])
    ((statement, rows, digest, model_digest, versions),) = project.sql(
        "SELECT statement, row_count, digest, model_digest, body FROM runs "
        "JOIN environments ON environments.id = environment_id WHERE revision = 2"
    )
    assert ("FROM events" in statement, rows, len(digest)) == (True, 300, 64)
    assert model_digest == sha256(b"trees").hexdigest()
    assert json.loads(versions)["numpy"] == np.__version__


def test_changing_a_channel_or_the_inventory_changes_no_setting_that_affects_results(project):
    before = load(project.configure().config).model("credit").settings()
    project.configure(model='inventory = { owner = "Risk" }', rest='[channels.team]\nurl = "https://example.com/hook"')
    assert load(project.config).model("credit").settings() == before
