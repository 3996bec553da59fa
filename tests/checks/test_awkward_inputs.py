"""Small inputs that have broken other monitors."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import governance
from tests.project import day, events


def check(current, reference=None, **options):
    frames = (None if data is None else pd.DataFrame(data) for data in (current, reference))
    return governance.check(*frames, **options).findings


def one(findings, metric, column=None):
    (row,) = findings[(findings.metric == metric) & ((findings.column == column) | (column is None))].itertuples()
    return row


def breaches(findings):
    return set(findings[findings.status == "breach"].metric)


def frame(seed):
    return events(days=2, seed=seed)[["income", "age", "channel"]]


def test_a_feature_that_is_newly_all_null_breaches_and_the_rest_are_judged():
    found = check(frame(1).assign(income=np.nan), frame(2))
    assert one(found, "missing_share", "income").status == "breach"
    assert "no valid values in this window" in one(found, "psi", "income").reason
    assert one(found, "location", "age").status == "ok"


def test_a_feature_that_is_all_null_in_the_reference_says_so():
    found = check(frame(1), frame(2).assign(income=np.nan))
    assert one(found, "psi", "income").status == "insufficient_data"
    assert "no valid values in the reference" in one(found, "psi", "income").reason
    assert one(found, "location", "age").status == "ok"


def test_the_same_constant_is_no_distance():
    found = check({"x": [5.0] * 100}, {"x": [5.0] * 100})
    assert [one(found, name).value for name in ("psi", "ks", "wasserstein", "jensen_shannon", "chi_square")] == [0] * 5
    assert not breaches(found)


@pytest.mark.parametrize("other", [4.0, 6.0])
def test_a_different_constant_is_drift(other):
    found = check({"x": [other] * 100}, {"x": [5.0] * 100})
    assert (one(found, "ks").value, one(found, "wasserstein").value) == (1, 1)
    assert one(found, "psi").value > 1
    assert one(found, "location").status == "breach"


def test_a_half_null_column_changes_no_other_result():
    plain, extra = (
        check(current.assign(**more), reference.assign(**more)).query("column != 'spare'").reset_index(drop=True)
        for current, reference in [(frame(1), frame(2))]
        for more in ({}, {"spare": [1.5, np.nan] * 300})
    )
    pd.testing.assert_frame_equal(plain.drop(columns="limit"), extra.drop(columns="limit"))


@pytest.mark.parametrize("ones", [500, 460])
def test_a_negligible_move_of_tied_values_does_not_breach(ones):
    found = check({"x": [1.0001] * ones + [2.0001] * (1_000 - ones)}, {"x": [1.0, 2.0] * 500})
    assert not breaches(found)


def test_a_new_level_is_named_with_its_share():
    found = check({"c": list("aabbc") * 40}, {"c": list("ab") * 100})
    assert "'c' (20%)" in one(found, "unseen_share").reason
    assert one(found, "unseen_share").status == "breach"
    assert np.isfinite([one(found, name).value for name in ("psi", "jensen_shannon", "chi_square")]).all()


def test_a_rare_new_level_is_counted_but_not_named():
    found = check({"c": list("ab") * 100 + ["Ann Example"] * 9}, {"c": list("ab") * 100})
    assert one(found, "unseen_share").value == 9 / 209
    assert not found.reason.str.contains("Ann").any()


def test_outliers_infinities_and_nans_are_counted_apart():
    values = np.linspace(0, 1, 97)
    found = check({"x": [*values, 1e15, np.inf, np.nan]}, {"x": values})
    assert [one(found, name).value for name in ("missing_share", "invalid_share")] == [0.01, 0.01]
    assert one(found, "out_of_range_share").value == 1 / 98
    assert one(found, "location").status == "ok"


def test_one_class_has_a_brier_score_and_no_auc():
    found = check({"y": [0, 0, 0], "p": [0.1, 0.2, 0.3]}, score="p", label="y")
    assert one(found, "brier").value == pytest.approx(0.0467, abs=5e-5)
    assert pd.isna(one(found, "auc").value)
    assert "every outcome is negative" in one(found, "auc").reason


def test_the_positive_label_is_never_inferred():
    assert one(check({"y": [1, 1], "p": [1, 1]}, score="p", label="y"), "brier").value == 0


def test_a_constant_score_gets_a_reason():
    found = check({"y": [0, 1] * 100, "p": [0.5] * 200}, score="p", label="y")
    assert "same score" in one(found, "auc").reason
    assert "error" not in set(found.status)


def test_200_calibrated_scores_pass_though_their_ece_is_large():
    found = check(events(days=1, per_day=200)[["score", "label"]], score="score", label="label")
    assert one(found, "ece").value > 0.04
    assert not breaches(found)


def test_impossible_scores_and_labels_are_reported_and_never_clipped():
    data = {"y": [0, 1] * 48 + [0.5, 1, 0, 0], "p": [0.5] * 97 + [1.7, -1, 0.5]}
    found = check(data, score="p", label="y")
    assert (one(found, "invalid_share", "y").value, one(found, "invalid_share", "p").value) == (0.01, 0.02)
    assert one(found, "invalid_share", "y").status == "warn"
    assert (one(found, "brier").n, one(found, "brier").value) == (97, 0.25)


def test_two_rows_with_one_id_count_once():
    data = events(days=1)[["event_id", "score", "label"]]
    found = check(pd.concat([data, data[:30]]), score="score", label="label", id="event_id")
    assert (one(found, "rows").value, one(found, "brier").n, one(found, "duplicate_ids").value) == (300, 300, 30)


def test_no_events_are_never_green():
    result = governance.check(frame(1)[:0], frame(2))
    assert result.status == "insufficient_data"
    assert "ok" not in set(result.findings.status)


def test_category_codes_are_the_same_levels_as_floats_with_gaps(project):
    data = events(days=15, per_day=100).assign(channel=[1, 2] * 750)
    data[data.day < 14].to_parquet(project.folder / "reference.parquet")
    project.load(data.assign(channel=[1.0, 2.0, 1.0, 2.0, None] * 300)[data.day == 14])
    project.configure(reference='{ path = "reference.parquet" }').run(15)
    found = project.findings("column == 'channel'")
    assert (one(found, "unseen_share").value, one(found, "missing_share").value) == (0, 0.2)


def test_a_host_that_is_not_on_utc_counts_midnight_in_the_day_that_it_starts(project):
    data = events(days=16, per_day=20)
    data.loc[data.day == 15, "scored_at"] = pd.Timestamp(day(15))
    data.loc[0, "scored_at"] = None
    command = [sys.executable, "-m", "governance", "run", "--config", project.load(data).config, "--as-of", day(16)]
    subprocess.run(command, env=os.environ | {"TZ": "Pacific/Auckland"}, capture_output=True, check=False)
    assert project.findings("metric == 'rows'")[["day", "value"]].to_numpy().tolist() == [[14, 20], [15, 20]]
    assert set(project.findings("metric == 'unplaceable_rows'").value) == {1}


def test_a_report_of_a_million_rows_is_about_the_size_of_one_of_a_thousand(tmp_path):
    sizes = []
    for rows in (1_000, 1_000_000):
        data = events(days=1, per_day=rows)[["income", "channel", "score", "label"]]
        governance.check(data, data[:1_000], score="score", label="label").save_html(tmp_path / "report.html")
        sizes.append((tmp_path / "report.html").stat().st_size)
    assert sizes[1] == pytest.approx(sizes[0], rel=0.25)


def test_no_drift_check_passes_against_a_reference_of_three_events():
    found = check(frame(1), frame(2).head(3))
    assert "ok" not in set(found[found.check == "drift"].status)
    assert "too few events in the reference" in one(found, "location", "age").reason


@pytest.mark.parametrize(("useless", "status"), [(True, "warn"), (False, "info")])
def test_a_new_version_that_cannot_rank_gives_a_warning(project, useless, status):
    stream = events(days=15)
    new = stream.day == 14
    if useless:
        stream.loc[new, "score"] = stream.label.mean() + stream.event_id % 7 / 1000
    project.configure(columns='version = "version"').load(stream.assign(version=np.where(new, "v2", "v1")))
    assert project.run(15).exit_status == 0
    assert one(project.findings(), "auc").status == status
