"""Incidents as they stand, and every step that brought them there."""

from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from enum import StrEnum
from typing import Any

import msgspec
import sqlalchemy as sa

from governance.errors import InputError
from governance.findings import Finding
from governance.store.schema import EVIDENCE, Id, Instant, metadata
from governance.windows import Window

MONITOR = "governance"  # who takes the steps that no person takes


class Severity(StrEnum):
    WARNING = "warning"  # the inputs moved, or a check cannot run
    CRITICAL = "critical"  # the feed is broken, or the model's results are harmed


class State(StrEnum):
    OPEN = "open"
    ACKNOWLEDGED = "acknowledged"
    SNOOZED = "snoozed"
    RESOLVED = "resolved"


class Kind(StrEnum):
    OPENED = "opened"
    UPDATED = "updated"  # the same fault showed in another check or column, which can raise the severity
    ESCALATED = "escalated"  # it has grown much worse
    ACKNOWLEDGED = "acknowledged"
    SNOOZED = "snoozed"
    WOKEN = "woken"  # the snooze ran out, and the fault is still there
    RESOLVED = "resolved"


@dataclass(frozen=True)
class Symptom:
    """One subject that breached in an incident."""

    finding: Finding  # its latest breach
    first: datetime  # the starts of the first and last windows in which it breached
    last: datetime
    began: datetime  # when the change seemed to have started, as of the first breach
    onset: datetime  # the same, as of the latest; it moves on while a fault grows
    strain: float  # of the latest breach, as a multiple of its limit
    reference_id: int
    known: float = 0.0  # the greatest strain that the messages so far stand for
    pull: float = 0.0  # how far its column moved the model's output, where explanations tell
    recurring: bool = False  # it was part of an incident that ended not long before
    since: dict[datetime, float] = field(default_factory=dict)  # the strain in each window judged after the last
    cleared: str = ""  # why it needs no time to recover, if it does not


@dataclass(frozen=True)
class Incident:
    model: str
    severity: Severity
    state: State
    checks: tuple[str, ...]
    columns: tuple[str, ...]  # the likeliest cause first
    first_window: datetime  # the start of the window whose evaluation opened it
    last_window: datetime  # the start of the latest window that breached
    summary: str
    opened_at: datetime
    snoozed_until: datetime | None = None
    resolved_at: datetime | None = None
    open_through: datetime | None = None  # once resolved, the start of the last window in which it was open
    symptoms: tuple[Symptom, ...] = ()  # the most telling first
    id: int = 0  # given by the store

    @property
    def began(self) -> datetime:
        """When its first change seems to have started, which can be well before it was found."""
        return min((symptom.began for symptom in self.symptoms), default=self.first_window)


@dataclass(frozen=True)
class Step:
    kind: Kind
    incident: Incident  # as the step left it, without its symptoms
    who: str
    why: str
    at: datetime
    id: int = 0  # given by the store

    @property
    def deserves_message(self) -> bool:
        """Whether it is news. Any step is also news to a channel whose least severity it is the first to reach."""
        if self.kind is Kind.ESCALATED:
            return self.incident.state is not State.SNOOZED
        return self.kind in (Kind.OPENED, Kind.WOKEN, Kind.RESOLVED)


