from collections.abc import Sequence
from datetime import datetime

import sqlalchemy as sa

from governance.config import Monitored
from governance.findings import Finding
from governance.runs import Run


def observe(
    connection: sa.Connection, model: Monitored, runs: Sequence[Run], findings: Sequence[Finding], now: datetime
) -> None:
    """Update a model's incidents, in the transaction that stores these runs of one window."""
