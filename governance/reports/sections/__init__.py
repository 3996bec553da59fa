"""The sections of a window's report, in order. Each is a function that returns None when it has nothing to show."""

from collections.abc import Callable

from governance.reports.contents import WindowReport
from governance.reports.section import Section
from governance.reports.sections import findings, methods, record, trends

SECTIONS: tuple[Callable[[WindowReport], Section | None], ...] = (
    trends.section,
    findings.section,
    methods.section,
    record.section,
)
