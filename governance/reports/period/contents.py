"""All that a period's report is drawn from. It comes from the store alone, as that stood at one time."""

from bisect import insort
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import takewhile
from typing import Any

import sqlalchemy as sa

from governance.config import Monitored
from governance.errors import InputError
from governance.findings import Finding, Status
from governance.reports import labels
from governance.reports.contents import WindowReport
from governance.reports.period import attendance, changes, naming, pooling
from governance.reports.sections import trends
from governance.runs import Run
from governance.store import (
    environments,
    findings,
    incidents,
    issued,
    ledger,
    personal,
    provenance,
    references,
    settings,
)
from governance.store.incidents import Step
from governance.store.provenance import Made
from governance.windows import Window, instant

History = list[tuple[Run, Finding]]


@dataclass(frozen=True)
class PeriodReport:
    model: Monitored
    period: Window
    at: datetime  # nothing that was stored later is in it
    past: bool  # whether that is a time asked for, and not the present
    inventory: dict[str, Any]
    made: list[Made]  # every revision
    runs: list[Run]  # the revisions that were current, oldest window first
    attendance: attendance.Attendance
    pools: list[pooling.Pool]
    breaches: History
    trends: list[Finding]  # one for each series that is drawn
    series: History
    incidents: list[list[Step]]  # each one's steps
    editions: dict[int, settings.Edition]  # of the settings
    changes: list[changes.Change]
    references: list[references.Described]
    environments: dict[int, dict[str, str]]
    personal: dict[str, int]  # items stored and removed during the period
    decisions: tuple[int, int]  # adverse ones that were stored, and how many of them have no reasons
    issues: list[issued.Issue]
    sign_offs: list[issued.SignOff]
    head: ledger.Head

    @property
    def name(self) -> str:
        return naming.name(self.period, self.model.timezone)

    def when(self, moment: datetime) -> str:
        return labels.moment(moment, self.model.timezone)

    def during(self, windows: Sequence[Window]) -> str:
        """Name the time from the first of some windows to the last."""
        return labels.period(Window(min(windows).start, max(windows).end), self.model.timezone)


def load(
    connection: sa.Connection, model: Monitored, period: Window, now: datetime, known_at: datetime | None = None
) -> PeriodReport:
    """With `known_at`, leave out all that was stored later."""
    if known_at and known_at > now:
        raise InputError(f"A report cannot be drawn as of {labels.moment(known_at, model.timezone)}, in the future.")
    at, name = known_at or now, model.name
    made, extent = provenance.of_period(connection, name, period, at), provenance.extent(connection, name, at)
    if not made or extent is None:
        raise InputError(_nothing(model, period, extent, known_at))
    editions, inventories = (settings.history(connection, name, at, t) for t in (settings.settings, settings.inventory))
    by_id, current = {edition.id: edition for edition in editions}, _current(made)
    model = by_id[made[-1].run.settings_id].applied(model).model_copy(update={"timezone": model.timezone})
    pools = pooling.pools(connection, model, current, by_id)
    breaches = findings.of_runs(connection, current, statuses=[Status.BREACH])
    drawn, series = _trends(connection, model, current, breaches)
    steps = incidents.steps(connection, model=name, until=at)
    issues = [each for each in issued.of_model(connection, name) if each.period == period and each.created_at <= at]
    return PeriodReport(
        model=model,
        period=period,
        at=at,
        past=known_at is not None,
        inventory=inventories[-1].body if known_at and inventories else settings.inventory_of(model),
        made=made,
        runs=current,
        attendance=attendance.take(
            connection, current, _due(model, by_id[made[0].run.settings_id], extent, period, at)
        ),
        pools=pools,
        breaches=breaches,
        trends=drawn,
        series=series,
        incidents=_incidents(steps, Window(period.start, max(period.end, current[-1].window.end))),
        editions=by_id,
        changes=sorted(
            [*changes.of_settings(editions, made, period), *changes.of_inventory(inventories, period)],
            key=lambda change: change.at,
        ),
        references=references.describe(connection, {each.run.reference_id for each in made}),
        environments=environments.load(connection, {each.environment_id for each in made}),
        personal=personal.counts(connection, name, Window(period.start, min(period.end, at))),
        decisions=provenance.decisions(connection, current, at),
        issues=issues,
        sign_offs=[each for each in issued.signed(connection, issues) if each.created_at <= at],
        head=ledger.head_on(connection, at) if known_at else ledger.head(connection),
    )


def _nothing(model: Monitored, period: Window, extent: Window | None, known_at: datetime | None) -> str:
    zone = model.timezone
    then = f" by {labels.moment(known_at, zone)}" if known_at else ""
    said = f"No window of {model.name} in {naming.name(period, zone)} was evaluated{then}."
    if extent:
        return f"{said} Those that were run from {labels.period(extent, zone)}."
    if known_at:
        return f"{said} What counts is when results were stored, and not the time that their run took as the present."
    return f"{said} `governance run` evaluates those that are due."


def _current(made: Sequence[Made]) -> list[Run]:
    """Where the length of windows has changed, the newer ones stand, so that no event counts twice."""
    windows: list[Window] = []
    for window in dict.fromkeys(each.run.window for each in reversed(made)):
        if not attendance.overlaps(window, windows):
            insort(windows, window)
    latest, kept = {(each.run.window, each.run.stage): each.run for each in made}, set(windows)
    return [run for (window, _), run in sorted(latest.items()) if window in kept]


def _due(model: Monitored, first: settings.Edition, extent: Window, period: Window, at: datetime) -> list[Window]:
    """Monitoring is owed from the end of the reference, or from the first evaluated window if that is earlier."""
    end = first.body["reference"].get("end")
    began = min(extent.start, instant(datetime.fromisoformat(end), model.timezone)) if end else extent.start
    ended = model.calendar.within(max(began, period.start), at - model.settle.nominal)
    return list(takewhile(lambda window: window.start < period.end, ended))


def _trends(
    connection: sa.Connection, model: Monitored, current: Sequence[Run], breaches: History
) -> tuple[list[Finding], History]:
    """Choose what breached and each check's main measure, going by each stage's last window that had events."""
    last = {run.stage: run for run in current if run.rows and run.fingerprint}
    calm = [replace(finding, status=Status.INFO) for _, finding in findings.of_runs(connection, list(last.values()))]
    drawn = trends.chosen(WindowReport(model, "", calm, {}, None, history=breaches))
    drawn += [f for f in calm if (f.metric, f.column, f.segment) == ("psi", model.columns.score, None)]
    by_series = {trends.series_of(finding): finding for finding in drawn}
    metrics, columns = {f.metric for f in drawn}, {f.column for f in drawn if f.column}
    near = findings.of_runs(connection, current, metrics=metrics, columns=columns)
    return list(by_series.values()), [pair for pair in near if trends.series_of(pair[1]) in by_series]


def _incidents(steps: Sequence[Step], period: Window) -> list[list[Step]]:
    by_incident = defaultdict(list)
    for step in steps:
        by_incident[step.incident.id].append(step)

    def was_open(incident: incidents.Incident) -> bool:
        return incident.first_window < period.end and (incident.open_through or period.end) >= period.start

    return [own for own in by_incident.values() if was_open(own[-1].incident)]
