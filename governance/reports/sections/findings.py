"""Every finding, with the problems first."""

from collections.abc import Sequence
from dataclasses import replace

from governance.checks.catalogue import CHECKS
from governance.findings import PROBLEMS, Finding, Status
from governance.reports import labels
from governance.reports.contents import WindowReport
from governance.reports.section import Section, Table
from governance.reports.story import by_check
from governance.words import counted

_HEADS = ("Status", "Measure", "Value", "95% interval", "n", "Limit", "Reason")
_LONGEST_OPEN = 15


def section(report: WindowReport) -> Section | None:
    ordered = sorted(report.findings, key=lambda finding: finding.status.rank)
    problems = by_check(finding for finding in ordered if finding.status in PROBLEMS)
    others = by_check(finding for finding in report.findings if finding.status not in PROBLEMS)
    tables = [_problems(report, check, found) for check, found in problems.items()]
    for check, found in others.items():
        title = f"{check.capitalize()}: {counted(len(found), 'other finding' if check in problems else 'finding')}"
        tables.append(replace(_table(report, title, found), folded=len(found) > _LONGEST_OPEN))
    intro = (
        f"{counted(len(ordered), 'finding')}, with any problems first. Those marked Info describe and do not judge. "
        "The limit is where this window alone would breach, and n is the number of events behind the value."
    )
    return Section("Findings", [intro], tables=tables) if tables else None


def _problems(report: WindowReport, check: str, found: Sequence[Finding]) -> Table:
    table = _table(report, f"{check.capitalize()}: {counted(len(found), 'finding')} to look at", found)
    return replace(table, note=CHECKS[check].advice) if found[0].status is Status.BREACH else table


def _table(report: WindowReport, title: str, found: Sequence[Finding]) -> Table:
    return Table(title, _HEADS, [_row(report, finding) for finding in found], figures=_HEADS[2:6])


def _row(report: WindowReport, finding: Finding) -> tuple[str | Status, ...]:
    measure = labels.title(finding)
    return (
        finding.status,
        report.titled(measure, finding.model_version) if finding.model_version else measure,
        labels.value(finding, finding.value),
        labels.interval(finding),
        "" if finding.n is None else f"{finding.n:,}",
        labels.value(finding, finding.limit),
        finding.reason + (" (Provisional.)" if finding.provisional else ""),
    )
