"""One fault makes one incident and one message, and a second fault makes its own."""

from dataclasses import replace

import pytest

from governance.alerts.observation import Observation
from governance.alerts.tracking import advance
from governance.config import load
from governance.findings import Finding, Status
from governance.windows import Window
from tests.alerts.timeline import ONSET, during, emptied, riskier, shifted, start_of, stream
from tests.project import day


def test_a_healthy_model_is_silent(timeline):
    assert timeline.until(44, stream(44)) == []


def test_a_lasting_fault_in_many_metrics_is_one_message(timeline):
    (incident,) = timeline.until(30, shifted(stream(30), by=1.5))
    assert len({symptom.finding.metric for symptom in incident.symptoms}) >= 3
    assert (incident.columns, incident.severity) == (("age",), "warning")
    assert (incident.first_window, incident.last_window) == (start_of(ONSET), start_of(29))
    assert f"in age since {day(ONSET)}." in incident.summary
    assert timeline.told() == [(1, "opened")]


def test_a_broken_feed_is_one_incident(timeline):
    broken = shifted(emptied(stream(24), "age", "channel"), "income", by=50)
    (incident,) = timeline.until(24, broken.assign(score=broken.score.mask(during(broken), 0.9)))
    assert set(incident.columns) == {"age", "channel", "income", "score"}
    assert incident.summary.startswith("A data quality problem in ")
    assert (incident.severity, timeline.told()) == ("critical", [(1, "opened")])


def test_a_feed_that_stops_is_one_incident(timeline):
    (incident,) = timeline.until(24, stream(ONSET))
    assert incident.summary.startswith(f"A change in traffic since {day(ONSET)}. No events arrived")
    assert timeline.told() == [(1, "opened")]


def test_a_feed_that_stops_is_found_however_much_its_traffic_swings(timeline):
    frame = stream(ONSET)
    kept = frame[(frame.day % 3 == 0) | (frame.event_id % 12 == 0)]
    (incident,) = timeline.until(ONSET + 1, kept)
    assert (incident.checks, incident.first_window) == (("quality",), start_of(ONSET))


@pytest.mark.parametrize(
    ("second", "checks"),
    [
        (lambda frame: shifted(frame, "income", first=24), ("drift",)),
        (lambda frame: emptied(frame, "age", first=24, share=0.2), ("quality",)),
        (lambda frame: riskier(frame, first=24), ("calibration",)),
    ],
)
def test_an_unrelated_fault_is_announced_while_another_is_open(timeline, second, checks):
    _, later = timeline.until(27, second(shifted(stream(27))))
    assert (later.checks, later.first_window) == (checks, start_of(24))
    assert timeline.told() == [(1, "opened"), (2, "opened")]


def test_a_creeping_input_and_the_score_that_follows_it_are_one_incident(timeline):
    frame = stream(40, per_day=1_500)
    creep = 0.04 * (frame.day - ONSET).clip(lower=0)
    later = frame.assign(age=frame.age + creep, score=frame.score * (1 - creep / 5), label=float("nan"))
    (incident,) = timeline.until(40, later)
    assert incident.columns == ("age", "score")
    assert timeline.told() == [(1, "opened")]


def test_an_unrelated_fault_is_announced_while_another_creeps(timeline):
    frame = stream(36)
    frame = frame.assign(age=frame.age + 0.06 * (frame.day - ONSET).clip(lower=0))
    _, later = timeline.until(36, shifted(frame, "income", first=33))
    assert later.columns == ("income",)


def test_the_likeliest_column_is_the_one_that_moved_the_score_most(timeline):
    (incident,) = timeline.until(ONSET + 1, shifted(shifted(stream(ONSET + 1), by=2), "income", by=0.6))
    assert incident.columns == ("age", "income")
    effects = [
        Finding("attribution", "mean_shap_shift", x, column=name) for name, x in (("age", 0.1), ("income", -0.6))
    ]
    model, window = load(timeline.project.config).model("credit"), Window(start_of(ONSET), start_of(ONSET + 1))
    (step,) = advance([incident], Observation(model, window, 2, effects, []), window.end)
    assert step.incident.columns == ("income", "age")
    assert not step.deserves_message

    mismatch = replace(effects[0], metric="replay_mismatch_share", column=None, status=Status.BREACH)
    (step,) = advance([], Observation(model, window, 2, [mismatch], []), window.end)
    assert step.incident.severity == "critical"


def test_a_fault_on_the_night_after_a_passing_shock_is_announced(timeline):
    frame = emptied(shifted(stream(ONSET + 2), last=ONSET), "income", first=ONSET + 1, share=0.2)
    assert [incident.columns for incident in timeline.until(ONSET + 2, frame)] == [("age",), ("income",)]
