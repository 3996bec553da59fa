"""The sections of a window's report, in order. Each is a function that returns None when it has nothing to show."""

from collections.abc import Callable

from governance.reports.contents import WindowReport
from governance.reports.section import Section
from governance.reports.sections import distributions, findings, methods, record, reliability, trends

SECTIONS: tuple[Callable[[WindowReport], Section | None], ...] = (
    trends.section,
    distributions.section,
    reliability.section,
    findings.section,
    methods.section,
    record.section,
)
