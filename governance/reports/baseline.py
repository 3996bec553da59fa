"""The page of a baseline audit."""

from collections.abc import Iterator
from dataclasses import replace

from governance.config import Monitored
from governance.findings import FLAGS, Finding, Status, verdict
from governance.reports import labels, story
from governance.reports.contents import WindowReport
from governance.reports.section import Section, Table
from governance.reports.sections import distributions
from governance.reports.study import Study
from governance.words import counted, listed

# Each metric's title, and the fault that it is a sign of.
_METRICS = {
    "separability": ("Training against live", "selection bias"),
    "overfit": ("Performance gap", "overfitting"),
    "shared_ids": ("Shared ids", "leakage"),
    "shared_entities": ("Shared entities", "leakage"),
    "duplicate_rows": ("Duplicate rows", "leakage"),
    "period_overlap": ("Overlapping periods", "leakage"),
    "lone_feature": ("One feature alone", "leakage"),
}
_INTROS = {
    "selection bias": "A model has learned least about the kinds of event that its training data lacks.",
    "overfitting": "Live events are the held-out data. A gap can also mean that the world changed after training.",
    "leakage": "Leakage makes a model look better in training and in tests than it will be in use.",
}


def study(report: WindowReport, model: Monitored) -> Study:
    assert report.reference is not None
    assert report.window is not None
    rows = sum(profile.rows for profile in report.reference.profiles)
    facts = {
        "Training data": f"{report.reference.origin}, {counted(rows, 'row')}",
        "Live events": f"{labels.period(report.window, model.timezone)}, {counted(report.events, 'event')}",
    }
    own = sorted((f for f in report.findings if f.check == "baseline"), key=lambda f: f.status.rank)
    moved = [f for f in story.worst_of_each(report.findings) if f.check != "baseline" and f.status in FLAGS]
    points = [story.Point(f.status, _METRICS[f.metric][0], f.reason) for f in own if f.status.judged or _unknown(f)]
    if moved:
        differing = listed(list(dict.fromkeys(f.column or "" for f in moved)), 8)
        points.append(story.Point(moved[0].status, "Features that differ", f"{differing}."))
    points.sort(key=lambda point: (point.status is Status.OK, point.status.rank))
    sections = list(_sections(report, own, moved))
    return Study("Baseline audit", model, facts, verdict(report.findings), _headline([*own, *moved]), points, sections)


def _fault(finding: Finding) -> str:
    return _METRICS[finding.metric if finding.check == "baseline" else "separability"][1]


def _unknown(finding: Finding) -> bool:
    return finding.status is Status.INSUFFICIENT_DATA


def _headline(findings: list[Finding]) -> str:
    def faults(status: Status) -> str:
        return listed(list(dict.fromkeys(_fault(finding) for finding in findings if finding.status is status)))

    if clear := faults(Status.BREACH):
        return f"The training data shows {clear}."
    if possible := faults(Status.WARN):
        return f"The training data may show {possible}."
    if unknown := faults(Status.INSUFFICIENT_DATA):
        return f"No fault was found, but {unknown} could not be judged in full."
    return f"The training data shows no sign of {faults(Status.OK).replace(' and ', ' or ')}."


def _sections(report: WindowReport, own: list[Finding], moved: list[Finding]) -> Iterator[Section]:
    for fault, intro in _INTROS.items():
        rows = [
            (f.status, _METRICS[f.metric][0] if f.check == "baseline" else labels.scope(f), f.reason)
            for f in (*own, *moved)
            if _fault(f) == fault
        ]
        section = Section(fault.capitalize(), [intro], tables=[Table("Findings", ("Status", "Of", "Reason"), rows)])
        if fault == "selection bias" and moved and (drawn := distributions.section(replace(report, findings=moved))):
            section = replace(section, intro=[f"{intro} The reference here is the training data."], charts=drawn.charts)
        if rows:
            yield section
