"""What an incident's symptoms add up to: its likeliest cause, its severity, and a summary for a person."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from governance.alerts.symptoms import is_cause, is_drift
from governance.config import Monitored
from governance.findings import Finding, Status
from governance.store.incidents import Incident, Severity, Symptom
from governance.words import listed

_STALE = 7  # windows behind an incident's latest breach, after which a symptom no longer leads it
_PLAINEST = {"rows", "missing_share", "invalid_share", "unseen_share", "observed_expected", "slope", "location"}
_TROUBLES = {
    "rows": "a change in traffic",
    "unplaceable_rows": "rows without a time",
    "segment_share": "a change in traffic",
    "out_of_range_share": "values out of range",
    "unseen_share": "new levels",
    "replay_mismatch_share": "scores that the model file does not reproduce",
    "attribution": "a changed effect on the score",
    "variance": "a weakness in the spread of scores or errors",
    "intervals": "a change in the model's uncertainty",
    "fairness": "a change in how groups are treated",
    "quality": "a data quality problem",
    "drift": "drift",
    "calibration": "miscalibration",
    "performance": "a loss of performance",
}


def diagnosed(incident: Incident, symptoms: Sequence[Symptom], model: Monitored) -> Incident:
    last = max(symptom.last for symptom in symptoms)
    recent = last - _STALE * model.window.nominal
    ranked = sorted(symptoms, key=lambda symptom: (symptom.last >= recent, _suspicion(symptom, model)), reverse=True)
    found = [symptom.finding for symptom in ranked]
    return replace(
        incident,
        severity=Severity.CRITICAL if any(is_grave(finding) for finding in found) else Severity.WARNING,
        checks=tuple(dict.fromkeys(finding.check for finding in found)),
        columns=_columns(found),
        last_window=last,
        summary=" ".join(_sentences(ranked, model)),
        symptoms=tuple(ranked),
    )


def headline(incident: Incident, model: Monitored) -> str:
    """Say what is wrong and since when, without the summary's figures."""
    return _sentences(incident.symptoms, model)[0]


def when(start: datetime, model: Monitored) -> str:
    """Name a window by its start, on the model's own clock."""
    return f"{start.astimezone(model.timezone):%Y-%m-%d{' %H:%M' if model.window.nominal < timedelta(days=1) else ''}}"


def span(incident: Incident, model: Monitored) -> str:
    first, last = when(incident.first_window, model), when(incident.last_window, model)
    return first if first == last else f"{first} to {last}"


def _suspicion(symptom: Symptom, model: Monitored) -> tuple[bool, bool, bool, float, float]:
    """Lost traffic explains most, then inputs before their effects, then what moved the model's output most."""
    finding = symptom.finding
    strain = max(symptom.known, symptom.strain)
    return finding.metric == "rows", is_cause(finding, model), finding.segment is None, symptom.pull, strain


def is_grave(finding: Finding) -> bool:
    return finding.status is Status.BREACH and not is_drift(finding)


def _columns(findings: Iterable[Finding]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(finding.column for finding in findings if finding.column))


def _sentences(ranked: Sequence[Symptom], model: Monitored) -> list[str]:
    """Harm to the model leads, if the inputs have only drifted. A broken feed leads whatever it harms."""
    lead = _plainest([symptom for symptom in ranked if is_grave(symptom.finding)] or ranked)
    troubles: dict[str, list[Finding]] = {}
    for symptom in (lead, *ranked):
        troubles.setdefault(_trouble(symptom.finding), []).append(symptom.finding)
    first, *rest = (
        f"{trouble} in {listed(_columns(found), 3)}" if _columns(found) else trouble
        for trouble, found in troubles.items()
    )
    finding = lead.finding
    scope = (("segment", finding.segment), ("class", finding.class_label), ("version", finding.model_version))
    within = ", ".join(f"{kind} {name}" for kind, name in scope if name is not None)
    opening = f"{first[0].upper()}{first[1:]}{f' ({within})' if within else ''} since {when(lead.began, model)}."
    also = [f"With it: {'; '.join(rest)}."] if rest else []
    again = ["An earlier incident showed the same."] if lead.recurring else []
    return [opening, finding.reason, *also, *again]


def _plainest(ranked: Sequence[Symptom]) -> Symptom:
    """Of the metrics that see the leading trouble about as well, choose the one that is easiest to act on."""
    top = ranked[0]
    alike = [
        symptom
        for symptom in ranked
        if (symptom.finding.column, symptom.finding.segment) == (top.finding.column, top.finding.segment)
        if symptom.finding.metric in _PLAINEST and symptom.strain >= top.strain / 2 and symptom.last >= top.last
    ]
    return alike[0] if alike else top


def _trouble(finding: Finding) -> str:
    if finding.status is Status.ERROR:
        return f"a failure of the {finding.check} check"
    return _TROUBLES.get(finding.metric) or _TROUBLES[finding.check]
