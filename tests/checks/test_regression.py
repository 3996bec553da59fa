import json

import numpy as np
import pandas as pd
import pytest

import governance
from governance.findings import Status
from tests.checks.outcomes import breaches, compared, judged, model, one, table
from tests.project import events

REGRESSOR = model({"std": "sd"}, task="regression")
NOISES = {
    "normal": lambda rng, p: p + rng.normal(0, 10, p.size),
    "growing": lambda rng, p: rng.gamma(4, p / 4),
    "heavy tails": lambda rng, p: p + 5 * rng.standard_t(3, p.size),
    "claims": lambda rng, p: (rng.random(p.size) < 0.1) * rng.gamma(1, 10 * p),
}


def window(rng, n, fault=lambda p, error: p + error):
    p = rng.uniform(20, 180, n)
    return table(p=p, y=fault(p, rng.normal(0, 10, n)), sd=np.full(n, 10))


@pytest.mark.parametrize("n", [100, 2_000])
@pytest.mark.parametrize("noise", NOISES.values(), ids=NOISES)
def test_a_healthy_regressor_breaches_in_at_most_one_check_in_a_hundred(noise, n):
    rng = np.random.default_rng(0)

    def draw(size):
        p = rng.uniform(20, 180, size)
        return table(p=p, y=noise(rng, p))

    assert sum(bool(breaches(compared(model(task="regression"), draw(n), draw(2 * n)))) for _ in range(100)) <= 1


def test_small_windows_of_mostly_zero_claims_seldom_breach():
    rng = np.random.default_rng(0)
    windows = (table(p=p, y=NOISES["claims"](rng, p)) for p in rng.uniform(20, 180, (200, 100)))
    assert sum(bool(breaches(found)) for found in judged(model(task="regression"), windows)) <= 1


@pytest.mark.parametrize(
    ("fault", "caught", "innocent"),
    [
        (lambda p, e: p + e + 5, {"bias"}, {"mean_slope", "spread_ratio"}),
        (lambda p, e: 100 + 0.8 * (p - 100) + e, {"mean_slope"}, {"bias", "spread_ratio"}),
        (lambda p, e: p + e + ((p - 100) ** 2 - 2_133) / 200, {"band_bias"}, {"bias", "mean_slope"}),
        (lambda p, e: p + 1.4 * e, {"mae", "rmse", "standardised_sd"}, {"bias", "spread_ratio"}),
        (lambda p, e: p + 0.6 * e, {"standardised_sd"}, {"mae", "rmse"}),
        (lambda p, e: p + e * p / 110, {"spread_ratio"}, {"bias", "mae"}),
    ],
)
def test_each_fault_is_caught_by_its_own_measure(fault, caught, innocent):
    rng = np.random.default_rng(0)
    for _ in range(10):
        found = {f.metric for f in breaches(compared(REGRESSOR, window(rng, 2_000, fault), window(rng, 4_000)))}
        assert caught <= found
        assert not innocent & found


def test_a_bias_in_one_small_segment_is_not_averaged_away():
    rng = np.random.default_rng(0)
    p, group = rng.uniform(20, 180, 5_000), rng.choice(["big", "small"], 5_000, p=[0.97, 0.03])
    skewed = table(p=p, y=rng.normal(p + 8 * (group == "small"), 10), g=group)
    found = next(judged(model({"segments": ["g"]}, task="regression"), [skewed]))
    assert [(f.metric, f.segment) for f in breaches(found)] == [("bias", "g=small")]


@pytest.mark.parametrize(
    ("p", "y"),
    [
        ([1.0], [2.0]),
        ([1.0, 2.0], [np.nan, np.inf]),
        ([5.0] * 60, range(60)),
        (range(60), [0.0] * 60),
        (range(60), range(60)),
        ([1e300, -1e300] * 30, range(60)),
        (np.arange(60) * 1e-300, np.arange(60) * 2e-300),
    ],
)
def test_awkward_events_are_no_error_and_have_a_report(p, y, tmp_path):
    frame = pd.DataFrame({"p": np.array(p, float), "y": np.array(y, float)})
    checked = governance.check(frame, frame, score="p", label="y", task="regression")
    checked.save_html(tmp_path / "r.html")
    assert "error" not in set(checked.findings.status)


def test_a_stated_sd_of_zero_never_passes():
    found = next(judged(REGRESSOR, [table(p=range(60), y=range(1, 61), sd=[0] * 60)]))
    assert one(found, "standardised_sd").status is Status.INSUFFICIENT_DATA


def test_exact_predictions_pass():
    exact = table(p=np.arange(100) / 10, y=np.arange(100) * 0.1)
    found = compared(model(task="regression"), exact, exact)
    assert {one(found, name).status for name in ("bias", "mae", "rmse")} == {Status.OK}


def test_an_amount_is_not_checked_as_a_binary_label(cli, tmp_path):
    window(np.random.default_rng(0), 100).to_pandas().to_csv(tmp_path / "e.csv")
    refused = cli("check", tmp_path / "e.csv", "--score", "p", "--label", "y")
    assert (refused.exit_code, "--task regression" in refused.stderr) == (2, True)
    result = cli("check", tmp_path / "e.csv", "--score", "p", "--label", "y", "--task", "regression", "--json")
    assert result.exit_code == 0
    assert {"bias", "mae", "rmse"} <= {finding["metric"] for finding in json.loads(result.stdout)}


def test_a_monitored_regressor_breaches_from_the_day_of_its_fault(project):
    frame = events(days=17).assign(score=lambda f: 50 + 10 * f.income)
    frame["label"] = frame.score + np.random.default_rng(1).normal(0, 5, len(frame)) + 6 * (frame.day == 16)
    project.configure('task = "regression"', 'segments = ["channel"]').load(frame).run()
    assert project.findings("metric == 'bias' and segment.isna()").status.tolist() == ["ok", "ok", "breach"]
    page = (project.folder / "reports" / "credit" / "2026-01-21.html").read_text()
    assert all(words in page for words in ("Outcome against prediction", "Spread of errors", "Checks by channel"))
