import json
import signal
import socket
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from itertools import islice

import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families

from governance.config import load
from governance.pipeline.timetable import run_times
from governance.scheduler import Service
from tests.pipeline.delivery.parts import midnight
from tests.project import START, day, events

LONDON = 'timezone = "Europe/London"\n'  # its clocks change at 01:00 UTC on 29 March and 25 October 2026


@pytest.mark.parametrize(
    ("settings", "after", "expected"),
    [
        ('schedule = "0 2 * * 0"', "01-05 00:00", ["01-11 02:00", "01-18 02:00"]),
        ('schedule = "0 2 * * 7"', "01-05 00:00", ["01-11 02:00", "01-18 02:00"]),
        ('schedule = "0 0 13 * 5"', "01-05 00:00", ["01-09 00:00", "01-13 00:00", "01-16 00:00"]),
        ('schedule = "@daily"', "01-05 00:00", ["01-06 00:00"]),
        ('settle = "2h"', "01-05 01:00", ["01-05 02:00", "01-06 02:00"]),
        (LONDON + 'schedule = "30 1 * * *"', "03-28 12:00", ["03-29 01:00", "03-30 00:30"]),
        (LONDON + 'schedule = "30 1 * * *"', "10-24 12:00", ["10-25 00:30", "10-26 01:30"]),
        (LONDON + 'schedule = "30 1 * * *"', "10-25 01:10", ["10-26 01:30"]),
        (LONDON + 'schedule = "30 * * * *"', "10-25 00:00", ["10-25 00:30", "10-25 01:30", "10-25 02:30"]),
        (LONDON + 'schedule = "30min"', "10-25 00:10", ["10-25 00:30", "10-25 01:00", "10-25 01:30", "10-25 02:00"]),
        (LONDON, "03-28 12:00", ["03-29 00:00", "03-29 23:00"]),
        (LONDON, "10-24 12:00", ["10-24 23:00", "10-26 00:00"]),
    ],
)
def test_run_times_in_utc(project, settings, after, expected):
    model = load(project.configure(settings).config).model("credit")
    times = run_times(model, datetime.fromisoformat(f"2026-{after}Z"))
    assert [f"{time:%m-%d %H:%M}" for time in islice(times, len(expected))] == expected


@pytest.mark.parametrize("schedule", ["nightly", "61 * * * *", "0 0 30 2 *", "0min", "* * * * * *"])
def test_a_schedule_that_cannot_be_kept_is_refused(cli, project, schedule):
    result = cli("validate", "--config", project.configure(f'schedule = "{schedule}"').config)
    assert result.exit_code == 2
    assert "models.credit.schedule" in result.stderr


def test_validate_prints_the_next_run_times(cli, project):
    project.load(events(days=1)).configure('schedule = "15 3 * * 0"')
    times = json.loads(cli("validate", "--json", "--config", project.config).stdout)[0]["next_runs"]
    assert [f"{datetime.fromisoformat(time):%a %H:%M}" for time in times] == ["Sun 03:15"] * 3


@pytest.mark.parametrize(("change", "hours"), [("2026-03-29", 23), ("2026-10-25", 25)])
def test_each_window_is_run_once_across_a_change_of_the_clocks(office, change, hours):
    first, frame = datetime.fromisoformat(change) - timedelta(days=15), events(days=18)
    office.project.load(frame.assign(scored_at=(frame.scored_at + (first - START)).dt.tz_localize("UTC").astype(str)))
    reference = f"{{ start = {first.date()}, end = {(first + timedelta(days=14)).date()} }}"
    office.configure(model=LONDON + 'schedule = "30 1 * * *"', reference=reference)
    office.now, evaluated = (first + timedelta(days=14, hours=12)).replace(tzinfo=UTC), []
    with office.project.store() as store:
        service = Service(office.config, store, lambda: office.now)
        for _ in range(4):
            office.now = service.run(service.config.model("credit"))
            evaluated.append(office.project.sql("SELECT window_start, window_end FROM runs WHERE stage = 'inputs'"))
    assert [len(windows) for windows in evaluated] == [0, 1, 2, 3]
    lengths = [datetime.fromisoformat(end) - datetime.fromisoformat(start) for start, end in evaluated[-1]]
    assert [length / timedelta(hours=1) for length in lengths] == [24, hours, 24]


