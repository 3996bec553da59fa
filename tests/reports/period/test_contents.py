import json
from datetime import date

import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

from governance.findings import Status
from governance.reports import period
from governance.reports.period import calendar, verdict
from governance.reports.period.attendance import Mark
from governance.runs import Stage
from tests.project import day, events


def pooled(report, stage=Stage.OUTCOMES):
    return [pool for pool in report.pools if pool.stage is stage]


def values(found):
    return {f.metric: f.value for f in found if not f.segment and not f.class_label}


def test_pooled_figures_are_those_of_the_periods_events(lender, lender_events):
    (pool,) = pooled(lender.report("2026-Q1"))
    january, february = pool.parts.values()
    for found, days in (
        (pool.figures, "14 <= day < 29"),
        (january, "14 <= day < 27"),
        (february, "27 <= day < 29"),
        (pool.usual, "day < 14"),
    ):
        frame, got = lender_events.query(days), values(found)
        assert got["observed_expected"] == pytest.approx(frame.label.sum() / frame.score.sum(), rel=1e-9)
        assert got["auc"] == pytest.approx(roc_auc_score(frame.label, frame.score), abs=1e-3)
        assert got["brier"] == pytest.approx(brier_score_loss(frame.label, frame.score), abs=1e-4)


def test_the_calendar_tells_a_check_that_could_not_judge_from_one_that_never_ran(lender):
    report = lender.report("2026-Q1", now=32)
    january, february = calendar.sheets(report)
    assert january.rows["drift"][:18] == [None] * 18  # the reference
    assert (january.rows["quality"][20], january.rows["drift"][20]) == (Mark.BREACH, Mark.INSUFFICIENT_DATA)
    assert february.rows["drift"][:6] == [Mark.BREACH] * 2 + [Mark.ABSENT] * 3 + [None]
    said = " ".join(map(str, verdict.of(report).points))
    for sentence in ("Not evaluated: 3 windows, 3 Feb 2026 to 5 Feb 2026", "Acknowledged by on call", "Review overdue"):
        assert sentence in said


def test_a_period_passes_only_if_every_window_that_was_due_was_judged(blank):
    blank.load(events(days=17, per_day=1_000)).night(17)
    assert verdict.of(blank.report("2026-01", now=17)).status is Status.OK
    assert verdict.of(blank.report("2026-01", now=18)).status is Status.INSUFFICIENT_DATA


def test_a_changed_limit_is_dated_and_old_verdicts_keep_theirs(lender):
    report = lender.report("2026-01")
    assert [(c.at, c.key) for c in report.changes] == [
        (lender.morning(26), "limits"),
        (lender.morning(26), "inventory.owner"),
    ]
    assert report.changes[0].first_window.start.date() == date.fromisoformat(day(24))
    limits = [f.limit for _, f in report.series if f.metric == "psi" and f.value is not None]
    assert limits == [None] * 9 + [0.5] * 3


def test_a_report_as_it_stood_is_the_one_that_was_drawn_then(lender, early_page):
    lender.configure("threshold = 0.3").night(30, redo_since=date.fromisoformat(day(14)))
    assert lender.page("2026-01", now=31, known_at=16) == early_page
    assert ("Retail risk" in early_page, "Consumer risk" in early_page) == (True, False)
    assert [len(steps) for steps in lender.report("2026-02", known_at=29).incidents] == [1]


def test_a_breach_that_was_redone_away_stays_in_sight(lender):
    lender.configure(reference=f"{{ start = {day(26)}, end = {day(27)}, reason = 'New payroll feed' }}")
    lender.night(30, redo_since=date.fromisoformat(day(27)))
    page = lender.page("2026-Q1")
    for text in ("Verdicts that were revised", "Changed settings", "New payroll feed", "reference.start"):
        assert text in page
    assert [len(pool.runs) for pool in pooled(lender.report("2026-Q1"), Stage.INPUTS)] == [13, 3]


def test_no_event_counts_twice_when_the_length_of_windows_changes(lender, lender_events):
    lender.configure('window = "1w"').night(29)
    report = lender.report("2026-Q1", now=29)
    assert sum(run.rows for run in report.runs if run.stage is Stage.INPUTS) == len(
        lender_events.query("14 <= day < 29")
    )
    assert "19 Jan" in lender.page("2026-Q1", now=29)


def test_outcomes_that_are_still_arriving_are_left_out(blank):
    frame = events(days=19)
    late = frame.assign(label=frame.label.where((frame.day < 17) | (frame.label == 1)))
    blank.load(late).configure('label_maturity = "2d"').night(19)
    (pool,) = pooled(blank.report("2026-01", now=19))
    assert len(pool.runs) == 3
    assert "Left out: 2 windows whose labels are still arriving" in blank.page("2026-01", now=19)


def test_a_regression_is_pooled_too(blank):
    frame = events(days=17)
    frame = frame.assign(score=frame.income, label=frame.income + frame.age)
    blank.load(frame).configure('task = "regression"').night(17)
    errors = frame.query("day >= 14").age
    got = values(pooled(blank.report("2026-01"))[0].figures)
    assert [got["mae"], got["rmse"]] == pytest.approx([errors.abs().mean(), np.sqrt((errors**2).mean())])
    assert "Key figures" in blank.page("2026-01")


def test_a_model_without_labels_says_so(blank):
    blank.load(events(days=15))
    blank.config.write_text(blank.config.read_text().replace('label = "label"', ""))
    blank.night(15)
    assert "nothing to pool" in blank.page("2026-01")
    assert {cell["check"] for cell in json.loads(period.as_json(blank.report("2026-01")))["calendar"]} == {
        "quality",
        "drift",
    }


def test_each_version_and_each_protected_group_has_its_own_figures(blank):
    frame = events(days=18)
    frame = frame.assign(version=np.where(frame.day < 16, "v1", "v2"))
    blank.load(frame).configure('threshold = 0.3\nadverse = "high"', 'version = "version"\nprotected = ["channel"]')
    blank.night(18)
    (pool,) = pooled(blank.report("2026-01"))
    assert {f.model_version: f.n for f in pool.figures if f.metric == "auc" and not f.segment} == {"v1": 600, "v2": 600}
    assert "Selection ratio</th>" in blank.page("2026-01")
