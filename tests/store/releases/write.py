"""Write this release's small store as SQL text, beside this file: python -m tests.store.releases.write

Run it once for each release. Never edit or rewrite the file of one that has been published.
"""

import sqlite3
import tempfile
import threading
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import lightgbm
from typer.testing import CliRunner

import governance
from governance.cli import app
from governance.store import leases, ledger
from tests.project import Project, day, events

HERE = Path(__file__).parent


class _Accepting(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def _webhook():
    with HTTPServer(("127.0.0.1", 0), _Accepting) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def _history(project):
    """A broken feed opens an incident, late labels revise its window, and people act on both."""

    def command(*words, status=0):
        result = CliRunner().invoke(app, [*map(str, words), "--config", str(project.config)], catch_exceptions=False)
        assert result.exit_code == status, result.output

    frame, features = events(days=4, per_day=120).round({"income": 1, "age": 1}), ["income", "age"]
    settings = {"objective": "binary", "num_leaves": 3, "learning_rate": 0.7, "verbose": -1, "num_threads": 1}
    booster = lightgbm.train(settings, lightgbm.Dataset(frame[features], frame.label), 3)
    booster.save_model(project.folder / "credit.txt")
    frame.loc[frame.day == 3, "age"] = None
    frame["score"] = booster.predict(frame[features])
    for known in (frame.assign(label=frame.label.mask(frame.index >= 440)), frame):
        project.load(known)
        command("run", "--as-of", day(4), status=3)
    refused, erased = frame.query("day == 3").score.nlargest(2).index
    for words in (
        ("alerts", "ack", 1, "--reason", "The feed of ages is down."),
        ("explain", "credit", refused),
        ("holds", "place", "credit", "--event", refused, "--reason", "Case 1"),
        ("erase", "credit", erased),
        ("report", "credit", "--period", day(3), "--issue"),
        ("sign", "credit", 1, "--role", "validator", "--decision", "conditional", "--comment", "Repair the feed."),
    ):
        command(*words, "--who", "model risk")
    return refused, erased


def main():
    with tempfile.TemporaryDirectory() as folder, _webhook() as url:
        project = Project(Path(folder))
        project.config.write_text((HERE / "governance.toml").read_text() + f'\n[channels.desk]\nurl = "{url}"\n')
        explained, erased = _history(project)
        with project.store() as store, store.writing() as connection:
            leases.take(connection, "credit", "a run that was killed", datetime.now(UTC))
            head = ledger.head(connection)
        with closing(sqlite3.connect(project.folder / "governance.db")) as database:
            lines = [f"-- head {head}", f"-- explained {explained}", f"-- erased {erased}", *database.iterdump()]
    path = HERE / f"{governance.__version__}.sql"
    text = "\n".join(lines).replace(str(project.folder.resolve()), "/srv/governance")  # a message names its report
    path.write_text(text + "\n", encoding="utf-8", newline="\n")
    print(f"{path.name}: {path.stat().st_size:,} bytes, head {head}")


if __name__ == "__main__":
    main()
