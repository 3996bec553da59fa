"""The runs behind a report, so that a reader can trace it to the store and to the data."""

from governance.reports import labels
from governance.reports.contents import WindowReport
from governance.reports.section import Section, Table

_HEADS = ("Stage", "Run", "Revision", "Rows read", "As of", "Digest of the data (SHA-256)")


def section(report: WindowReport) -> Section | None:
    rows = [
        (
            run.stage.capitalize() + (" (provisional)" if run.provisional else ""),
            str(run.id),
            str(run.revision),
            f"{run.rows:,}",
            labels.moment(run.as_of, report.model.timezone),
            run.digest,
        )
        for run in report.runs
    ]
    intro = "This report is drawn from these stored runs. Late events or labels make a new revision; the old one stays."
    return Section("Record", [intro], tables=[Table("Runs", _HEADS, rows, figures=_HEADS[1:4])]) if rows else None
