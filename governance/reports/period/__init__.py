"""The audit report of a month, a quarter or any range, for a validator and a committee."""

from governance.reports.period.contents import PeriodReport, load
from governance.reports.period.figures import as_csv, as_json
from governance.reports.period.naming import name, parse
from governance.reports.period.page import issue, issued_page, render

__all__ = ["PeriodReport", "as_csv", "as_json", "issue", "issued_page", "load", "name", "parse", "render"]
