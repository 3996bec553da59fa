"""kill -9 at each stage, and a database that restarts. Nothing is lost, and nothing is stored twice."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

import pytest
import sqlalchemy as sa

from governance.pipeline.claim import TERM
from governance.scheduler import Service
from governance.web.app import create_app
from tests.conftest import unavailable
from tests.pipeline.delivery import mishaps
from tests.pipeline.delivery.parts import midnight
from tests.project import events

STAGES = {
    "the reference is being stored": ("store.references", "save", 1),
    "a window is being stored": ("store.findings", "save", 5),
    "an incident is being opened": ("store.incidents", "take", 1),
    "the report is written": ("disk", "write", 1),
    "the message is being queued": ("store.outbox", "add", 1),
    "the message has arrived": ("alerts.transports", "request", 1),
    "its arrival is being stored": ("store.outbox", "update", 1),
}


def kill(office, stage, days):
    assert mishaps.run(office, days, mishaps.signal_after, signal.SIGKILL, *stage).status == -signal.SIGKILL


@pytest.mark.parametrize("stage", STAGES)
def test_a_run_after_a_kill_finishes_the_work_without_waiting(office, receiver, stage):
    kill(office.set_up(faulty=[16]), STAGES[stage], 17)
    assert office.run(17, patience=0).exit_status == 3  # by this clock the dead process's lease has long to go
    office.assert_all_once()
    assert len(receiver.requests) == (2 if "arriv" in stage else 1)
    assert all(request.body == receiver.requests[0].body for request in receiver.requests)


def test_a_backfill_that_is_killed_with_an_incident_open_announces_nothing(office, receiver):
    kill(office.set_up(faulty=[15, 16], days=32), ("store.findings", "save", 7), 32)
    assert office.project.sql("SELECT state FROM incidents") == [("open",)]
    assert office.tick() == 0
    assert office.run(32).exit_status == 0
    assert receiver.requests == []


def test_a_worker_that_stalls_past_its_lease_leaves_the_rest_to_its_successor(office, receiver):
    def stall(*_):
        office.now += TERM
        assert office.run(17, patience=0).models[0].evaluated == 2

    stalled = office.set_up(faulty=[16]).run(17, progress=stall)
    assert "Another process took over model credit" in str(stalled.models[0].error)
    office.assert_all_once()
    assert receiver.events() == ["incident.opened"]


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
        model, pages = service.config.model("credit"), create_app(service.config, store).test_client()
        with monkeypatch.context() as patched:
            patched.setattr(Service, "_go_on", lambda _, *progress: progress[1:2] == (1,) and cluster.crash())
            again = service.run(model)
        assert again == office.now + timedelta(minutes=1)
        assert pages.get("/healthz").status_code == 503
        cluster.start()
        assert pages.get("/healthz").status_code == 200
        assert office.project.sql("SELECT count(*) FROM runs WHERE stage = 'inputs'") == [(1,)]

        office.now, receiver.on_request = again, cluster.crash
        again = service.run(model)
        cluster.start()
        office.now, receiver.on_request = again, lambda: None
        assert service.run(model) == midnight(18)
    office.assert_all_once()
    first, repeat = receiver.requests
    assert first.body == repeat.body


def test_a_run_that_loses_its_connection_says_so_and_the_next_finishes(office, new_database):
    url = new_database("postgresql")
    server = sa.create_engine(url, poolclass=sa.NullPool)
    others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"

    def cut(connection, *_):
        with server.connect() as ours:
            ours.exec_driver_sql(f"SELECT pg_terminate_backend(pid, 5000) {others}")
        connection.exec_driver_sql("SELECT 1")

    office.set_up(faulty=[16], rest=f'[store]\nurl = "{url}"').run(15)
    with patch("governance.store.findings.save", cut):
        outcome = office.run(17)
    assert outcome.exit_status == 1
    assert "keeps what it had: terminating connection" in str(outcome.models[0].error)
    office.run(17)
    office.assert_all_once()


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
