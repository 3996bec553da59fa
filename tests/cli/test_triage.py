import json

import numpy as np
import pandas as pd
import pytest

from tests.project import START, day, events

QUEUE = {  # score, SD, income
    "doubtful": (0.60, 0.048, 0),
    "sure": (0.58, 0.005, 0),
    "near": (0.58, 0.045, 0),
    "clear": (0.9, 0.01, 0),
    "wide": (0.7, 0.2, 0),
    "strange": (0.99, 0.001, 40),
    "=blank": (0.7, np.nan, 0),
}


@pytest.fixture
def logged(project):
    last = pd.DataFrame(QUEUE.values(), columns=["score", "sd", "income"])
    last = last.assign(event_id=list(QUEUE), scored_at=START + pd.Timedelta(days=14), age=0.0, channel="web")
    frame = pd.concat([events(14, 30).assign(sd=0.02).astype({"event_id": str}), last, last[:1]])
    return project.load(frame).configure("threshold = 0.6", 'std = "sd"')


@pytest.fixture
def triage(cli, project):
    return lambda words="": cli("triage", "credit", "--config", project.config, *words.split())


def decided(result):
    assert result.exit_code == 0, result.output
    return pd.DataFrame(json.loads(result.stdout)).set_index("event_id")


@pytest.mark.parametrize("rank", ["z", "mass"])
def test_a_surer_lower_score_is_reviewed_first(logged, triage, rank):
    queue = decided(triage(f"--json --baseline 0.5 --rank {rank}"))
    assert queue["rank"]["sure"] < queue["rank"]["doubtful"] < queue["rank"]["=blank"] == len(queue) == len(QUEUE)


@pytest.mark.parametrize(
    ("policy", "escalated"),
    [("point", {"doubtful", "clear"}), ("mass", {"doubtful", "clear", "near"}), ("interval", {"clear"})],
)
def test_each_policy_decides_inside_the_region_and_abstains_outside(logged, triage, policy, escalated):
    queue = decided(triage(f"--json --policy {policy} --mass-level 0.3"))
    assert set(queue.index[queue.decision == "escalate"]) == escalated
    reasons = queue.reason[queue.decision == "abstain"].to_dict()
    assert reasons == {"wide": "wide interval", "strange": "unfamiliar inputs", "=blank": "no interval"}
    assert queue.mass_above["near"] == pytest.approx(0.32836, abs=1e-5)  # R's pnorm(-0.02 / 0.045)


def test_the_queue_is_printed_and_written_and_nothing_is_stored(logged, triage):
    result = triage(f"--output {logged.folder / 'queue.csv'} --max-width 0.9")
    assert "3 escalate, 2 abstain, 2 pass" in result.stdout
    assert pd.read_csv(logged.folder / "queue.csv").event_id.iloc[-1] == "'=blank"
    assert len(decided(triage(f"--json --top 2 --window {day(3)}"))) == 2
    assert not (logged.folder / "governance.db").exists()


def test_logged_intervals_are_decided_by_width_when_the_reference_is_gone(logged, triage):
    logged.configure("threshold = 0.6", 'std = "sd"', reference="{ start = 2020-01-01, end = 2020-02-01 }")
    result = triage("--json")
    assert decided(result).decision["strange"] == "escalate"
    assert "Unfamiliar inputs are not looked for" in result.stderr


def test_a_stand_in_abstains_on_inputs_that_it_never_saw(project, triage):
    frame = events(15, 100)
    frame.loc[1_400, "channel"], frame.loc[1_401, "age"], frame.loc[1_402, "income"] = "post", np.nan, 1e300
    project.load(frame).configure('uncertainty = { method = "bayesian" }')
    queue = decided(triage("--json --threshold 0.5"))
    assert set(queue.reason[["1400", "1401", "1402"]]) == {"unfamiliar inputs"}
    assert queue.stand_in.all()
    assert (queue.decision == "abstain").mean() < 0.1
    assert (queue.estimate - queue.score).abs().median() < 0.03


def test_an_empty_window_exits_with_4_and_leaves_no_stale_queue(logged, triage):
    (path := logged.folder / "queue.csv").write_text("yesterday's")
    result = triage(f"--json --window 2030-01-01 --output {path}")
    assert (result.exit_code, json.loads(result.stdout), path.read_text().strip()) == (4, [], "")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--policy maas", "'point', 'mass' or 'interval'"),
        ("--mass-level 30", "mass_level"),
        ("--threshold 60", "threshold must be a score"),
        ("--threshold nan", "threshold must be a score"),
        ("--baseline 2", "baseline must be a score"),
        ("--window soon", "--window"),
        ("--output queue.doc", ".csv"),
    ],
)
def test_a_bad_option_is_named(logged, triage, words, message):
    result = triage(words)
    assert result.exit_code == 2
    assert message in result.stderr


def test_triage_needs_intervals_and_a_threshold(logged, triage):
    logged.configure(columns='std = "sd"')
    assert "--threshold" in triage().stderr
    logged.configure("threshold = 0.6")
    assert "uncertainty.method" in triage().stderr
