"""Findings, as plain rows that a BI tool can query. The view `current_findings` leaves out old revisions."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import fields

import sqlalchemy as sa

from governance.findings import Finding, Status
from governance.runs import Run
from governance.store.runs import runs as run_table
from governance.store.schema import EVIDENCE_OF_RUN, Id, Instant, metadata

findings = sa.Table(
    "findings",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("run_id", Id, sa.ForeignKey("runs.id"), nullable=False, index=True),
    sa.Column("model", sa.Text, nullable=False),
    sa.Column("model_version", sa.Text),
    sa.Column("window_start", Instant, nullable=False),
    sa.Column("window_end", Instant, nullable=False),
    sa.Column("revision", sa.Integer, nullable=False),
    sa.Column("check_name", sa.Text, nullable=False, key="check"),
    sa.Column("metric", sa.Text, nullable=False),
    sa.Column("column_name", sa.Text, key="column"),
    sa.Column("segment", sa.Text),
    sa.Column("class_label", sa.Text),
    sa.Column("value", sa.Double),
    sa.Column("lower", sa.Double),
    sa.Column("upper", sa.Double),
    sa.Column("n", sa.BigInteger),
    sa.Column("limit_value", sa.Double, key="limit"),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("provisional", sa.Boolean, nullable=False),
    info=EVIDENCE_OF_RUN,
)

_FIELDS = [field.name for field in fields(Finding)]
# The database copies what a run's findings share, which is quicker than converting it for each of them.
_INSERT = findings.insert().values(
    {
        name: sa.select(run_table.c[name]).where(run_table.c.id == sa.bindparam("run_id")).scalar_subquery()
        for name in ("model", "window_start", "window_end", "revision")
    }
    | {"run_id": sa.bindparam("run_id")}
)
_STATUS = _FIELDS.index("status")
_RUNS_PER_QUERY = 5_000  # databases limit the parameters of one statement


def save(connection: sa.Connection, run: Run, found: Sequence[Finding]) -> None:
    rows = [dict(vars(finding), status=finding.status.value, run_id=run.id) for finding in found]
    if rows:
        connection.execute(_INSERT, rows)


def of_runs(
    connection: sa.Connection,
    runs: Sequence[Run],
    *,
    checks: Collection[str] | None = None,
    metrics: Collection[str] | None = None,
    columns: Collection[str] | None = None,
    statuses: Collection[Status] | None = None,
) -> list[tuple[Run, Finding]]:
    """Return the findings of some runs, in the runs' order. `columns` also lets through those about no column."""
    query = sa.select(findings.c.run_id, *(findings.c[name] for name in _FIELDS)).order_by(findings.c.id)
    for name, allowed in (("check", checks), ("metric", metrics), ("status", statuses)):
        if allowed is not None:
            query = query.where(findings.c[name].in_([str(value) for value in allowed]))
    if columns is not None:
        query = query.where(findings.c.column.in_(columns) | findings.c.column.is_(None))
    by_run: dict[int, list[Finding]] = {run.id: [] for run in runs}
    for ids in _batches(runs):
        for run_id, *values in connection.execute(query.where(findings.c.run_id.in_(ids))):
            values[_STATUS] = Status(values[_STATUS])
            by_run[run_id].append(Finding(*values))
    return [(run, finding) for run in runs for finding in by_run[run.id]]


def statuses_of(connection: sa.Connection, runs: Sequence[Run]) -> Iterator[tuple[Run, str, Status, str]]:
    """Yield each status that a check gave in a run, with one of its reasons, without reading every finding."""
    c, by_id = findings.c, {run.id: run for run in runs}
    query = sa.select(c.run_id, c.check, c.status, sa.func.max(c.reason)).group_by(c.run_id, c.check, c.status)
    for ids in _batches(runs):
        for run_id, check, status, reason in sorted(connection.execute(query.where(c.run_id.in_(ids)))):
            yield by_id[run_id], check, Status(status), reason


def _batches(runs: Sequence[Run]) -> Iterator[list[int]]:
    for start in range(0, len(runs), _RUNS_PER_QUERY):
        yield [run.id for run in runs[start : start + _RUNS_PER_QUERY]]
