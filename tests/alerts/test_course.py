"""From opening to recovery, and what people do in between."""

from datetime import timedelta

import pytest

from governance.alerts import responses
from governance.alerts.observation import Observation
from governance.alerts.tracking import advance
from governance.config import load
from governance.findings import Finding, Status
from governance.pipeline.claim import system_clock
from governance.stats.movement import Signal
from governance.summaries.reference import Key
from governance.windows import Window
from tests.alerts.timeline import ONSET, during, emptied, shifted, start_of, stream
from tests.project import day


def test_recovery_takes_several_calm_windows(timeline):
    assert timeline.until(ONSET + 4, shifted(stream(26), last=ONSET + 1))[0].state == "open"
    (incident,) = timeline.until(26)
    assert (incident.state, incident.last_window) == ("resolved", start_of(ONSET + 1))
    assert timeline.told() == [(1, "opened"), (1, "resolved")]


def test_a_fault_that_comes_and_goes_does_not_flap(timeline):
    frame = stream(32)
    assert len(timeline.until(32, frame.assign(age=frame.age + during(frame) * (frame.day % 3 == 1)))) == 1
    assert timeline.told() == [(1, "opened")]


@pytest.mark.parametrize("lose", [lambda f: f[f.day < 18], lambda f: emptied(f, "age", first=18)])
def test_missing_data_never_resolves_an_incident(timeline, lose):
    assert timeline.until(40, lose(shifted(stream(40))))[0].state == "open"


def test_a_late_load_resolves_the_incident_that_it_caused(timeline):
    frame = stream(ONSET + 1)
    assert timeline.until(ONSET + 1, frame[frame.day < ONSET])[0].state == "open"
    assert [incident.state for incident in timeline.until(ONSET + 1, frame)] == ["resolved"]
    assert "revised" in timeline.steps()[-1].why


def test_an_acknowledged_incident_is_quiet_until_it_grows_much_worse(timeline):
    timeline.until(18, shifted(shifted(stream(26), by=0.5), by=2.5, first=24))
    timeline.respond(responses.acknowledge)
    assert timeline.until(24)[0].state == "acknowledged"
    assert timeline.until(26)[0].state == "open"
    assert timeline.told() == [(1, "opened"), (1, "escalated")]


def test_a_snooze_hides_a_worsening(timeline):
    timeline.until(18, shifted(shifted(stream(26), by=0.5), by=2.5, first=24))
    timeline.respond(responses.snooze, until=system_clock() + timedelta(days=1))
    assert timeline.until(26)[0].state == "snoozed"
    assert timeline.told() == [(1, "opened")]


def test_a_fault_that_outlasts_its_snooze_is_announced_again(timeline):
    timeline.until(18, shifted(stream(20)))
    timeline.respond(responses.snooze, now=start_of(18), until=start_of(19))
    (incident,) = timeline.until(20)
    assert (incident.state, incident.snoozed_until) == ("open", None)
    assert timeline.told() == [(1, "opened"), (1, "woken")]


@pytest.mark.parametrize(("last", "states"), [(17, ["resolved"]), (30, ["resolved", "open"])])
def test_resolving_holds_only_if_the_fault_is_gone(timeline, last, states):
    timeline.until(18, shifted(stream(24), last=last))
    timeline.respond(responses.resolve)
    assert [incident.state for incident in timeline.until(24)] == states


def test_adopting_a_new_reference_accepts_a_change_with_its_reason(timeline):
    timeline.until(30, shifted(stream(32)))
    timeline.project.configure(reference=f'{{ start = {day(ONSET)}, end = {day(30)}, reason = "Older customers." }}')
    assert [incident.state for incident in timeline.until(32)] == ["resolved"]
    assert timeline.steps()[-1].why == "A new reference was adopted: Older customers."


def test_a_new_reference_that_lacks_the_change_resolves_nothing(timeline):
    timeline.until(20, shifted(stream(24)))
    timeline.project.configure(reference=f'{{ start = {day(1)}, end = {day(15)}, reason = "A day later." }}')
    assert [incident.state for incident in timeline.until(24)] == ["open"]


def test_the_trace_of_a_fault_in_pooled_windows_does_not_open_a_second_incident(timeline):
    (ended,) = timeline.until(ONSET + 4, shifted(stream(ONSET + 4), last=ONSET))
    assert ended.state == "resolved"
    model, window = load(timeline.project.config).model("credit"), Window(start_of(ONSET + 4), start_of(ONSET + 5))

    def steps(age):
        signals = {Key("drift", "spread", "age", None, None, None, ""): Signal(0.1, 0.0, 600, strain=1.2, age=age)}
        breach = Finding("drift", "spread", 0.1, status=Status.BREACH, column="age")
        return list(advance([ended], Observation(model, window, 1, [breach], [signals]), window.end))

    assert steps(age=5) == []
    assert [step.kind for step in steps(age=1)] == ["opened"]
