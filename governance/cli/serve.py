"""`governance serve`."""

import json
import logging
import signal
import socket
import threading
from contextlib import nullcontext
from datetime import UTC, datetime
from typing import Annotated

import typer

from governance.cli.common import DEFAULT_CONFIG, AsJson, ConfigPath, Verbose, print_json, say
from governance.errors import GovernanceError

app = typer.Typer()
log = logging.getLogger(__name__)

_FACTS = ("model", "evaluated", "status", "open_incidents", "next_run", "url")


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65_535, help="The port to listen on; 0 takes a free one.")] = 8000,
    pages_only: Annotated[
        bool, typer.Option("--pages-only", help="Host the pages, but run no model and send no alert.")
    ] = False,
    config: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
    _: Verbose = False,
) -> None:
    """Run on a schedule, send the alerts and host the web pages."""
    from waitress.server import create_server

    from governance.config import load
    from governance.pipeline import preflight
    from governance.scheduler import Service
    from governance.store import Store
    from governance.web import guard
    from governance.web.app import create_app

    loaded = load(config)
    guard.check_address(loaded.web, host)
    preflight.validate_channels(loaded)
    with _listen(host, port) as listener, Store(loaded.store.url.get_secret_value()) as store:
        _log_as_json()
        pages = create_server(
            create_app(loaded, store),
            sockets=[listener],
            ident="governance",
            max_request_body_size=guard.LARGEST_REQUEST,
            max_request_header_size=guard.LARGEST_REQUEST,
        )
        if not guard.is_loopback(host) and not loaded.web.https:
            log.warning("Passwords and pages cross the network unencrypted. Put HTTPS in front, and set web.https.")
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        service = Service(loaded, store)
        _stop_on_signals(service.stopping)
        threading.Thread(target=pages.run, daemon=True).start()
        with nullcontext() if pages_only else service.running():
            log.info("Serving.", extra={"url": url})
            if as_json:
                print_json({"url": url})
            else:
                say(f"Serving {url}{', pages only' if pages_only else ''}. Stop with Ctrl-C.")
            service.stopping.wait()
            log.info("Stopping, once the work in hand is stored.")
    log.info("Stopped.")


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise GovernanceError(f"Cannot listen: {error.strerror}. Choose another --port or --host.") from None


def _stop_on_signals(stopping: threading.Event) -> None:
    """The first signal asks for a stop. A second ends the process there and then, which loses nothing either."""
    signals = signal.SIGTERM, signal.SIGINT

    def stop(*_: object) -> None:
        for each in signals:
            signal.signal(each, signal.SIG_DFL)
        stopping.set()

    for each in signals:
        signal.signal(each, stop)


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {"time": datetime.fromtimestamp(record.created, UTC), "level": record.levelname.lower()}
        line |= {"message": record.getMessage()} | {
            name: getattr(record, name) for name in _FACTS if name in vars(record)
        }
        if record.exc_info and record.exc_info[0]:  # its words may hold data or a secret, so they need --verbose
            detailed = log.isEnabledFor(logging.DEBUG)
            line["exception"] = self.formatException(record.exc_info) if detailed else record.exc_info[0].__name__
        return json.dumps(line, default=lambda moment: moment.isoformat(timespec="seconds"))


def _log_as_json() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)
    ours = logging.getLogger("governance")
    ours.setLevel(min(ours.level, logging.INFO))
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns of each request that waits for a thread
    logging.getLogger("apscheduler").setLevel(logging.ERROR)  # it warns of each tick that finds the last one busy
