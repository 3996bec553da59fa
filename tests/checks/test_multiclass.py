import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn import metrics

import governance
from governance.config import Columns, Model
from governance.errors import InputError
from tests.checks.outcomes import breaches, compared, table

NAMES = ["bird", "cat", "dog"]
SCORES = [f"p_{name}" for name in NAMES]
CLASSIFIER = Model(task="multiclass", columns=Columns(label="y", scores=dict(zip(NAMES, SCORES, strict=True))))


def pets(rng, n, logged=lambda z: z, signal=1.3):
    """`logged` turns the true logits into the model's."""
    z = rng.normal([-2, 0, 0.5], signal, (n, 3))
    y = np.array(NAMES)[(z + rng.gumbel(size=z.shape)).argmax(axis=1)]
    return dict(zip(SCORES, softmax(logged(z), axis=1).T, strict=True)) | {"y": y}


def check(columns, **options):
    return governance.check(pd.DataFrame(columns), label="y", task="multiclass", **{"score": SCORES} | options)


def test_the_command_matches_scikit_learn(cli, tmp_path):
    frame = pd.DataFrame(pets(np.random.default_rng(0), 3_000))
    frame.to_csv(tmp_path / "e.csv", index=False)
    options = "--score p_* --label y --task multiclass --json --html"
    result = cli("check", tmp_path / "e.csv", *options.split(), tmp_path / "r.html")
    found = {(f["metric"], f["class_label"]): f["value"] for f in json.loads(result.stdout)}
    y, p = frame.y.to_numpy(str), frame[SCORES].to_numpy()
    chosen = np.array(NAMES)[p.argmax(axis=1)]
    precision, recall, *_ = metrics.precision_recall_fscore_support(y, chosen)
    right = {
        ("log_loss", None): metrics.log_loss(y, p),
        ("accuracy", None): metrics.accuracy_score(y, chosen),
        ("overconfidence", None): p.max(axis=1).mean() - metrics.accuracy_score(y, chosen),
    }
    for place, name in enumerate(NAMES):
        right["precision", name], right["recall", name] = precision[place], recall[place]
        right["auc", name] = metrics.roc_auc_score(y == name, p[:, place])
        right["brier", name] = metrics.brier_score_loss(y == name, p[:, place])
    assert {key: found[key] for key in right} == pytest.approx(right)
    assert result.exit_code == 0
    table_shown = (tmp_path / "r.html").read_text().partition("Confusion matrix")[2].partition("</table>")[0]
    for count in metrics.confusion_matrix(y, chosen).ravel():
        _, cell, table_shown = table_shown.partition(f">{count:,}<")
        assert cell


@pytest.mark.parametrize("n", [200, 2_000])
def test_a_healthy_classifier_breaches_in_at_most_one_check_in_a_hundred(n):
    rng = np.random.default_rng(0)
    trials = (compared(CLASSIFIER, table(**pets(rng, n)), table(**pets(rng, 2 * n))) for _ in range(100))
    assert sum(bool(breaches(found)) for found in trials) <= 1


@pytest.mark.parametrize(
    ("fault", "caught"),
    [
        ({"logged": lambda z: 1.6 * z}, ("overconfidence", None)),
        ({"logged": lambda z: 0.6 * z}, ("overconfidence", None)),
        ({"logged": lambda z: z - np.array([0.8, 0, 0])}, ("observed_expected", "bird")),
        ({"signal": 0.4}, ("accuracy", None)),
    ],
)
def test_a_fault_is_caught(fault, caught):
    rng = np.random.default_rng(0)
    for _ in range(10):
        found = compared(CLASSIFIER, table(**pets(rng, 4_000, **fault)), table(**pets(rng, 8_000)))
        assert caught in {(finding.metric, finding.class_label) for finding in breaches(found)}


def test_logits_and_numbered_classes_give_the_same_findings():
    plain = pets(np.random.default_rng(0), 500)
    coded = {f"logit_{place}": np.log(plain[name]) + 3 for place, name in enumerate(SCORES)}
    other = check(coded | {"y": np.searchsorted(NAMES, plain["y"]).astype(float)}, score="logit_*", score_kind="logit")
    one, two = (each.findings.query("check == 'calibration'").value.tolist() for each in (check(plain), other))
    assert one == pytest.approx(two)


def test_a_class_left_out_is_reported():
    found = check(pets(np.random.default_rng(0), 2_000), score=SCORES[1:]).findings.query("status == 'breach'")
    assert {"unnormalised_share", "invalid_share"} <= set(found.metric)


@pytest.mark.parametrize("y", [["cat"], ["cat"] * 50, [None] * 50])
def test_a_class_that_never_appears_is_no_error_and_never_passes(y, tmp_path):
    checked = check({"p_bird": 0.0, "p_cat": 1.0, "p_dog": 0.0, "y": y, "g": "a"}, protected=["g"])
    checked.save_html(tmp_path / "r.html")
    assert "error" not in set(checked.findings.status)
    assert "ok" not in set(checked.findings.query("class_label == 'dog'").status)


@pytest.mark.parametrize(
    ("task", "score", "message"), [("multiclass", "q_*", "No column matches"), ("binary", "p_*", "--task multiclass")]
)
def test_scores_that_do_not_suit_the_task_are_refused(task, score, message):
    with pytest.raises(InputError, match=message):
        governance.check(pd.DataFrame(pets(np.random.default_rng(0), 20)), score=score, label="y", task=task)


def test_too_many_classes_are_refused():
    with pytest.raises(InputError, match="101 classes are more than the limit of 100"):
        check({f"p_{place}": [0.01] for place in range(101)} | {"y": [3]}, score="p_*")


def test_init_then_run_finds_the_day_that_it_became_overconfident(cli, tmp_path):
    days = np.repeat(np.arange(40), 600)
    frame = pd.DataFrame(pets(np.random.default_rng(0), days.size, lambda z: z * np.where(days == 39, 3, 1)[:, None]))
    frame["scored_at"] = pd.Timestamp("2026-01-05") + pd.to_timedelta(np.arange(days.size) * 144, unit="s")
    frame.rename(columns={"y": "species"}).to_parquet(tmp_path / "pets.parquet")
    config = ("--config", tmp_path / "governance.toml")
    assert (
        "Task: multiclass with the classes bird, cat and dog" in cli("init", tmp_path / "pets.parquet", *config).stdout
    )
    assert cli("run", *config, "--as-of", "2026-02-13").exit_code == 0
    last = cli("run", *config, "--as-of", "2026-02-14")
    assert (last.exit_code, "it is overconfident" in last.stdout) == (3, True)
    assert "Confusion matrix" in (tmp_path / "reports" / "pets" / "2026-02-13.html").read_text()
