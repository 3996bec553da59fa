"""The report of one window: loading it from the store, and rendering it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

import sqlalchemy as sa

from governance.checks.attribution import ranked
from governance.config import Monitored
from governance.findings import FLAGS, Finding, verdict
from governance.reports import hindsight, last_final, overview, pages, story
from governance.reports.contents import WindowReport
from governance.reports.sections import SECTIONS, trends
from governance.runs import ANALYSES, Run, Stage
from governance.store import findings, incidents, references, runs
from governance.summaries.algebra import total

__all__ = ["WindowReport", "load", "recent", "render"]

_HISTORY = 90  # windows


def load(connection: sa.Connection, model: Monitored, moment: datetime | None = None) -> WindowReport | None:
    """Return the report of the window that holds a moment, or else of the latest, if it has been evaluated."""
    own = runs.holding(connection, model.name, moment)
    if not own:
        return None
    own.sort(key=lambda run: list(Stage).index(run.stage))
    troubles = incidents.open_during(connection, model.name, own[0].window)
    steps = [step for each in troubles for step in incidents.steps(connection, incident_id=each.id)]
    report = WindowReport(
        model=model,
        origin=model.source.path.name if model.source.path else model.source.table or "A query",
        findings=ranked(finding for _, finding in findings.of_runs(connection, own)),
        summaries=total(runs.summaries_of(connection, own)),
        reference=references.load(connection, own[0].reference_id),  # the inputs come first, and use its grids
        window=own[0].window,
        runs=own,
        incidents=troubles,
        steps=sorted(steps, key=lambda step: step.id),
        last_final=last_final.points(connection, model, own),
        stage_references={
            run.stage: references.load(connection, run.reference_id) for run in own if run.stage in ANALYSES
        },
    )
    return replace(report, history=_history(connection, report, recent(connection, own[0], _HISTORY)))


def recent(connection: sa.Connection, until: Run, windows: int) -> list[Run]:
    """Return the runs of the last so many windows, up to and including that of a run."""
    found = runs.current(connection, until.model, before=until.window.end, last=windows * len(Stage))
    kept = set(sorted({run.window for run in found})[-windows:])
    return [run for run in found if run.window in kept]


def render(report: WindowReport) -> str:
    return pages.render(
        "window.html",
        report=report,
        status=verdict(report.findings),
        headline=story.headline(report.findings),
        points=[*story.points(report.findings, hindsight.since(report)), *report.last_final, *hindsight.lapsed(report)],
        standings=overview.standings(report.findings),
        timeline=overview.timeline(run for run, _ in report.history),
        sections=[section for build in SECTIONS if (section := build(report))],
    )


def _history(connection: sa.Connection, report: WindowReport, past: Sequence[Run]) -> list[tuple[Run, Finding]]:
    """Read what was flagged first, since that decides which trends are worth reading."""
    flagged = findings.of_runs(connection, past, statuses=FLAGS)
    drawn = trends.chosen(replace(report, history=flagged))
    subjects = {trends.series_of(finding) for finding in drawn}
    metrics, columns = {f.metric for f in drawn}, {f.column for f in drawn if f.column}
    rest = [
        (run, finding)
        for run, finding in findings.of_runs(connection, past, metrics=metrics, columns=columns)
        if finding.status not in FLAGS and trends.series_of(finding) in subjects
    ]
    return sorted(flagged + rest, key=lambda pair: pair[0].window)
