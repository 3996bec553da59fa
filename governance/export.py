"""Findings as the flat records that JSON output, the web API and data frames show."""

from dataclasses import fields
from datetime import datetime
from typing import Any

from governance.findings import Finding
from governance.runs import Run

_OWN = [field.name for field in fields(Finding)]
FIELDS = [
    *("model", "model_version", "window_start", "window_end", "revision", "check", "metric", "column", "segment"),
    *("class_label", "value", "lower", "upper", "n", "limit", "status", "reason", "provisional"),
]


def record(finding: Finding, model: str, run: Run | None = None) -> dict[str, Any]:
    """A one-off check has no run, and so no window and no revision."""
    flat = dict.fromkeys(FIELDS) | {name: getattr(finding, name) for name in _OWN}
    flat |= {"model": model, "status": finding.status.value}
    if run is not None:
        flat |= {"window_start": iso(run.window.start), "window_end": iso(run.window.end), "revision": run.revision}
    return flat


def iso(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds")
