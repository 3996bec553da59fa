"""A local HTTP receiver, and a monitored model that writes to it by a clock that the test moves."""

import json
import threading
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from governance.alerts import responses
from governance.config import load
from governance.pipeline import nightly
from governance.pipeline.delivery import Courier
from governance.store.verification import verify
from tests.project import day, events

SILENCE = 0  # in place of a status: no answer


@dataclass
class Request:
    path: str
    headers: dict
    body: dict


class Receiver(ThreadingHTTPServer):
    """Answers with each of `answers` in turn, a status or a (status, headers), and then with `usual`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.answers, self.usual = [], [], 200
        self.on_request = lambda: None
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def events(self, path="/team"):
        return [request.body["event"] for request in self.requests if request.path == path]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        self.server.requests.append(Request(self.path, dict(self.headers), body))
        answer = self.server.answers.pop(0) if self.server.answers else self.server.usual
        status, headers = answer if isinstance(answer, tuple) else (answer, {})
        self.server.on_request()
        if status == SILENCE:
            self.server.closing.wait()
            return
        self.send_response(status)
        for name, value in (headers | {"Content-Length": "2"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"ok")

    def do_GET(self):
        self.do_POST()

    def log_message(self, *_):
        pass


class Office:
    def __init__(self, project, receiver):
        self.project, self.receiver, self.now = project, receiver, midnight(0)

    def set_up(self, faulty=(), days=17, rest="", **settings):
        """Load events whose income is shifted on the `faulty` days, with the channel `team` and the lines `rest`."""
        frame = events(days=days, per_day=200)
        self.project.load(frame.assign(income=frame.income + 2 * frame.day.isin(faulty)))
        return self.configure(rest, **settings)

    def configure(self, rest="", **settings):
        self.project.configure(rest=self.channel("team") + rest, **settings)
        return self

    def channel(self, name):
        return f'\n[channels.{name}]\nurl = "{self.receiver.url}/{name}"\n'

    @property
    def config(self):
        return load(self.project.config)

    def run(self, days, **options):
        self.now = max(self.now, midnight(days))
        return nightly.run(self.config, clock=lambda: self.now, **options)

    def tick(self, seconds=0):
        """Let time pass and deliver what is due, as `serve` does. Return how many requests have arrived in all."""
        self.now += timedelta(seconds=seconds)
        with self.project.store() as store:
            Courier(self.config, store, lambda: self.now).deliver_due()
        return len(self.receiver.requests)

    def respond(self, how, incident=1, **more):
        with self.project.store() as store, store.writing() as connection:
            getattr(responses, how)(connection, incident, who="on-call", why="Looked into it", now=self.now, **more)

    def assert_all_once(self):
        """Three windows, one incident and its message are stored, none twice, and the ledger holds."""
        sql = self.project.sql
        assert sql("SELECT count(*), max(revision) FROM runs WHERE stage = 'inputs'") == [(3, 1)]
        assert sql("SELECT count(*) FROM reference_profiles") == sql("SELECT count(*) FROM incidents") == [(1,)]
        assert sql("SELECT state FROM outbox") == [("delivered",)]
        with self.project.store() as store:
            assert verify(store).problems == []


def midnight(days):
    return datetime.fromisoformat(day(days)).replace(tzinfo=UTC)
