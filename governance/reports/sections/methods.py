"""How verdicts are reached and what each metric means, from the catalogue."""

from governance.checks.catalogue import CHECKS, METHOD
from governance.checks.check import Check
from governance.reports.contents import WindowReport
from governance.reports.section import Section, Table


def section(report: WindowReport) -> Section:
    used = {(finding.check, finding.metric) for finding in report.findings}
    tables = [_table(check, used) for check in CHECKS.values()]
    return Section("Methods", METHOD, tables=[table for table in tables if table.rows])


def _table(check: Check, used: set[tuple[str, str]]) -> Table:
    rows = [
        (metric.title, metric.meaning, metric.tolerance or "Described, not judged", metric.name, metric.source)
        for metric in check.metrics
        if (check.name, metric.name) in used
    ]
    heads = ("Measure", "Meaning", "Least effect that breaches", "Stored as", "Source")
    return Table(f"{check.name.capitalize()}: {check.question}", heads, rows, folded=True)
