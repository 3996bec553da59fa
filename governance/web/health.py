"""`/healthz` and `/metrics`, for the programs that watch this one. Both are read from the store."""

from collections import Counter
from datetime import datetime

import sqlalchemy as sa
from flask import Blueprint, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, generate_latest

from governance.config import Config
from governance.config.web import Permission
from governance.errors import GovernanceError
from governance.store import attempts, incidents, outbox, runs
from governance.web.access import needs
from governance.web.site import site

blueprint = Blueprint("health", __name__)


@blueprint.get("/healthz")
@needs()
def healthz() -> tuple[dict[str, str], int]:
    """A model's source has no say here: restarting this process would not bring it back."""
    try:
        with site().store.reading() as connection:
            connection.execute(sa.select(1))
    except GovernanceError:
        return {"status": "the store does not answer"}, 503
    return {"status": "ok"}, 200


@blueprint.get("/metrics")
@needs(Permission.VIEW)
def metrics() -> Response:
    registry = CollectorRegistry()
    with site().store.reading() as connection:
        _measure_models(registry, connection, site().config)
        _measure_outbox(registry, connection, site().config)
    return Response(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)


def _measure_models(registry: CollectorRegistry, connection: sa.Connection, config: Config) -> None:
    def gauge(name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(f"governance_{name}", meaning, ["model", *labels], registry=registry)

    succeeded = gauge("last_success_timestamp_seconds", "When a run last got through, or 0.")
    failures = gauge("consecutive_failures", "Runs that have failed since then.")
    reached = gauge("last_window_end_timestamp_seconds", "The end of the latest evaluated window, or 0.")
    unresolved = gauge("open_incidents", "Incidents that are not resolved.", "severity")
    for model in config.models:
        tried, latest = attempts.of(connection, model), runs.holding(connection, model)
        succeeded.labels(model).set(_seconds(tried.succeeded_at))
        failures.labels(model).set(tried.failures)
        reached.labels(model).set(_seconds(latest[0].window.end if latest else None))
        counts = Counter(incident.severity for incident in incidents.listed(connection, model))
        for severity in incidents.Severity:
            unresolved.labels(model, severity.value).set(counts[severity])


def _measure_outbox(registry: CollectorRegistry, connection: sa.Connection, config: Config) -> None:
    waiting = Gauge("governance_undelivered_messages", "Messages in the outbox.", ["channel"], registry=registry)
    counts = Counter(entry.channel for entry in outbox.undelivered(connection))
    for channel in sorted({*config.channels, *counts}):
        waiting.labels(channel).set(counts[channel])


def _seconds(moment: datetime | None) -> float:
    return moment.timestamp() if moment else 0
