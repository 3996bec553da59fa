"""`/healthz` and `/metrics`, for the programs that watch this one. Both are read from the store."""

from collections import Counter
from datetime import datetime

import sqlalchemy as sa
from flask import Blueprint, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, generate_latest

from governance.config import Config
from governance.errors import GovernanceError
from governance.store import Store, attempts, incidents, outbox, runs


def blueprint(config: Config, store: Store) -> Blueprint:
    pages = Blueprint("health", __name__)

    @pages.get("/healthz")
    def healthz() -> dict[str, str]:
        """A model's source has no say here: restarting this process would not bring it back."""
        with store.reading() as connection:
            connection.execute(sa.select(1))
        return {"status": "ok"}

    @pages.get("/metrics")
    def metrics() -> Response:
        registry = CollectorRegistry()
        with store.reading() as connection:
            _measure_models(registry, connection, config)
            _measure_outbox(registry, connection, config)
        return Response(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)

    @pages.errorhandler(GovernanceError)
    def unavailable(_: GovernanceError) -> tuple[dict[str, str], int]:
        return {"status": "the store does not answer"}, 503

    return pages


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
