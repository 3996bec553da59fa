"""Where each model stands now. A good verdict that is out of date is not shown as good."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa

from governance.config import Monitored
from governance.findings import Status
from governance.pipeline.timetable import next_run
from governance.reports import labels, overview
from governance.store import attempts, glances, incidents
from governance.store.glances import RunStatus
from governance.store.incidents import Incident
from governance.windows import Window

_STRIP = 30  # windows
_GRACE = timedelta(hours=1)  # for a run to finish


@dataclass(frozen=True)
class Standing:
    model: Monitored
    status: Status
    headline: str
    lapse: str  # what is wrong with the monitoring itself, if anything is
    timeline: dict[Window, Status]
    incidents: Sequence[Incident]  # that are not resolved

    @property
    def latest(self) -> Window | None:
        return max(self.timeline, default=None)


def of(connection: sa.Connection, models: Iterable[Monitored], now: datetime) -> list[Standing]:
    """Return the models' standings, the most pressing first."""
    recent = [(model, _recent(connection, model)) for model in models]
    latest = {model.name: [run.id for run in found if run.window == found[0].window] for model, found in recent}
    gist = glances.gist(connection, [run_id for ids in latest.values() for run_id in ids])
    unresolved, standings = incidents.listed(connection), []
    for model, found in recent:
        findings = [finding for run_id in sorted(latest[model.name]) for finding in gist[run_id]]
        tried = attempts.of(connection, model.name)
        lapse = overview.failures(tried, model.timezone) or (_overdue(model, found[0].window, now) if found else "")
        own = [incident for incident in unresolved if incident.model == model.name]
        told = overview.of_model(findings, tried, lapsed=bool(lapse))
        standings.append(Standing(model, *told, lapse, overview.timeline(found), own))
    return sorted(
        standings, key=lambda each: (not each.incidents, each.status is Status.OK, each.status.rank, not each.lapse)
    )


def _recent(connection: sa.Connection, model: Monitored) -> list[RunStatus]:
    start = glances.latest_start(connection, model.name)
    return glances.verdicts(connection, model.name, start - (_STRIP - 0.5) * model.window.nominal) if start else []


def _overdue(model: Monitored, latest: Window, now: datetime) -> str:
    ready = model.calendar.holding(latest.end).end + model.settle.nominal
    if now > ready + _GRACE and now > (due := next_run(model, ready - timedelta(seconds=1))) + _GRACE:
        return f"No later window has been judged, though one was due on {labels.moment(due, model.timezone)}."
    return ""