def _snapshot() -> list[sa.Column[Any]]:
    return [
        sa.Column("model", sa.Text, nullable=False, index=True),
        sa.Column("severity", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("check_names", sa.Text, nullable=False),  # JSON arrays
        sa.Column("column_names", sa.Text, nullable=False),
        sa.Column("first_window", Instant, nullable=False),
        sa.Column("last_window", Instant, nullable=False),
        sa.Column("summary", sa.Text, nullable=False),
        sa.Column("opened_at", Instant, nullable=False),
        sa.Column("snoozed_until", Instant),
        sa.Column("resolved_at", Instant),
        sa.Column("open_through", Instant),
    ]


incidents = sa.Table(
    "incidents",
    metadata,
    sa.Column("id", Id, primary_key=True),
    *_snapshot(),
    sa.Column("symptoms", sa.Text, nullable=False),
)

incident_steps = sa.Table(
    "incident_steps",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("incident_id", Id, sa.ForeignKey("incidents.id"), nullable=False, index=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("who", sa.Text, nullable=False),
    sa.Column("why", sa.Text, nullable=False),
    sa.Column("created_at", Instant, nullable=False),
    *_snapshot(),
    info=EVIDENCE,
)

_SHOWN = [each.name for each in fields(Incident) if each.name not in ("id", "symptoms")]
_PLAIN = [name for name in _SHOWN if name not in ("severity", "state", "checks", "columns")]


def save(connection: sa.Connection, incident: Incident) -> Incident:
    """Store a new incident or a later state of one, and return it with its id."""
    row = _row(incident) | {"symptoms": _json(incident.symptoms)}
    if incident.id:
        connection.execute(incidents.update().where(incidents.c.id == incident.id), row)
        return incident
    return replace(incident, id=connection.execute(incidents.insert().returning(incidents.c.id), row).scalar_one())


def take(connection: sa.Connection, step: Step) -> Incident:
    """Store a step with the incident as it left it, and return the incident."""
    incident = save(connection, step.incident)
    row = {"incident_id": incident.id, "kind": step.kind.value, "who": step.who, "why": step.why, "created_at": step.at}
    connection.execute(incident_steps.insert(), row | _row(incident))
    return incident


def listed(connection: sa.Connection, model: str | None = None, include_resolved: bool = False) -> list[Incident]:
    """Return incidents, oldest first."""
    conditions = [] if include_resolved else [incidents.c.state != State.RESOLVED.value]
    return _select(connection, *conditions, *([] if model is None else [incidents.c.model == model]))


def get(connection: sa.Connection, incident_id: int) -> Incident:
    found = _select(connection, incidents.c.id == incident_id) if 0 < incident_id < 2**63 else []
    if not found:
        raise InputError(f"There is no incident {incident_id}. `governance alerts list --all` shows their ids.")
    return found[0]


def open_during(connection: sa.Connection, model: str, window: Window) -> list[Incident]:
    """Return the incidents that were open in any part of a window or a longer period, as they stand today."""
    lasted = incidents.c.open_through.is_(None) | (incidents.c.open_through >= window.start)
    return _select(connection, incidents.c.model == model, incidents.c.first_window < window.end, lasted)


def steps(
    connection: sa.Connection,
    *,
    model: str | None = None,
    incident_id: int | None = None,
    after_id: int = 0,
    until: datetime | None = None,
) -> list[Step]:
    """Return steps in the order they were taken, up to and including the time `until`."""
    query = sa.select(incident_steps).where(incident_steps.c.id > after_id).order_by(incident_steps.c.id)
    if model is not None:
        query = query.where(incident_steps.c.model == model)
    if incident_id is not None:
        query = query.where(incident_steps.c.incident_id == incident_id)
    if until is not None:
        query = query.where(incident_steps.c.created_at <= until)
    return [
        Step(Kind(row.kind), _incident(row, row.incident_id), row.who, row.why, row.created_at, row.id)
        for row in connection.execute(query)
    ]


def record(incident: Incident) -> dict[str, Any]:
    """Return an incident as JSON holds it."""
    shown = {name: getattr(incident, name) for name in ("id", *_SHOWN)}
    times = {name: value.isoformat(timespec="seconds") for name, value in shown.items() if isinstance(value, datetime)}
    return dict(msgspec.to_builtins(shown | times), checks=list(incident.checks), columns=list(incident.columns))


def _select(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[Incident]:
    rows = connection.execute(sa.select(incidents).where(*conditions).order_by(incidents.c.id))
    return [_incident(row, row.id, msgspec.json.decode(row.symptoms, type=tuple[Symptom, ...])) for row in rows]


def _row(incident: Incident) -> dict[str, Any]:
    return {name: getattr(incident, name) for name in _PLAIN} | {
        "severity": incident.severity.value,
        "state": incident.state.value,
        "check_names": _json(incident.checks),
        "column_names": _json(incident.columns),
    }


def _incident(row: sa.Row[Any], incident_id: int, symptoms: tuple[Symptom, ...] = ()) -> Incident:
    return Incident(
        id=incident_id,
        severity=Severity(row.severity),
        state=State(row.state),
        checks=msgspec.json.decode(row.check_names, type=tuple[str, ...]),
        columns=msgspec.json.decode(row.column_names, type=tuple[str, ...]),
        symptoms=symptoms,
        **{name: getattr(row, name) for name in _PLAIN},
    )


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
