"""What a run does about a source that has changed, and how little it does about one that has not."""

import pickle

import pandas as pd
import pytest

from benchmarks.late_labels import START, Stream
from governance import sources
from governance.config import load
from governance.errors import InputError
from governance.pipeline import feed, preflight, watch
from governance.summaries.rows import OUTCOME
from tests.project import day, events

FRAME = events(days=17, per_day=150)


@pytest.fixture
def reads(monkeypatch):
    """Note the period of each read, as if every window were large."""
    noted, read = [], sources.read
    monkeypatch.setattr(sources, "read", lambda *given: noted.append(given[-1]) or read(*given))
    monkeypatch.setattr(watch, "_ALWAYS_READ", 0)
    monkeypatch.setattr(watch, "_EVERY_RUN", 1)
    return noted


def revisions(project):
    return project.findings().groupby("day").revision.max().to_dict()


def test_a_run_with_nothing_due_reads_no_event(project, reads):
    project.load(FRAME).run()
    reads.clear()
    assert project.run().models[0].evaluated == 0
    assert reads == []


def test_a_run_with_nothing_new_draws_its_report_again_only_if_it_is_gone(project):
    report = project.load(FRAME).run(15).models[0].report
    drawn = report.stat().st_mtime_ns
    assert project.run(15).models[0].report.stat().st_mtime_ns == drawn
    report.unlink()
    assert project.run(15).models[0].report.exists()


def test_a_night_asks_about_a_few_old_windows_however_many_there_are(tmp_path, reads, monkeypatch):
    asked, census = [], feed.Feed.census
    monkeypatch.setattr(feed.Feed, "census", lambda self, window: asked.append(window) or census(self, window))
    stream = Stream(tmp_path, "outcome", days=24, reference=2, per_day=150)
    stream.run(range(3, 24))
    asked.clear()
    stream.run([24])
    assert sorted(23 - (window.start - START).days for window in asked if window.start.day > 7) == [1, 5, 21]


def test_late_events_in_a_large_old_window_are_found_within_days(project, reads):
    frame = events(days=20, per_day=150)
    for days in (15, 16, 17, 20):
        project.load(frame.drop(frame.index[frame.day == 14][:20]) if days < 17 else frame).run(days)
    assert project.findings("day == 14 and metric == 'rows'")[["revision", "value"]].to_numpy().tolist() == [[2, 150]]


def test_events_later_than_revisit_are_found_with_since(project, cli):
    project.load(FRAME.drop(FRAME.index[FRAME.day == 14][:20])).configure('revisit = "1d"').run()
    assert project.load(FRAME).run().models[0].evaluated == 0
    cli("run", "--config", project.config, "--as-of", day(17), "--since", day(14))
    assert revisions(project) == {14: 2, 15: 1, 16: 1}


def test_a_window_that_was_empty_is_revised_when_its_load_lands(project):
    assert project.load(FRAME[FRAME.day < 16]).run().exit_status == 3
    assert project.load(FRAME).run().exit_status == 0
    assert project.findings("day == 16 and metric == 'rows'").value.item() == 150


def test_an_erased_event_revises_nothing_and_does_not_keep_its_window_from_being_judged(project):
    project.load(FRAME).configure('label_maturity = "1d"').run(16)
    project.load(FRAME.drop(FRAME.index[[-151, -301]])).run(17)
    found = project.findings("day < 16 and metric in ('rows', 'observed_expected')")
    assert found[["revision", "n"]].to_numpy().tolist() == [[1, 150], [1, 150], [1, 150], [2, 149]]
    assert not found.provisional.any()


def test_a_table_caught_empty_during_a_reload_is_watched_again(project):
    project.load(FRAME.assign(label=FRAME.label.mask(FRAME.day == 14))).configure('revisit = "1d"').run()
    project.load(FRAME.head(1)).run()
    project.load(FRAME).run()
    assert not project.findings("day == 14").provisional.any()


@pytest.mark.parametrize("column", ["label", "event_id", "region"])
def test_a_dropped_column_breaches_by_name_and_leaves_the_past_alone(project, column):
    frame = FRAME.assign(region=FRAME.channel)
    project.load(frame).configure(columns='segments = ["region"]').run(16)
    project.load(frame.drop(columns=column)).run(17)
    breach = project.findings("status == 'breach'")
    assert (breach.day.item(), column in breach.reason.item()) == (16, True)
    assert revisions(project) == {14: 1, 15: 1, 16: 1}


def test_columns_retyped_without_loss_change_nothing(project):
    project.load(FRAME).run(16)
    retyped = FRAME.astype({"event_id": str, "label": bool}).assign(age=FRAME.age.map(repr))
    project.load(retyped.assign(scored_at=FRAME.scored_at.astype("datetime64[s]").astype("int64"))).run(17)
    assert project.findings("status in ('breach', 'error')").empty
    assert revisions(project) == {14: 1, 15: 1, 16: 1}


def test_a_number_that_became_words_is_a_breach_that_says_so(project):
    project.load(FRAME).run(16)
    project.load(FRAME.assign(age=pd.cut(FRAME.age, 2, labels=["young", "old"]).astype(str))).run(17)
    assert "unreadable or impossible age" in project.findings("status == 'breach'").reason.item()


def test_too_many_windows_for_one_run_are_refused_before_any_is_read(project, reads):
    project.load(FRAME).configure('window = "1h"', reference="{ start = 2020-01-01, end = 2020-02-01 }")
    with pytest.raises(InputError, match="more than 20,000 windows due"):
        project.run()
    assert reads == []


def test_a_read_can_be_sent_to_another_process(project):
    model = load(project.load(FRAME).config).model("credit")
    job = feed.read, (preflight.connect(model), [model.calendar.holding(FRAME.scored_at[0].tz_localize("UTC"))], None)
    function, arguments = pickle.loads(pickle.dumps(job))
    (there,), (here,) = pickle.loads(pickle.dumps(function(*arguments))), feed.read(*job[1])
    assert (there.rows, there.digest(OUTCOME)) == (150, here.digest(OUTCOME))
