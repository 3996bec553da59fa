"""Whole histories, with weekly windows to be quick. benchmarks/late_labels.py runs the same night by night."""

import sqlite3
from contextlib import closing

import pytest

from benchmarks.late_labels import WAYS, Stream
from governance.runs import Stage
from governance.store import findings, runs

DECLARED = 'label_maturity = "90d"'


def stream(folder, label, settings="", **options):
    return Stream(folder, label, f'window = "1w"\n{settings}', **{"reference": 56, "per_day": 150} | options)


def current(stream, metric):
    with stream.store() as store, store.reading() as connection:
        return findings.of_runs(connection, runs.current(connection, "credit"), metrics=[metric])


@pytest.mark.parametrize(
    ("way", "settings", "days"), [("zeros", "", 427), ("nulls", DECLARED, 219), ("quick", "", 271)]
)
def test_late_positives_raise_no_incident_and_are_judged_in_the_end(tmp_path, way, settings, days):
    year = stream(tmp_path, WAYS[way], settings, days=days)
    year.run(range(63, days + 1, 52))
    assert year.incidents() == []
    ratios = current(year, "observed_expected")
    final = [finding.value for run, finding in ratios if not run.provisional]
    assert len(final) >= len(ratios) - 18
    assert sum(final) / len(final) == pytest.approx(1, abs=0.06)
    assert {finding.status for run, finding in ratios if run.provisional} == {"insufficient_data"}
    assert max(run.revision for run, _ in ratios) <= 6
    with year.store() as store, store.reading() as connection:
        flagged = "SELECT DISTINCT metric FROM findings WHERE provisional AND status IN ('warn', 'breach', 'error')"
        assert connection.exec_driver_sql(flagged).all() == []


@pytest.mark.parametrize("settings", ["", DECLARED])
def test_doubled_risk_is_caught_before_its_outcomes_are_final(tmp_path, settings):
    doubled = stream(tmp_path, WAYS["zeros"], settings, days=210, doubled_from=140)
    doubled.run(range(126, 211, 14))
    ((day, summary),) = doubled.incidents()
    assert 140 < day <= 196
    assert "have happened so far" in summary


def test_an_incident_that_early_positives_opened_ends_once_the_risk_is_back(tmp_path):
    label = "outcome AND day + delay / 6 <= now OR day BETWEEN 70 AND 84 AND id * 7919 % 1000 < 1000 * score"
    brief = stream(tmp_path, label, 'label_maturity = "21d"', days=133)
    brief.run(range(77, 134, 7))
    assert len(brief.incidents()) == 1
    assert brief.incidents(include_resolved=False) == []


def test_one_backfill_tells_the_young_windows_from_the_rest(tmp_path):
    backfill = stream(tmp_path, WAYS["zeros"], days=280)
    backfill.run([280])
    assert backfill.incidents() == []
    assert 10 <= sum(run.provisional for run, _ in current(backfill, "observed_expected")) <= 20


@pytest.mark.parametrize(
    ("label", "settings", "days", "advice"),
    [
        ("NULL", "", 112, "Look at the feed of labels"),
        ("CASE WHEN day < 63 THEN outcome END", 'label_maturity = "14d"', 133, "lengthen label_maturity"),
        ("nullif(outcome, 0)", 'label_maturity = "14d"', 77, "set labels.positives_only"),
    ],
)
def test_outcomes_that_can_never_be_judged_raise_one_incident(tmp_path, label, settings, days, advice):
    never = stream(tmp_path, label, settings, days=days)
    never.run([63, days])
    ((_, summary),) = never.incidents()
    assert advice in summary


def test_the_incident_ends_when_the_labels_come(tmp_path):
    stalled = stream(tmp_path, "CASE WHEN day < 63 OR now > 133 THEN outcome END", 'label_maturity = "14d"', days=154)
    stalled.run([133])
    assert len(stalled.incidents(include_resolved=False)) == 1
    stalled.run([154])
    assert stalled.incidents(include_resolved=False) == []


def test_labels_for_approved_cases_alone_become_final(tmp_path):
    approved = stream(tmp_path, "CASE WHEN x < 0.5 THEN outcome END", days=84)
    approved.run([84])
    assert [finding.status for _, finding in current(approved, "observed_expected")] == ["ok"] * 4


def test_thin_windows_are_pooled_and_the_finding_says_over_what_span(tmp_path):
    thin = Stream(tmp_path, "outcome", days=40, reference=20, per_day=10)
    thin.run([40])
    first, *_, last = (finding for _, finding in current(thin, "observed_expected"))
    assert first.status == "insufficient_data"
    assert last.status == "ok"
    assert any(f"last {windows} windows" in last.reason for windows in range(8, 15))


def test_a_model_too_thin_to_judge_however_it_is_pooled_raises_an_incident(tmp_path):
    thin = Stream(tmp_path, "outcome", 'window = "1h"', days=5, reference=4, per_day=12)
    thin.run([5])
    assert any("Use a longer window" in summary for _, summary in thin.incidents())


def test_the_first_window_after_a_long_pause_is_not_called_too_thin(tmp_path):
    paused = Stream(tmp_path, "outcome", 'window = "1h"', days=6, reference=5, per_day=480)
    with closing(sqlite3.connect(tmp_path / "events.db")) as database, database:
        database.execute("DELETE FROM truth WHERE day BETWEEN 1 AND 5")
    paused.run([5.25])
    assert {finding.status for _, finding in current(paused, "labels_overdue")} == {"ok"}


def test_a_window_whose_labels_never_come_is_let_go(tmp_path):
    never = Stream(tmp_path, "CASE WHEN now > 600 THEN outcome END", 'window = "3mo"', 640, reference=85, per_day=5)
    never.run([540, 595, 640])
    with never.store() as store, store.reading() as connection:
        found = runs.current(connection, "credit", stage=Stage.OUTCOMES)
    assert [run.provisional for run in found[:2]] == [True, False]
