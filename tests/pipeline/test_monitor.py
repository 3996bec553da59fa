import numpy as np
import pandas as pd
import pytest

from governance.errors import InputError
from tests.project import day, events


def test_missed_windows_are_all_evaluated_in_order_and_only_once(project):
    project.load(events(days=18)).run(15)
    assert project.run(18).models[0].evaluated == 3
    assert project.run(18).models[0].evaluated == 0
    starts = [
        start[:10] for (start,) in project.sql("SELECT window_start FROM runs WHERE stage = 'inputs' ORDER BY id")
    ]
    assert starts == [day(n) for n in range(14, 18)]


def test_night_by_night_gives_what_a_backfill_gives(project, tmp_path_factory):
    frame = events(days=20)
    frame["income"] += 0.25 * (frame.day >= 15)
    backfill = type(project)(tmp_path_factory.mktemp("backfill")).load(frame)
    backfill.run(20)
    for days in range(15, 21):
        project.load(frame[frame.day < days]).run(days)
    pd.testing.assert_frame_equal(project.findings(), backfill.findings())


def test_a_shift_too_small_for_one_window_is_seen_over_several(project):
    frame = events(days=63, per_day=200)
    frame["age"] += 0.25 * (frame.day >= 56)
    project.load(frame).configure(reference=f"{{ start = {day(0)}, end = {day(56)} }}").run(63)
    last = project.findings("day == 62 and metric == 'location' and column == 'age'").iloc[0]
    assert last.status == "breach"
    assert "windows together" in last.reason


def test_since_also_revises_a_latest_window_that_already_has_the_new_settings(project, cli):
    frame = events(days=63, per_day=200)
    frame["age"] += 0.25 * (frame.day >= 56)
    reference = f"{{ start = {day(0)}, end = {day(56)} }}"
    project.load(frame).configure(reference=reference).run(63)
    project.configure("threshold = 0.4", reference=reference).run(63)
    again = ("run", "--config", project.config, "--as-of", day(63), "--since", day(56))
    assert "7 windows evaluated" in cli(*again).stdout
    last = project.findings("day == 62 and metric == 'location' and column == 'age'").iloc[0]
    assert "windows together" in last.reason
    assert "nothing new" in cli(*again).stdout


def test_one_bad_window_does_not_breach_for_a_week(project):
    frame = events()
    project.load(frame.assign(age=frame.age.mask(frame.day == 14))).run()
    assert set(project.findings("status == 'breach'").day) == {14}


def test_limits_come_from_the_other_days_when_one_reference_day_is_all_null(project):
    frame = events()
    lost = (frame.day == 5) | ((frame.day == 16) & (frame.index % 10 == 0))
    project.load(frame.assign(age=frame.age.mask(lost))).run()
    assert list(project.findings("metric == 'missing_share' and column == 'age'").status) == ["ok", "ok", "breach"]


def test_an_outage_breaches_and_nothing_else_passes(project):
    project.load(events(days=16)).run(17)
    found = project.findings("day == 16")
    assert list(found.query("status != 'insufficient_data'").metric) == ["rows"]
    assert found.query("metric == 'rows'").status.item() == "breach"


def test_every_event_is_counted_once_or_reported_around_a_25_hour_day(project):
    times = pd.date_range("2026-10-01", "2026-10-27", freq="30min", tz="Europe/London", inclusive="left")
    frame = events(days=1, per_day=len(times) + 1).assign(scored_at=[*times.map(pd.Timestamp.isoformat), None])
    project.load(frame).configure('timezone = "Europe/London"', reference="{ start = 2026-10-01, end = 2026-10-24 }")
    project.run(295)
    assert list(project.findings("metric == 'rows'").value) == [48, 50, 48]
    assert set(project.findings("metric == 'unplaceable_rows'").value) == {1}


def test_late_events_make_a_revision_and_the_first_is_kept(project):
    frame = events()
    project.load(frame.drop(frame.index[frame.day == 14][:20])).run()
    project.load(frame).run()
    rows = "SELECT revision, value FROM {} WHERE metric = 'rows' AND window_start LIKE '" + day(14) + "%'"
    assert project.sql(rows.format("findings")) == [(1, 280), (2, 300)]
    assert project.sql(rows.format("current_findings")) == [(2, 300)]


