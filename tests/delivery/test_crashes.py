"""kill -9 at each stage, and a database that restarts. Nothing is lost, and nothing is stored twice."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import pytest

from governance.scheduler import Service
from tests.conftest import unavailable
from tests.delivery.parts import midnight
from tests.project import day, events

# Runs the command line, and dies on the nth return from one function.
DIE_AFTER = """
import importlib, itertools, os, signal, sys
from governance.cli import app
module, name, nth = importlib.import_module("governance." + sys.argv[1]), sys.argv[2], int(sys.argv[3])
real, calls = getattr(module, name), itertools.count(1)
def dying(*args, **options):
    result = real(*args, **options)
    return os.kill(os.getpid(), signal.SIGKILL) if next(calls) == nth else result
setattr(module, name, dying)
app(sys.argv[4:])
"""
STAGES = {
    "the reference is being stored": ("store.references", "save", 1),
    "a window is being stored": ("store.findings", "save", 5),
    "an incident is being opened": ("store.incidents", "take", 1),
    "the report is written": ("reports.files", "write", 1),
    "the message is being queued": ("store.outbox", "add", 1),
    "the message has arrived": ("alerts.transports", "request", 1),
    "its arrival is being stored": ("store.outbox", "update", 1),
}


def kill(office, stage, days):
    words = [*map(str, stage), "run", "--config", office.project.config, "--as-of", day(days)]
    assert subprocess.run([sys.executable, "-c", DIE_AFTER, *words]).returncode == -signal.SIGKILL


def assert_all_once(office, windows):
    assert office.project.sql("SELECT count(*), max(revision) FROM runs WHERE stage = 'inputs'") == [(windows, 1)]
    assert office.project.sql("SELECT count(*) FROM reference_profiles") == [(1,)]
    assert office.project.sql("SELECT count(*) FROM incidents") == [(1,)]
    assert office.project.sql("SELECT state FROM outbox") == [("delivered",)]


@pytest.mark.parametrize("stage", STAGES)
def test_a_run_after_a_kill_finishes_the_work_without_waiting(office, receiver, stage):
    kill(office.set_up(faulty=[16]), STAGES[stage], 17)
    assert office.run(17, patience=0).exit_status == 3  # by this clock the dead process's lease has long to go
    assert_all_once(office, 3)
    assert len(receiver.requests) == (2 if "arriv" in stage else 1)
    assert all(request.body == receiver.requests[0].body for request in receiver.requests)


def test_a_backfill_that_is_killed_with_an_incident_open_announces_nothing(office, receiver):
    kill(office.set_up(faulty=[15, 16], days=32), ("store.findings", "save", 7), 32)
    assert office.project.sql("SELECT state FROM incidents") == [("open",)]
    assert office.tick() == 0
    assert office.run(32).exit_status == 0
    assert receiver.requests == []


@dataclass
class Cluster:
    programs: Path
    folder: Path
    port: int

    @property
    def url(self):
        return f"postgresql://postgres@127.0.0.1:{self.port}/postgres"

    def call(self, program, *words):
        user = "postgres" if os.getuid() == 0 else None  # the server will not run as root
        command = [self.programs / program, "--pgdata", self.folder, *words]
        subprocess.run(command, user=user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        self.call("pg_ctl", "start", "--log", "log", "-o", f"-h 127.0.0.1 -p {self.port} -k ''")

    def crash(self):
        self.call("pg_ctl", "stop", "--mode", "immediate")


@pytest.fixture(scope="module")
def cluster():
    """A PostgreSQL server of the tests' own, which they are free to stop."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if found is None:
        unavailable("PostgreSQL's initdb is not installed")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        if os.getuid() == 0:
            shutil.chown(folder, "postgres")
        made = Cluster(Path(found).parent, Path(folder), port)
        made.call("initdb", "--auth", "trust", "--username", "postgres", "--encoding", "UTF8", "--no-sync")
        made.start()
        yield made
        made.crash()


def test_the_service_outlives_restarts_of_its_store(office, receiver, cluster, monkeypatch):
    office.set_up(faulty=[16], rest=f'[store]\nurl = "{cluster.url}"').now = midnight(17)
    with office.project.store() as store:
        service = Service(office.config, store, lambda: office.now)
        model = service.config.model("credit")
        with monkeypatch.context() as patch:
            patch.setattr(Service, "_go_on", lambda _, *progress: progress[1:2] == (1,) and cluster.crash())
            again = service.run(model)
        assert again == office.now + timedelta(minutes=1)
        cluster.start()
        assert office.project.sql("SELECT count(*) FROM runs WHERE stage = 'inputs'") == [(1,)]

        office.now, receiver.on_request = again, cluster.crash
        again = service.run(model)
        cluster.start()
        office.now, receiver.on_request = again, lambda: None
        assert service.run(model) == midnight(18)
    assert_all_once(office, 3)
    first, repeat = receiver.requests
    assert first.body == repeat.body


def test_the_service_retries_a_source_that_is_down_and_tells_someone(office, receiver, cluster):
    office.set_up().now = midnight(17)
    events().to_sql("events", cluster.url, index=False)
    office.project.config.write_text(office.project.config.read_text().replace("sqlite:///events.db", cluster.url))
    cluster.crash()
    with office.project.store() as store:
        service, timeline = Service(office.config, store, lambda: office.now), []
        for _ in range(4):
            office.now = service.run(service.config.model("credit"))
            timeline.append(((office.now - midnight(17)) / timedelta(minutes=1), len(receiver.requests)))
        cluster.start()
        assert service.run(service.config.model("credit")) == midnight(18)
    assert timeline == [(1, 0), (5, 0), (15, 1), (30, 1)]
    assert receiver.events() == ["monitoring.failed", "monitoring.restored"]
    assert office.project.sql("SELECT count(*) FROM runs WHERE stage = 'inputs'") == [(3,)]
