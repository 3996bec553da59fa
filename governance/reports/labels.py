"""Statuses, times and values, as a page writes them."""

from collections.abc import Callable
from datetime import datetime, time, timedelta, tzinfo

from governance import words
from governance.checks.catalogue import metric
from governance.findings import Finding, Status
from governance.windows import Window

STATUSES = {
    Status.BREACH: "Breach",
    Status.ERROR: "Error",
    Status.WARN: "Warning",
    Status.OK: "OK",
    Status.INSUFFICIENT_DATA: "Not judged",
    Status.INFO: "Info",
    Status.NOT_APPLICABLE: "Not applicable",
}
_UNITS: dict[str, Callable[[float], str]] = {"number": words.number, "share": words.percent, "count": "{:,.0f}".format}


def moment(when: datetime, zone: tzinfo) -> str:
    local = when.astimezone(zone)
    return f"{local.day} {local:%b %Y}" + ("" if local.time() == time() else f", {local:%H:%M}")


def period(window: Window, zone: tzinfo) -> str:
    """Name whole days by the first and the last of them, since the day on which a window ends is no part of it."""
    start, end = window.start.astimezone(zone), window.end.astimezone(zone)
    if start.time() == end.time() == time():
        return " to ".join(dict.fromkeys([moment(start, zone), moment(end - timedelta(days=1), zone)]))
    until = f"{end:%H:%M}" if end - start < timedelta(days=1) else f"{end.day} {end:%b %Y, %H:%M}"
    return f"{start.day} {start:%b %Y, %H:%M} to {until} {end:%Z}"


def value(finding: Finding, amount: float | None) -> str:
    """Write an amount in the unit of a finding's metric."""
    return "" if amount is None else _UNITS[metric(finding.check, finding.metric).unit](amount)


def interval(finding: Finding) -> str:
    if finding.lower is None or finding.upper is None:
        return ""
    return f"{value(finding, finding.lower)} to {value(finding, finding.upper)}"


def with_interval(finding: Finding | None) -> str:
    """Write a table's cell: the value, and its interval in brackets."""
    if finding is None:
        return ""
    return value(finding, finding.value) + (f" ({ends})" if (ends := interval(finding)) else "")


def title(finding: Finding) -> str:
    return ": ".join(filter(None, [scope(finding), metric(finding.check, finding.metric).title]))


def scope(finding: Finding) -> str:
    """Name the column, segment and class that a finding is about."""
    return ", ".join(filter(None, [finding.column, finding.segment, finding.class_label]))
