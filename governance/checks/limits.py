"""Fixed limits on any metric. They add to the judged verdicts, and the worse of the two stands."""

from collections.abc import Iterable
from dataclasses import replace

from governance.checks.catalogue import CHECKS, metric
from governance.config import Model
from governance.config.limits import Limit
from governance.errors import InputError, suggest
from governance.findings import Finding, Status
from governance.words import number


def validate(model: Model) -> None:
    """Refuse a limit that names nothing, since it would pass for ever."""
    for place, limit in enumerate(model.limits):
        checks = [check for check in CHECKS.values() if limit.check in (None, check.name)]
        named = [
            ("check", [limit.check] if limit.check else [], list(CHECKS)),
            ("metric", [limit.metric], [each.name for check in checks for each in check.metrics]),
            ("column", limit.columns, list(model.layout().kinds)),
        ]
        for kind, names, known in named:
            if unknown := [name for name in names if name not in known]:
                where = f"models.{model.name}.limits.{place}"
                raise InputError(f"{where}: there is no {kind} {unknown[0]!r}. {suggest(unknown[0], known)}")


def applied(findings: Iterable[Finding], model: Model) -> tuple[Finding, ...]:
    validate(model)
    for limit in model.limits:
        findings = [_held_to(limit, finding) if _covers(limit, finding) else finding for finding in findings]
    return tuple(findings)


def _covers(limit: Limit, finding: Finding) -> bool:
    return (
        finding.metric == limit.metric
        and limit.check in (None, finding.check)
        and (not limit.columns or finding.column in limit.columns)
        and (limit.segments or finding.segment is None)
    )


def _held_to(limit: Limit, finding: Finding) -> Finding:
    if finding.value is None:
        return finding
    counts = metric(finding.check, finding.metric).unit == "count"
    few = not counts and finding.n is not None and finding.n < limit.min_events
    if few or finding.provisional:
        if finding.status is not Status.INFO:
            return finding
        wait = f"needs {limit.min_events:,} events" if few else "waits for the outcomes"
        return replace(finding, status=Status.INSUFFICIENT_DATA, reason=f"{finding.reason} The fixed limit {wait}.")
    status, bound, remark = _verdict(limit, finding.value)
    if status.rank >= finding.status.rank:
        return finding
    return replace(finding, status=status, limit=bound, reason=f"{finding.reason} {remark}")


def _verdict(limit: Limit, value: float) -> tuple[Status, float, str]:
    """Return the status, the nearest bound that breaches (or else warns), and a sentence."""
    breaches = [bound for bound in (limit.breach_below, limit.breach_above) if bound is not None]
    warns = [bound for bound in (limit.warn_below, limit.warn_above) if bound is not None]
    nearest = min(breaches or warns, key=lambda bound: abs(bound - value))
    for status, name, low, high in (
        (Status.BREACH, "fixed limit", limit.breach_below, limit.breach_above),
        (Status.WARN, "fixed warning level", limit.warn_below, limit.warn_above),
    ):
        if low is not None and value < low:
            return status, nearest, f"At {number(value)} it is below the {name} of {low:g}."
        if high is not None and value > high:
            return status, nearest, f"At {number(value)} it is above the {name} of {high:g}."
    return Status.OK, nearest, "It is within the fixed limits."