def test_late_labels_revise_the_outcomes_alone(project):
    frame = events()
    project.load(frame.assign(label=frame.label.mask((frame.day == 16) & (frame.label == 0)))).run()
    early = project.findings("day == 16 and check == 'calibration'")
    assert early.provisional.all()
    assert not early.status.isin(["breach", "ok"]).any()
    project.load(frame).run()
    revised = project.findings("day == 16").groupby("check").revision.min()
    assert (revised["calibration"], revised["drift"]) == (2, 1)


def test_purging_the_source_loses_no_result(project):
    frame = events(days=18)
    project.load(frame).run(17)
    before = project.findings()
    project.load(frame[frame.day == 17]).run(18)
    pd.testing.assert_frame_equal(project.findings("day < 17"), before)


def test_a_dropped_column_is_a_breach_and_the_rest_are_judged(project):
    project.load(events()).run(16)
    project.load(events().drop(columns="age")).run(17)
    assert list(project.findings("day == 16 and status == 'breach'").column) == ["age"]
    assert project.findings("day == 16 and metric == 'location' and column == 'income'").status.item() == "ok"


def test_a_column_that_was_never_there_is_a_mistake(project):
    with pytest.raises(InputError, match="no column 'age'"):
        project.load(events().drop(columns="age")).run()


def test_a_changed_setting_revises_the_latest_window_only(project):
    project.load(events()).run()
    project.configure("false_alarms_per_year = 2").run()
    assert project.findings().groupby("day").revision.max().to_dict() == {14: 1, 15: 1, 16: 2}
    assert project.sql("SELECT count(*) FROM reference_profiles") == [(1,)]


def test_a_new_version_borrows_the_features_reference_but_not_the_scores(project):
    frame = events(days=20)
    project.load(frame.assign(version=np.where(frame.day < 15, "v1", "v2"))).configure(
        columns='version = "version"'
    ).run(18)
    new = project.findings("day == 17 and model_version == 'v2'")
    assert new.query("metric == 'psi' and column == 'score'").status.item() == "insufficient_data"
    assert new.query("metric == 'location' and column == 'income'").status.item() == "ok"
    assert new.query("metric == 'observed_expected'").status.item() == "ok"
    assert project.findings("status == 'breach'").empty

    own = f"[models.credit.versions.v2]\nreference = {{ start = {day(15)}, end = {day(18)} }}"
    project.configure(columns='version = "version"', rest=own).run(20)
    assert project.findings("day == 19 and metric == 'location' and column == 'score'").status.item() == "ok"


def test_each_version_is_compared_with_its_own_scores(project):
    frame = events(per_day=600)
    challenger = frame.index % np.where(frame.day < 14, 5, 2) == 0
    frame = frame.assign(version=np.where(challenger, "b", "a"), score=frame.score / (1 + 4 * challenger))
    project.load(frame).configure(columns='version = "version"').run()
    assert set(project.findings("metric == 'location' and column == 'score'").status) == {"ok"}


def test_a_reference_may_be_a_file_without_times_or_scores(project):
    events(seed=1)[["income", "age", "channel"]].to_csv(project.folder / "training.csv", index=False)
    project.load(events(days=2)).configure(reference='{ path = "training.csv" }').run(2)
    assert list(project.findings("metric == 'location' and column == 'age'").status) == ["ok", "ok"]
    assert project.findings("status == 'breach' or status == 'error'").empty


def test_a_slow_change_stays_in_view_when_the_threshold_moves(project):
    frame = events(days=28)
    frame["income"] += 0.22 * (frame.day >= 14)
    project.load(frame).configure("threshold = 0.5").run(27)
    project.configure("threshold = 0.6").run(28)
    [found] = project.findings("day == 27 and metric == 'location' and column == 'income'").itertuples()
    assert (found.status, "windows together" in found.reason) == ("breach", True)


def test_times_that_stop_being_readable_breach_until_they_are_put_right(project):
    frame = events(days=26)
    broken = frame.assign(scored_at=frame.scored_at.mask(frame.day.between(16, 17) & (frame.event_id % 4 == 0)))
    for days in (16, 17, 18):
        outcome = project.load(broken[broken.day < days]).run(days)
    assert project.findings("metric == 'unplaceable_rows'").set_index("day").status.to_dict() == {
        15: "ok",
        16: "breach",
        17: "breach",
    }
    assert [incident.checks for incident in outcome.models[0].incidents] == [("quality",)]
    assert not project.load(frame).run(26).models[0].incidents
