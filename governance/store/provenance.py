"""Every revision of a period's runs, with when and by what each was made."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from governance.runs import Run
from governance.store.cases import kept_windows
from governance.store.runs import from_row, runs
from governance.windows import Window


@dataclass(frozen=True)
class Made:
    run: Run
    created_at: datetime
    environment_id: int
    model_digest: str | None


def of_period(connection: sa.Connection, model: str, period: Window, known_at: datetime) -> list[Made]:
    """Return the runs that were stored by a time for the windows that start in a period, in the order of storing."""
    c = runs.c
    within = c.window_start >= period.start, c.window_start < period.end
    query = sa.select(runs).where(c.model == model, *within, c.created_at <= known_at).order_by(c.id)
    return [Made(from_row(r), r.created_at, r.environment_id, r.model_digest) for r in connection.execute(query)]


def extent(connection: sa.Connection, model: str, known_at: datetime) -> Window | None:
    """Return the time from a model's first evaluated window to its last."""
    query = sa.select(sa.func.min(runs.c.window_start), sa.func.max(runs.c.window_end))
    start, end = connection.execute(query.where(runs.c.model == model, runs.c.created_at <= known_at)).one()
    return Window(start, end) if start else None


def decisions(connection: sa.Connection, of: Sequence[Run], known_at: datetime) -> tuple[int, int]:
    """Count the adverse decisions that were stored for some runs, and those among them that got no reasons."""
    ids, c = {run.id for run in of}, kept_windows.c
    query = sa.select(kept_windows).where(c.run_id.between(min(ids), max(ids)), c.created_at <= known_at)
    rows = [row for row in connection.execute(query) if row.run_id in ids]
    return sum(row.decisions for row in rows), sum(row.refusals for row in rows)
