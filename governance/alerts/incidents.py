"""Keeping the store's incidents in step with its findings."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from governance.alerts.observation import Observation
from governance.alerts.tracking import advance
from governance.config import Monitored
from governance.findings import Finding, Status
from governance.runs import Run
from governance.store import findings as stored_findings
from governance.store import incidents
from governance.store import runs as stored_runs
from governance.windows import Window

_FAILURES = 3  # windows running in which a check fails before that is an incident
_MEMORY = 30  # windows, and at least two weeks, for which a fault that returns is known to have been here before


def observe(
    connection: sa.Connection, model: Monitored, runs: Sequence[Run], findings: Sequence[Finding], now: datetime
) -> None:
    """Update a model's incidents, in the transaction that stores these runs of one window."""
    window = runs[0].window
    memory = max(_MEMORY * model.window.nominal, timedelta(weeks=2))
    recent = incidents.open_during(
        connection, model.name, Window(window.start - memory, datetime.max.replace(tzinfo=UTC))
    )
    if not recent and not any(finding.status in (Status.BREACH, Status.ERROR) for finding in findings):
        return
    signals, failing = stored_runs.signals_of(connection, runs), _failing(connection, runs, findings)
    for change in advance(recent, Observation(model, window, runs[0].reference_id, findings, signals, failing), now):
        if isinstance(change, incidents.Step):
            incidents.take(connection, change)
        else:
            incidents.save(connection, change)


def _failing(connection: sa.Connection, runs: Sequence[Run], findings: Sequence[Finding]) -> Collection[object]:
    """Return the subjects that have failed for several windows. A lost column has a breach that says so."""
    breached = {finding.column for finding in findings if finding.status is Status.BREACH and finding.column}
    failed = {f.subject for f in findings if f.status is Status.ERROR and f.column not in breached}
    if not failed:
        return ()
    recent = [
        earlier
        for run in runs
        for earlier in stored_runs.current(
            connection, run.model, stage=run.stage, before=run.window.end, last=_FAILURES
        )
    ]
    errors = {
        (run.window, f.subject) for run, f in stored_findings.of_runs(connection, recent, statuses=[Status.ERROR])
    }
    times = Counter(subject for _, subject in errors)
    return {subject for subject in failed if times[subject] >= _FAILURES}