def test_a_stop_ends_a_backfill_between_windows_and_is_no_failure(office, monkeypatch):
    office.set_up().now = midnight(17)
    with office.project.store() as store:
        service, go_on = Service(office.config, store, lambda: office.now), Service._go_on
        monkeypatch.setattr(Service, "_go_on", lambda self, *done: (done and self.stopping.set()) or go_on(self))
        service.run(service.config.model("credit"))
    assert office.project.sql("SELECT count(*) FROM runs WHERE stage = 'inputs'") == [(1,)]
    assert office.project.sql("SELECT name FROM leases") == office.project.sql("SELECT model FROM attempts") == []


def test_two_servers_share_a_store_and_stop_cleanly(office, receiver, new_database):
    first, frame = datetime.now(UTC).date() - timedelta(days=17), events(days=18)
    shifted = frame.assign(
        scored_at=frame.scored_at + (first - START.date()), income=frame.income + 2 * (frame.day > 15)
    )
    office.project.load(shifted)
    office.configure(
        f'[store]\nurl = "{new_database("postgresql")}"\n[serve]\nheartbeat_url = "{receiver.url}/beat"',
        model='schedule = "1s"',
        reference=f"{{ start = {first}, end = {first + timedelta(days=14)} }}",
    )
    command = [sys.executable, "-m", "governance", "serve", "--port", "0", "--json", "--config", office.project.config]
    servers = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) for _ in range(2)]
    try:
        urls = [json.loads(server.stdout.readline())["url"] for server in servers]
        deadline = time.monotonic() + 120
        while sum(request.path == "/beat" for request in receiver.requests) < 3 or not receiver.events():
            assert time.monotonic() < deadline
            time.sleep(0.1)
        assert [requests.get(f"{url}/healthz").json() for url in urls] == [{"status": "ok"}] * 2
        assert "1 unresolved incident" in requests.get(urls[1]).text
        assert requests.post(f"{urls[1]}/sign-in", data="x" * 70_000).status_code == 413
        families = text_string_to_metric_families(requests.get(f"{urls[0]}/metrics").text)
    finally:
        for server in servers:
            server.send_signal(signal.SIGTERM)
        logs = [[json.loads(line) for line in server.communicate(timeout=60)[1].splitlines()] for server in servers]
    assert [server.returncode for server in servers] == [0, 0]
    assert [lines[-1]["message"] for lines in logs] == ["Stopped."] * 2
    assert {line["level"] for lines in logs for line in lines} == {"info"}
    totals = {family.name: sum(sample.value for sample in family.samples) for family in families}
    assert (totals["governance_open_incidents"], totals["governance_consecutive_failures"]) == (1, 0)
    assert receiver.events() == ["incident.opened"]
    assert office.project.sql("SELECT max(revision) FROM runs WHERE stage = 'inputs'") == [(1,)]
    assert office.project.sql("SELECT name FROM leases") == []


def test_pages_only_evaluates_nothing_that_is_due(cli, project):
    project.load(events()).configure('schedule = "1s"')
    cli("run", "--as-of", day(15), "--config", project.config)
    before = project.sql("SELECT id FROM runs")
    command = [sys.executable, "-m", "governance", "serve", "--pages-only", "--port", "0", "--json"]
    with subprocess.Popen(command, cwd=project.folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            assert requests.get(f"{url}/healthz").json() == {"status": "ok"}
            assert requests.get(f"{url}/api/models").json()[0]["lapse"]
            time.sleep(1.5)
        finally:
            server.send_signal(signal.SIGTERM)
    assert server.returncode == 0
    assert project.sql("SELECT id FROM runs") == before


def test_serve_refuses_a_public_address_and_a_port_in_use_before_it_writes(cli, project):
    config = ("--config", project.configure().config)
    assert cli("serve", "--host", "0.0.0.0", *config).exit_code == 2
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another --port" in cli("serve", "--port", taken.getsockname()[1], *config).stderr
    assert not (project.folder / "governance.db").exists()
