"""The sections of a window's report, in order. Each is a function that returns None when it has nothing to show."""

from collections.abc import Callable

from governance.reports.contents import WindowReport
from governance.reports.section import Section
from governance.reports.sections import (
    attribution,
    distributions,
    estimation,
    findings,
    incidents,
    intervals,
    methods,
    multiclass,
    record,
    regression,
    reliability,
    segments,
    trends,
    variance,
)

SECTIONS: tuple[Callable[[WindowReport], Section | None], ...] = (
    incidents.section,
    trends.section,
    distributions.section,
    attribution.section,
    reliability.section,
    regression.section,
    multiclass.section,
    estimation.section,
    variance.section,
    segments.section,
    intervals.section,
    findings.section,
    methods.section,
    record.section,
)
