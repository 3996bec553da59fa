"""Narrow queries for the pages that show many models or many windows at once."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from governance.findings import Finding, Status
from governance.runs import Stage
from governance.store.findings import findings
from governance.store.runs import IS_CURRENT, runs
from governance.windows import Window


class RunStatus(NamedTuple):
    """What such a page needs of a run."""

    id: int
    window: Window
    stage: Stage
    status: Status
    rows: int
    provisional: bool


_VERDICTS = (
    sa.select(*runs.c["id", "window_start", "window_end", "stage", "status", "row_count", "provisional"])
    .where(runs.c.model == sa.bindparam("model"), IS_CURRENT)
    .order_by(runs.c.window_start.desc(), runs.c.window_end.desc())
)
_TOLD = ("check", "metric", "column", "segment", "provisional")


def verdicts(connection: sa.Connection, model: str, since: datetime | None = None) -> list[RunStatus]:
    """Return the current runs of the windows that start from `since`, the latest first."""
    query = _VERDICTS.where(runs.c.window_start >= since) if since else _VERDICTS
    return [
        RunStatus(run_id, Window(start, end), Stage(stage), Status(status), rows, provisional)
        for run_id, start, end, stage, status, rows, provisional in connection.execute(query, {"model": model}).all()
    ]


def latest_start(connection: sa.Connection, model: str) -> datetime | None:
    query = sa.select(sa.func.max(runs.c.window_start)).where(runs.c.model == model)
    start: datetime | None = connection.scalar(query)
    return start


def gist(connection: sa.Connection, run_ids: Sequence[int]) -> dict[int, list[Finding]]:
    """Return enough of each run's findings for a headline: every breach, and one of each other status in a check."""
    each_breach = sa.case((findings.c.status == Status.BREACH.value, findings.c.id))
    kinds = (*findings.c["run_id", "check", "status", "provisional"], each_breach.label("breach"))
    firsts = sa.select(sa.func.min(findings.c.id).label("id"), *kinds).where(findings.c.run_id.in_(run_ids))
    chosen = firsts.group_by(*kinds).subquery()
    query = sa.select(*findings.c["run_id", "status", *_TOLD]).join(chosen, chosen.c.id == findings.c.id)
    found: dict[int, list[Finding]] = {run_id: [] for run_id in run_ids}
    for run_id, status, *told in connection.execute(query.order_by(findings.c.id)):
        found[run_id].append(Finding(status=Status(status), **dict(zip(_TOLD, told, strict=True))))
    return found
