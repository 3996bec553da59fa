"""A period's figures for programs and spreadsheets, and the digest that says whether two reports agree."""

from collections.abc import Iterator
from hashlib import sha256
from io import BytesIO
from typing import Any

import msgspec
import pyarrow as pa

from governance import export, tables
from governance.export import iso
from governance.findings import Finding
from governance.reports.period import verdict
from governance.reports.period.contents import PeriodReport
from governance.runs import Run
from governance.store import incidents
from governance.windows import Window

Record = dict[str, Any]


def as_json(report: PeriodReport) -> bytes:
    about = {"as_of": iso(report.at), "ledger_head": str(report.head), "digest": digest(report)}
    return msgspec.json.encode(_said(report) | about | {"issues": report.issues, "sign_offs": report.sign_offs})


def as_csv(report: PeriodReport) -> bytes:
    """One long table. Its `basis` says whether a row is a figure, and of what, or a cell of the calendar."""
    blank = dict.fromkeys(["basis", *export.FIELDS])
    calendar = (blank | cell | {"basis": "calendar", "model": report.model.name} for cell in _calendar(report))
    file = BytesIO()
    tables.write_csv(pa.Table.from_pylist([*_figures(report), *calendar]), file)
    return file.getvalue()


def digest(report: PeriodReport) -> str:
    """Digest what a report says, which its sign-offs, its looks and the time of drawing it do not change."""
    return sha256(msgspec.json.encode(_said(report))).hexdigest()


def _said(report: PeriodReport) -> Record:
    return {
        "model": report.model.name,
        "period": report.name,
        "period_start": iso(report.period.start),
        "period_end": iso(report.period.end),
        "inventory": dict(sorted(report.inventory.items())),
        "verdict": verdict.of(report),
        "calendar": list(_calendar(report)),
        "figures": list(_figures(report)),
        "incidents": [
            incidents.record(steps[-1].incident)
            | {"steps": [{"kind": s.kind, "who": s.who, "why": s.why, "at": iso(s.at)} for s in steps]}
            for steps in report.incidents
        ],
        "changes": report.changes,
        "personal_data": report.personal,
        "adverse_decisions": dict(zip(("stored", "without_reasons"), report.decisions, strict=True)),
        "runs": [run.id for run in report.runs],
    }


def _figures(report: PeriodReport) -> Iterator[Record]:
    def row(basis: str, finding: Finding, span: Window | None, run: Run | None = None) -> Record:
        return {"basis": basis} | export.record(finding, report.model.name, run) | (_bounds(span) if span else {})

    for pool in report.pools:
        yield from (row("period", finding, pool.span) for finding in pool.figures)
        yield from (row("part", finding, span) for span, found in pool.parts.items() for finding in found)
        yield from (row("reference", f, pool.reference.period) for f in pool.usual if f.check != "drift")
    yield from (row("window", finding, None, run) for run, finding in report.series)


def _calendar(report: PeriodReport) -> Iterator[Record]:
    for check, marks in report.attendance.marks.items():
        yield from (_bounds(window) | {"check": check, "status": mark.value} for window, mark in marks.items())


def _bounds(window: Window) -> Record:
    return {"window_start": iso(window.start), "window_end": iso(window.end)}
