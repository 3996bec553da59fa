"""Who is told what, as a timeline against a local receiver."""

import json
from dataclasses import replace
from datetime import timedelta

import pytest

from governance.store import incidents
from governance.store.incidents import Kind, Severity, Step
from tests.project import day, events


def worsen(office, kind, severity):
    with office.project.store() as store, store.writing() as connection:
        incident = replace(incidents.get(connection, 1), severity=severity)
        incidents.take(connection, Step(kind, incident, "governance", "It grew.", office.now))


def test_one_fault_makes_one_message_and_its_recovery_another(office, receiver):
    office.set_up(faulty=[15, 16, 17], days=32, rest='[serve]\nreports_url = "https://reports.example/"')
    assert [office.run(days).exit_status for days in (15, 16, 17, 18, 18)] == [0, 3, 3, 3, 3]
    assert receiver.events() == ["incident.opened"]
    assert office.run(32).exit_status == 0
    opened, resolved = (request.body for request in receiver.requests)
    assert resolved["event"] == "incident.resolved"
    assert opened["thread"] == resolved["thread"]
    assert opened["idempotency_key"] == receiver.requests[0].headers["Idempotency-Key"] != resolved["idempotency_key"]
    assert set(opened) == {
        *("schema_version", "idempotency_key", "thread", "event", "model", "severity", "title", "text"),
        *("incident", "findings", "report", "created_at"),
    }
    assert opened["report"] == f"https://reports.example/credit/{day(15)}.html"
    assert (office.project.folder / "reports" / "credit" / f"{day(15)}.html").exists()
    for part in (f"Since: the window of {day(15)}", "Likeliest column: income", opened["report"]):
        assert part in opened["text"]
    assert opened["findings"][0]["value"] is not None


def test_a_backfill_announces_only_what_is_still_open(office, receiver):
    office.set_up(faulty=[15, 59], days=60).run(60)
    assert office.project.sql("SELECT count(*) FROM incident_steps WHERE kind = 'resolved'") == [(1,)]
    assert receiver.events() == ["incident.opened"]
    assert receiver.requests[0].body["incident"]["last_window"].startswith(day(59))


def test_nothing_is_announced_from_the_middle_of_a_backfill_that_failed(office, receiver):
    def fail(_, done, __):
        if done == 3:
            raise OSError

    assert office.set_up(faulty=[15, 16], days=32).run(32, progress=fail).exit_status == 1
    assert office.project.sql("SELECT state FROM incidents") == [("open",)]
    assert office.tick() == 0
    office.run(32)
    assert receiver.requests == []


def test_a_new_channel_hears_of_what_is_open_and_of_nothing_past(office, receiver):
    office.set_up(faulty=[15, 32], days=33).run(16)
    office.run(32)
    office.configure(office.channel("second")).run(32)
    assert receiver.events("/second") == []
    office.run(33)
    office.configure(office.channel("second") + office.channel("third")).run(33)
    assert receiver.events() == ["incident.opened", "incident.resolved", "incident.opened"]
    assert receiver.events("/second") == receiver.events("/third") == ["incident.opened"]


def test_channels_are_chosen_by_model_and_severity_and_resolved_where_opened(office, receiver):
    office.set_up(faulty=[16])
    other = office.project.config.read_text().partition("[channels")[0].replace("credit", "fraud")
    rest = f'{office.channel("pager")}severity = "critical"{office.channel("fraud")}models = ["fraud"]\n{other}'
    office.configure(rest).run(17, names=["credit"])
    assert (receiver.events(), receiver.events("/pager")) == (["incident.opened"], [])
    worsen(office, Kind.UPDATED, Severity.CRITICAL)
    office.tick()
    office.respond("resolve")
    office.tick()
    assert receiver.events() == receiver.events("/pager") == ["incident.opened", "incident.resolved"]
    assert receiver.events("/fraud") == []
    assert office.run(17, names=["credit"]).exit_status == 0


def test_an_acknowledged_incident_is_news_again_only_if_it_worsens(office, receiver):
    office.set_up(faulty=[16]).run(17)
    office.respond("acknowledge")
    assert office.configure(office.channel("second")).tick() == 1
    worsen(office, Kind.ESCALATED, Severity.WARNING)
    office.tick()
    assert receiver.events() == ["incident.opened", "incident.escalated"]
    assert receiver.events("/second") == ["incident.opened"]


def test_a_snoozed_incident_is_silent_until_it_wakes(office, receiver):
    office.set_up(faulty=range(15, 20), days=20).run(16)
    office.respond("snooze", until=office.now + timedelta(days=2.5))
    worsen(office, Kind.ESCALATED, Severity.CRITICAL)
    assert office.configure(office.channel("second")).run(18).exit_status == 3
    assert len(receiver.requests) == 1
    office.run(20)
    assert receiver.events() == ["incident.opened", "incident.woken"]


@pytest.mark.parametrize(("pause", "runs"), [(timedelta(days=1), 2), (timedelta(seconds=1), 3)])
def test_a_source_that_stays_away_is_announced_once_and_so_is_its_return(office, receiver, pause, runs):
    office.set_up().run(15)
    source = office.project.folder / "events.db"
    moved = source.rename(source.with_suffix(".away"))
    heard = []
    for _ in range(runs + 1):
        office.now += pause
        assert office.run(15).models[0].error
        heard.append(len(receiver.requests))
    assert heard == [0] * (runs - 1) + [1, 1]
    moved.rename(source)
    office.run(15, as_of=office.now - timedelta(days=3))
    assert receiver.events() == ["monitoring.failed", "monitoring.restored"]


def test_data_that_stops_is_one_critical_message(office, receiver):
    office.set_up(days=15)
    assert [office.run(days).exit_status for days in (15, 16, 17, 18)] == [0, 3, 3, 3]
    assert [(request.body["event"], request.body["severity"]) for request in receiver.requests] == [
        ("incident.opened", "critical")
    ]


def test_the_heartbeat_stops_while_a_run_or_a_delivery_fails(office, receiver):
    def beats():
        return sum(request.path == "/beat" for request in receiver.requests)

    office.set_up(faulty=[16], rest=f'[serve]\nheartbeat_url = "{receiver.url}/beat"').run(16)
    assert beats() == 1
    receiver.answers = [404]
    office.run(17)
    assert beats() == 1
    office.project.sql("UPDATE outbox SET state = 'pending'")
    office.run(17)
    assert beats() == 2
    (office.project.folder / "events.db").unlink()
    office.run(17)
    assert beats() == 2


def test_a_message_holds_no_rare_value(office, receiver):
    frame = events()
    frame.loc[frame.index[-150:], "channel"] = [f"person-{n}" for n in range(150)]
    office.project.load(frame)
    office.configure().run(17)
    assert "channel" in receiver.requests[0].body["incident"]["columns"]
    assert "person-" not in json.dumps(receiver.requests[0].body)
