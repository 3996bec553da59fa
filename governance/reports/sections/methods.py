"""How verdicts are reached and what each metric means, from the catalogue."""

from governance.checks.catalogue import CHECKS, METHOD, Check
from governance.reports.contents import WindowReport
from governance.reports.section import Section, Table


def section(report: WindowReport) -> Section:
    used = {(finding.check, finding.metric) for finding in report.findings}
    tables = [_table(check, used) for check in CHECKS.values()]
    return Section("Methods", METHOD, tables=[table for table in tables if table.rows])


def _table(check: Check, used: set[tuple[str, str]]) -> Table:
    rows = [
        (metric.title, metric.name, metric.tolerance or "None, unless a limit is set", metric.description)
        for metric in check.metrics
        if (check.name, metric.name) in used
    ]
    heads = ("Measure", "Stored as", "Least effect that breaches", "Meaning")
    return Table(f"{check.name.capitalize()}: {check.question}", heads, rows, folded=True)
