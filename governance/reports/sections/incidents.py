"""The incidents that were open in this window, and what was done about them."""

from governance.reports import labels
from governance.reports.contents import WindowReport
from governance.reports.section import Section, Table
from governance.store.incidents import Incident

_LONGEST_OPEN = 8


def section(report: WindowReport) -> Section | None:
    if not report.incidents:
        return None
    zone = report.model.timezone
    rows = [
        (str(each.id), each.severity.capitalize(), _state(each, report), _breached(each, report), each.summary)
        for each in report.incidents
    ]
    steps = [
        (labels.moment(step.at, zone), str(step.incident.id), step.kind.capitalize(), step.who, step.why)
        for step in report.steps
    ]
    intro = "Breaches with one likely cause make one incident. Each is shown as it now stands."
    return Section(
        "Incidents",
        [intro],
        tables=[
            Table("Open in this window", ("Incident", "Severity", "State", "Breached", "What changed"), rows),
            Table("Steps taken", ("When", "Incident", "Step", "Who", "Why"), steps, folded=len(steps) > _LONGEST_OPEN),
        ],
    )


def _breached(incident: Incident, report: WindowReport) -> str:
    starts = dict.fromkeys((incident.first_window, incident.last_window))
    return " to ".join(labels.moment(start, report.model.timezone) for start in starts)


def _state(incident: Incident, report: WindowReport) -> str:
    until = incident.snoozed_until
    return incident.state.capitalize() + (f" until {labels.moment(until, report.model.timezone)}" if until else "")
