"""What a person can do about an incident. Each call needs a writing transaction, and returns the incident."""

from dataclasses import replace
from datetime import datetime

import sqlalchemy as sa

from governance.errors import InputError
from governance.store import incidents, runs
from governance.store.incidents import Incident, Kind, State, Step
from governance.words import in_utc


def acknowledge(connection: sa.Connection, incident_id: int, *, who: str, why: str, now: datetime) -> Incident:
    """Record that someone is on it. This ends a snooze."""
    incident = replace(_unresolved(connection, incident_id), state=State.ACKNOWLEDGED, snoozed_until=None)
    return _take(connection, Kind.ACKNOWLEDGED, incident, who, why, now)


def snooze(
    connection: sa.Connection, incident_id: int, *, who: str, why: str, now: datetime, until: datetime
) -> Incident:
    """Keep an incident quiet until a time. It is announced again if it still breaches after that."""
    if until <= now:
        raise InputError(f"A snooze must end in the future, and {in_utc(until)} has passed.")
    incident = replace(_unresolved(connection, incident_id), state=State.SNOOZED, snoozed_until=until)
    return _take(connection, Kind.SNOOZED, incident, who, why, now)


def resolve(connection: sa.Connection, incident_id: int, *, who: str, why: str, now: datetime) -> Incident:
    """Close an incident. If the fault goes on, a later window opens a new one."""
    incident = _unresolved(connection, incident_id)
    latest = max((run.window.start for run in runs.holding(connection, incident.model)), default=incident.last_window)
    incident = replace(incident, state=State.RESOLVED, snoozed_until=None, resolved_at=now, open_through=latest)
    return _take(connection, Kind.RESOLVED, incident, who, why, now)


def _unresolved(connection: sa.Connection, incident_id: int) -> Incident:
    incident = incidents.get(connection, incident_id)
    if incident.state is State.RESOLVED:
        raise InputError(f"Incident {incident_id} is already resolved.")
    return incident


def _take(connection: sa.Connection, kind: Kind, incident: Incident, who: str, why: str, now: datetime) -> Incident:
    if not who.strip():
        raise InputError("Say who is responding: the name is kept with the incident.")
    if not why.strip() and kind is not Kind.ACKNOWLEDGED:
        raise InputError(f"Give a reason why incident {incident.id} is {kind}: it is kept with the incident.")
    return incidents.take(connection, Step(kind, incident, who.strip(), why.strip(), now))
