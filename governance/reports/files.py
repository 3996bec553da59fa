"""Reports on disk: a folder for each model, a file for each window, and an index of them all."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, time, tzinfo
from hashlib import sha256
from pathlib import Path

import sqlalchemy as sa

from governance import disk
from governance.checks.attribution import ranked
from governance.config import Config, Monitored
from governance.errors import GovernanceError
from governance.findings import Status
from governance.reports import overview, pages, window
from governance.store import Store, attempts, findings, ledger, runs
from governance.windows import Window

_STRIP = 30  # windows
_DEVICES = re.compile(r"con|prn|aux|nul|com\d|lpt\d")  # names that Windows keeps for itself


@dataclass(frozen=True)
class _Entry:
    model: Monitored
    status: Status
    headline: str
    failures: str
    latest: Window | None = None
    timeline: dict[Window, Status] = field(default_factory=dict)
    link: str | None = None


def write_window(store: Store, config: Config, model: Monitored, moment: datetime | None = None) -> Path | None:
    """Write the report of the window that holds a moment, or else of the latest, if it has been evaluated."""
    with store.reading() as connection:
        report = window.load(connection, model, moment)
        if report is None or report.window is None:
            return None
        page = render_window(connection, config, report)
    path = config.reports.dir / location(model, report.window)
    disk.write(path, page)
    return path


def render_window(connection: sa.Connection, config: Config, report: window.WindowReport) -> str:
    """The head is the one that sealed the report's own findings, so that other work leaves the page as it was."""
    head = ledger.head_at(connection, findings.findings, max(run.id for run in report.runs))
    with pages.letterhead(config.reports, head):
        return window.render(report)


def write_index(store: Store, config: Config) -> Path:
    with store.reading() as connection:
        entries = [_entry(connection, model, config.reports.dir) for model in config.models.values()]
        head = ledger.head(connection)
    entries.sort(key=lambda entry: (entry.status is Status.OK, entry.status.rank))
    path = config.reports.dir / "index.html"
    with pages.letterhead(config.reports, head):
        disk.write(path, pages.render("index.html", entries=entries))
    return path


def explanations_of(config: Config, model: str) -> Path:
    """Return the folder where `governance explain` puts a model's documents unless told otherwise."""
    return config.reports.explanations / safe_name(model)


def remove_explanations(config: Config, model: str, event_ids: Iterable[str]) -> None:
    stems = set(map(safe_name, event_ids))
    found = explanations_of(config, model).glob("*.*.html") if stems else ()
    for path in [path for path in found if path.name.partition(".")[0] in stems]:
        try:
            path.unlink()
        except OSError as error:
            raise GovernanceError(f"{path} cannot be deleted: {error.strerror}.") from None


def location(model: Monitored, of: Window) -> Path:
    """Return where a window's report lies within the reports' folder."""
    return Path(safe_name(model.name), f"{_stamp(of.start, model.timezone)}.html")


def period_location(model: Monitored, name: str, known_at: datetime | None = None) -> Path:
    """Return where a period's report lies, likewise. One as it stood in the past does not replace today's."""
    past = f"-as-of-{_stamp(known_at, model.timezone)}" if known_at else ""
    return Path(safe_name(model.name), "periods", f"{name.replace('..', '-to-')}{past}.html")


def safe_name(name: str) -> str:
    """Keep a plain name. Any other gets a digest, so that no two meet even where the file system ignores case."""
    plain = re.sub(r"[^a-z0-9_-]+", "-", name.lower()).strip("-")[:60] or "model"
    if plain == name and not _DEVICES.fullmatch(name):
        return name
    return f"{plain}~{sha256(name.encode()).hexdigest()[:10]}"


def _stamp(start: datetime, zone: tzinfo) -> str:
    """A time of day carries its offset, because an hour happens twice when clocks go back."""
    local = start.astimezone(zone)
    return f"{local:%Y-%m-%d}" if local.time() == time() and not local.fold else f"{local:%Y-%m-%dT%H%M%z}"


def _entry(connection: sa.Connection, model: Monitored, folder: Path) -> _Entry:
    latest, tried = runs.holding(connection, model.name), attempts.of(connection, model.name)
    status, headline = overview.of_model(ranked([each for _, each in findings.of_runs(connection, latest)]), tried)
    failures = overview.failures(tried, model.timezone)
    if not latest:
        return _Entry(model, status, headline, failures)
    timeline = overview.timeline(window.recent(connection, latest[0], _STRIP))
    path = location(model, latest[0].window)
    link = path.as_posix() if (folder / path).exists() else None
    return _Entry(model, status, headline, failures, latest[0].window, timeline, link)
