"""Logged intervals, through the one-off check."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import governance

BOUNDS = {"score": "score", "label": "y", "lower": "lower", "upper": "upper"}
OUTCOME = BOUNDS | {"task": "regression", "level": 0.9}
Z90 = 1.6448536269514722


def numeric(seed, n=2_000, noise=1.0, stated=1.0, bias=0.0):
    rng = np.random.default_rng(seed)
    score, sd = rng.normal(size=n), rng.uniform(0.5, 2, n)
    y, reach = score + bias + noise * sd * rng.normal(size=n), stated * Z90 * sd
    return pd.DataFrame({"score": score, "y": y, "lower": score - reach, "upper": score + reach})


def binary(seed, n=4_000, shift=0.0, sd=0.3):
    rng = np.random.default_rng(seed)
    odds = rng.normal(-1, 1.2, n)
    y = rng.random(n) < expit(odds + shift)
    return pd.DataFrame({"score": expit(odds), "y": y, "lower": expit(odds - sd), "upper": expit(odds + sd)})


def found(*frames, **settings):
    findings = governance.check(*frames, **settings).findings
    return findings[(findings.check == "intervals") & findings.segment.isna()].set_index("metric")


def breaches(*frames, **settings):
    return set(found(*frames, **settings).query("status == 'breach'").index)


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_crossed_intervals_cover_nothing_and_unbounded_ones_everything(cli, tmp_path, suffix):
    lower, upper = [5, -np.inf, 4, 0, 6, np.nan], [3, np.inf, 4, 2, 8, 9]
    frame, path = pd.DataFrame({"score": 4.0, "y": 4.0, "lo": lower, "hi": upper}), tmp_path / f"events{suffix}"
    (frame.to_csv if suffix == ".csv" else frame.to_parquet)(path, index=False)
    words = "--task regression --score score --label y --lower lo --upper hi --level 0.9 --json"
    result = cli("check", path, *words.split())
    values = {f["metric"]: f["value"] for f in json.loads(result.stdout) if f["check"] == "intervals"}
    shares = {"coverage": 0.4, "crossed_share": 0.2, "unbounded_share": 0.2, "below_share": 0.4, "above_share": 0.2}
    # The bounded four score -2 + 20 * 2, 0, 2 + 20 * 2 and 2 + 20 * 2.
    right = shares | {"missing_share": 1 / 6, "width_median": 2, "interval_score": 122 / 4}
    assert {name: values[name] for name in right} == pytest.approx(right)


def test_a_standard_deviation_gives_the_same_findings_as_its_bounds(cli, tmp_path):
    frame = numeric(0)
    frame.assign(sd=(frame.upper - frame.score) / Z90)[["score", "y", "sd"]].to_csv(tmp_path / "sd.csv", index=False)
    words = "--task regression --score score --label y --std sd --level 0.9 --json"
    findings = json.loads(cli("check", tmp_path / "sd.csv", *words.split()).stdout)
    values = {f["metric"]: f["value"] for f in findings if f["check"] == "intervals"}
    for metric, value in found(frame, **OUTCOME).value.dropna().items():
        assert values[metric] == pytest.approx(value)
    assert values["coverage"] == frame.y.between(frame.lower, frame.upper).mean()


@pytest.mark.parametrize(("kind", "scale"), [("probability", 1), ("percent", 100)])
def test_intervals_for_a_probability_are_counted_but_have_no_coverage(kind, scale):
    frame = pd.DataFrame({"score": [0.4, 0.97, 0.97, 0.1], "lower": [0.3, 0.02, 0.91, 0], "upper": [0.55, 1, 1, 0.2]})
    result = found((scale * frame).assign(y=[0, 1, 1, 0]), **BOUNDS, threshold=0.5 * scale, score_kind=kind)
    assert result.value[["wide_share", "straddle_share"]].tolist() == [0.25, 0.5]
    assert result.status["coverage"] == "not_applicable"


def test_honest_intervals_do_not_breach():
    for seed in range(0, 30, 2):
        assert not breaches(numeric(seed, 500), numeric(seed + 1, 500), **OUTCOME, threshold=1)
        assert not breaches(binary(seed, 500, sd=0.05), binary(seed + 1, 500, sd=0.05), **BOUNDS, threshold=0.5)


@pytest.mark.parametrize("seed", range(3))
def test_each_fault_breaches_its_own_metric(seed):
    assert "coverage" in breaches(numeric(seed, noise=1.4), **OUTCOME)
    assert breaches(numeric(seed, bias=0.8), numeric(9), **OUTCOME) == {"coverage", "above_share"}
    assert breaches(numeric(seed, stated=1.6), numeric(9), **OUTCOME) == {"width_median"}
    assert breaches(binary(seed, shift=1), **BOUNDS) == {"rate_gap"}
    assert {"wide_share", "straddle_share"} < breaches(binary(seed, sd=0.8), binary(9), **BOUNDS, threshold=0.5)


def test_a_miscalibrated_score_inside_its_interval_is_no_fault_of_the_interval():
    assert not breaches(binary(0, shift=0.5, sd=0.6), **BOUNDS)


def test_a_shortfall_that_the_reference_shares_still_breaches():
    coverage = found(numeric(0, noise=1.3), numeric(1, noise=1.3), **OUTCOME).loc["coverage"]
    assert coverage.status == "breach"
    assert "not new" in coverage.reason


def test_a_segment_that_loses_coverage_is_named():
    frame = pd.concat([numeric(0, 5_000).assign(shop="large"), numeric(1, 300, noise=2).assign(shop="small")])
    findings = governance.check(frame, **OUTCOME, segments=["shop"]).findings
    assert findings.query("metric == 'coverage' and status == 'breach'").segment.tolist() == ["shop=small"]


def test_intervals_that_are_all_missing_pass_nothing():
    result = found(numeric(0).assign(lower=np.nan), numeric(1), **OUTCOME)
    assert result.status["missing_share"] == "breach"
    assert "ok" not in set(result.status)


def test_the_largest_float_stands_for_no_bound():
    largest = np.finfo(float).max
    result = found(numeric(0).assign(lower=-largest, upper=largest), **OUTCOME)
    assert result.value[["unbounded_share", "coverage"]].tolist() == [1, 1]


def test_outcomes_that_are_partly_known_are_not_judged():
    frames = [numeric(seed, noise=2) for seed in (0, 1)]
    frames[0].loc[1_000:, "y"] = np.nan
    assert found(*frames, **OUTCOME).status["coverage"] not in ("ok", "breach")
