from governance.reports.contents import WindowReport
from governance.reports.section import Section


def section(report: WindowReport) -> Section | None:
    return None
