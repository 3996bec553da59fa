"""Period reports as they were issued, and the sign-offs on them."""

import gzip
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

from governance.errors import InputError
from governance.store.schema import EVIDENCE, Id, Instant, metadata
from governance.windows import Window

reports = sa.Table(
    "issued_reports",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("model", sa.Text, nullable=False),
    sa.Column("period_start", Instant, nullable=False),
    sa.Column("period_end", Instant, nullable=False),
    sa.Column("digest", sa.Text, nullable=False),  # of what it says, apart from its sign-offs and the ledger's head
    sa.Column("who", sa.Text, nullable=False),
    sa.Column("created_at", Instant, nullable=False),
    sa.Column("page", sa.LargeBinary, nullable=False),  # HTML, gzipped
    info=EVIDENCE,
)

sign_offs = sa.Table(
    "sign_offs",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("report_id", Id, sa.ForeignKey("issued_reports.id"), nullable=False),
    sa.Column("who", sa.Text, nullable=False),
    sa.Column("role", sa.Text, nullable=False),
    sa.Column("decision", sa.Text, nullable=False),
    sa.Column("comment", sa.Text, nullable=False),
    sa.Column("created_at", Instant, nullable=False),
    info=EVIDENCE,
)

_ISSUES = sa.select(*(column for column in reports.c if column.name != "page")).order_by(reports.c.id)
_LARGEST_ID = 2**63 - 1


class Decision(StrEnum):
    APPROVED = "approved"
    CONDITIONAL = "conditional"
    REJECTED = "rejected"


@dataclass(frozen=True)
class Issue:
    id: int
    model: str
    period: Window
    digest: str
    who: str
    created_at: datetime


@dataclass(frozen=True)
class SignOff:
    report_id: int
    who: str
    role: str
    decision: Decision
    comment: str
    created_at: datetime


def save(connection: sa.Connection, model: str, period: Window, digest: str, page: str, who: str, now: datetime) -> int:
    row = {
        "model": model,
        "period_start": period.start,
        "period_end": period.end,
        "digest": digest,
        "who": who,
        "created_at": now,
        "page": gzip.compress(page.encode(errors="replace"), mtime=0),
    }
    return int(connection.execute(reports.insert().returning(reports.c.id), row).scalar_one())


def of_model(connection: sa.Connection, model: str) -> list[Issue]:
    """Return a model's issued reports, oldest first."""
    return [_issue(row) for row in connection.execute(_ISSUES.where(reports.c.model == model))]


def get(connection: sa.Connection, model: str, report_id: int) -> Issue:
    query = _ISSUES.where(reports.c.model == model, reports.c.id == report_id)
    row = connection.execute(query).first() if 0 < report_id <= _LARGEST_ID else None
    if row is None:
        raise InputError(f"Model {model!r} has no issued report {report_id}. `governance report --list` shows them.")
    return _issue(row)


def page(connection: sa.Connection, issue: Issue) -> str:
    """Return a report exactly as it was issued."""
    packed = connection.execute(sa.select(reports.c.page).where(reports.c.id == issue.id)).scalar_one()
    return gzip.decompress(packed).decode()


def sign(
    connection: sa.Connection, issue: Issue, who: str, role: str, decision: Decision, comment: str, now: datetime
) -> SignOff:
    """Record a decision on a report. A person's later decision is added to their earlier one, unless it repeats it."""
    made = SignOff(issue.id, who.strip(), role.strip(), decision, comment.strip(), now)
    if not made.who or not made.role:
        raise InputError("A sign-off needs the name and the role of whoever gives it.")
    if decision is not Decision.APPROVED and not made.comment:
        raise InputError(f"A {decision} sign-off needs a comment that gives the conditions or the reasons.")
    own = [each for each in signed(connection, [issue]) if each.who == made.who]
    if own and (own[-1].role, own[-1].decision, own[-1].comment) == (made.role, decision, made.comment):
        return own[-1]
    connection.execute(sign_offs.insert(), vars(made) | {"decision": decision.value})
    return made


def signed(connection: sa.Connection, issues: list[Issue]) -> list[SignOff]:
    """Return the sign-offs on some reports, oldest first."""
    query = sa.select(sign_offs).where(sign_offs.c.report_id.in_([issue.id for issue in issues]))
    return [
        SignOff(row.report_id, row.who, row.role, Decision(row.decision), row.comment, row.created_at)
        for row in connection.execute(query.order_by(sign_offs.c.id))
    ]


def _issue(row: sa.Row[Any]) -> Issue:
    return Issue(row.id, row.model, Window(row.period_start, row.period_end), row.digest, row.who, row.created_at)
