"""A receiver that fails in each way."""

import json
from datetime import timedelta
from email.utils import format_datetime

import pytest

from governance.pipeline import delivery
from tests.pipeline.delivery.parts import SILENCE, midnight
from tests.project import day


@pytest.fixture(autouse=True)
def _sleep_by_the_clock(office, monkeypatch):
    monkeypatch.setattr(delivery, "sleep", lambda seconds: setattr(office, "now", office.now + timedelta(0, seconds)))


@pytest.mark.parametrize("answer", [500, 429, SILENCE])
def test_failures_are_retried_ever_more_slowly_with_the_same_message(breached, receiver, answer):
    receiver.answers = [answer] * 4
    assert len(breached.configure("timeout = 0.3").run(17).undelivered) == 1
    assert len(receiver.requests) == 2  # a run stays for the first retry
    assert [breached.tick(seconds) for seconds in (9, 1, 59, 1, 299, 1, 86_400)] == [2, 3, 3, 4, 4, 5, 5]
    assert len({json.dumps(request.body) for request in receiver.requests}) == 1
    assert breached.project.sql("SELECT state, attempts FROM outbox") == [("delivered", 5)]


@pytest.mark.parametrize("pause", ["120", format_datetime(midnight(17) + timedelta(seconds=120), usegmt=True)])
def test_retry_after_holds_back_the_whole_channel_even_from_a_run(breached, receiver, pause):
    receiver.answers = [(429, {"Retry-After": pause})]
    breached.run(17)
    breached.respond("resolve")
    assert len(breached.run(17).undelivered) == 2
    assert [breached.tick(119), breached.tick(1)] == [1, 3]
    assert receiver.events()[1:] == ["incident.opened", "incident.resolved"]


def test_a_run_drains_the_outbox_even_when_its_source_is_gone(office, receiver):
    receiver.answers = [503, 503]
    office.set_up(faulty=[16], rest=office.channel("second")).run(16)
    office.configure().run(17)
    (office.project.folder / "events.db").unlink()
    outcome = office.run(17)
    assert outcome.models[0].error
    assert (len(receiver.requests), outcome.undelivered) == (3, [])


def test_one_failing_channel_does_not_hold_up_another(breached, receiver):
    receiver.answers = [500, 200, 500]
    outcome = breached.configure(breached.channel("second")).run(17)
    assert [entry.channel for entry in outcome.undelivered] == ["team"]
    assert receiver.events("/second") == ["incident.opened"]


def test_a_waiting_message_is_held_while_its_incident_is_snoozed(breached, receiver):
    receiver.answers = [500, 500]
    breached.run(17)
    breached.respond("snooze", until=breached.now + timedelta(days=1))
    assert breached.tick(3_600) == 2


@pytest.mark.parametrize("answer", [400, (302, {"Location": "/login"})])
def test_a_refused_message_is_shown_and_kept_until_a_person_retries_it(cli, breached, receiver, answer):
    receiver.answers, config = [answer], ("--config", breached.project.config)
    for _ in range(2):
        ran = cli("run", "--as-of", day(17), "--json", *config)
        assert (ran.exit_code, json.loads(ran.stdout)[0]["undelivered"]) == (3, 1)
        assert "has not reached team: refused with HTTP" in ran.stderr
    assert len(receiver.requests) == 1
    assert [entry["state"] for entry in json.loads(cli("alerts", "outbox", "--json", *config).stdout)] == ["refused"]
    assert cli("alerts", "retry", *config).exit_code == 0
    assert receiver.events() == ["incident.opened"] * 2
    assert cli("alerts", "outbox", *config).stdout == "No message is waiting.\n"


def test_a_discarded_opening_gets_no_resolution(cli, breached, receiver):
    receiver.answers, config = [404], ("--config", breached.project.config)
    breached.run(17)
    assert cli("alerts", "discard", 1, 2, *config).exit_code == 2
    assert cli("alerts", "discard", 1, *config).exit_code == 0
    breached.respond("resolve")
    assert breached.tick() == 1


def test_a_sender_that_stalls_past_its_lease_leaves_the_message_to_its_successor(breached, receiver):
    def take_over():
        receiver.on_request = lambda: None
        assert breached.tick(29) == 1
        breached.tick(1)

    receiver.answers, receiver.on_request = [500], take_over
    assert breached.run(17).undelivered == []
    first, second = receiver.requests
    assert first.body == second.body
    assert breached.project.sql("SELECT state, attempts FROM outbox") == [("delivered", 1)]
