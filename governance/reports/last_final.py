"""How the outcomes stood when they were last final. The newest window of a model with late labels cannot say."""

from collections.abc import Sequence

import sqlalchemy as sa

from governance.config import Model
from governance.findings import Status
from governance.reports import labels
from governance.reports.story import Point, by_check, worst_of_each
from governance.runs import Run, Stage
from governance.store import findings, runs
from governance.words import listed

_STOOD = {
    Status.BREACH: "breached",
    Status.ERROR: "could not be checked",
    Status.WARN: "gave a warning",
    Status.OK: "passed",
    Status.INSUFFICIENT_DATA: "had too little to judge",
}


def points(connection: sa.Connection, model: Model, of_window: Sequence[Run]) -> list[Point]:
    """Tell of the latest final window before a provisional one. A final window speaks for itself."""
    if not any(run.provisional for run in of_window):
        return []
    start = of_window[0].window.start
    final = runs.current(connection, model.name, stage=Stage.OUTCOMES, before=start, last=1, only_final=True)
    found = [finding for _, finding in findings.of_runs(connection, final) if finding.check != "quality"]
    worst = {check: each[0].status for check, each in by_check(worst_of_each(found)).items()}
    clauses = [
        f"{listed(checks, most=len(checks))} {verb}"
        for status, verb in _STOOD.items()
        if (checks := [check for check in worst if worst[check] is status])
    ]
    if not clauses:
        return []
    lead = f"Latest final window, {labels.period(final[0].window, model.timezone)}"
    return [Point(Status.INFO, lead, f"{'; '.join(clauses).capitalize()}.")]
