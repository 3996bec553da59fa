"""Which stored findings a question asks for, whether it comes from the command line or from the web."""

from datetime import datetime

import sqlalchemy as sa

from governance.checks.catalogue import CHECKS
from governance.errors import InputError, suggest
from governance.runs import Run
from governance.store import runs


def checks(name: str | None) -> list[str] | None:
    if name is not None and name not in CHECKS:
        raise InputError(f"There is no check {name!r}. {suggest(name, CHECKS)}")
    return [name] if name else None


def runs_of(connection: sa.Connection, model: str, moment: datetime | None) -> list[Run]:
    """Return the current runs of the window that holds a moment, or else of every window."""
    return runs.holding(connection, model, moment) if moment else runs.current(connection, model)
