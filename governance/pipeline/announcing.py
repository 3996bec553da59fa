"""Putting the news in the outbox, once a model's backlog has been worked off."""

from datetime import datetime

import sqlalchemy as sa

from governance.alerts.news import Listener
from governance.config import Config, Monitored
from governance.pipeline.claim import is_taken
from governance.reports import files
from governance.runs import Run
from governance.store import Store, outbox, runs
from governance.store.outbox import Entry


def lease_of(model: Monitored) -> str:
    return f"model {model.name}"


def announce(config: Config, store: Store, now: datetime) -> None:
    with store.reading() as connection:  # there is seldom news, and writers take turns
        models = [model for model in config.models.values() if _news(connection, config, model, now)]
    for model in models:
        with store.writing() as connection:
            for entry in _news(connection, config, model, now):
                outbox.add(connection, entry)


def _news(connection: sa.Connection, config: Config, model: Monitored, now: datetime) -> list[Entry]:
    if not config.channels or is_taken(connection, lease_of(model), now):
        return []
    listeners = [Listener(connection, model, name, spec, now) for name, spec in config.channels.items()]
    entries = [entry for listener in listeners for entry in listener.of_outages()]
    latest = runs.holding(connection, model.name)
    if latest and _caught_up(connection, model, latest[0]):
        report = _report(config, model, latest[0])
        entries += [entry for listener in listeners for entry in listener.of_incidents(report)]
    return entries


def _caught_up(connection: sa.Connection, model: Monitored, latest: Run) -> bool:
    """Whether the last run that stored anything reached its end. Where one was cut short, an open incident may be
    one that the very next window resolves."""
    as_of = runs.last_as_of(connection, model.name)
    period = model.reference.period(model.timezone)
    start = max(latest.window.end, period.end) if period else latest.window.end
    return next(model.calendar.within(start, as_of - model.settle.nominal), None) is None


def _report(config: Config, model: Monitored, latest: Run) -> str:
    place = files.location(model, latest.window)
    if config.serve.reports_url:
        return f"{config.serve.reports_url.rstrip('/')}/{place.as_posix()}"
    return str(config.reports.dir / place)
