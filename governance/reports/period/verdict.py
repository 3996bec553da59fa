"""The first page: how the model fared, how complete the record is, and what is left to do."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from governance.findings import Status
from governance.reports.overview import CORE_CHECKS
from governance.reports.period.attendance import Mark
from governance.reports.period.contents import PeriodReport
from governance.reports.section import Table
from governance.reports.story import Point
from governance.runs import Stage
from governance.store.incidents import MONITOR, State, Step
from governance.words import counted, listed

_MOST_INCIDENTS = 4
_LATE = timedelta(days=3)  # after a window has ended and settled
_COUNTED = {
    "Passed": (Mark.OK,),
    "Warning": (Mark.WARN,),
    "Breach": (Mark.BREACH,),
    "Partly judged": (Mark.PARTIAL,),
    "Not judged": (Mark.INSUFFICIENT_DATA, Mark.INFO, Mark.NOT_APPLICABLE),
    "Failed": (Mark.ERROR,),
    "Did not run": (Mark.ABSENT,),
}


@dataclass(frozen=True)
class Verdict:
    status: Status
    headline: str
    points: list[Point]


def of(report: PeriodReport) -> Verdict:
    return Verdict(*_headline(report), [*_incidents(report), *_record(report), *_duties(report)])


def standings(report: PeriodReport) -> Table:
    rows: list[tuple[str | Status, ...]] = []
    for check in dict.fromkeys([*CORE_CHECKS, *report.attendance.marks]):
        if check in report.attendance.marks:
            counts = report.attendance.counts(check)
            cells = (f"{sum(counts[mark] for mark in marks):,}" for marks in _COUNTED.values())
            rows.append((check.capitalize(), _standing(report, check), *cells))
        else:
            rows.append((check.capitalize(), Status.NOT_APPLICABLE, *[""] * len(_COUNTED)))
    title = f"Each check over {counted(len(report.attendance.windows), 'window')}"
    return Table(title, ("Check", "At worst", *_COUNTED), rows, figures=tuple(_COUNTED))


def _standing(report: PeriodReport, check: str) -> Status | str:
    """A check with a window that it missed or could not judge has not passed the period."""
    marks = report.attendance.counts(check)
    for mark in (Mark.BREACH, Mark.ERROR, Mark.WARN):
        if marks[mark]:
            return Status(mark)
    if marks[Mark.ABSENT] or marks[Mark.INSUFFICIENT_DATA] or marks[Mark.PARTIAL]:
        return "OK where judged" if marks[Mark.OK] or marks[Mark.PARTIAL] else Status.INSUFFICIENT_DATA
    return Status.OK if marks[Mark.OK] else Status.INFO if marks[Mark.INFO] else Status.NOT_APPLICABLE


def _headline(report: PeriodReport) -> tuple[Status, str]:
    record, due = report.attendance, counted(len(report.attendance.windows), "window")
    unresolved = sum(steps[-1].incident.state is not State.RESOLVED for steps in report.incidents)
    breached = len(record.having(Mark.BREACH))
    limits = f"It breached a limit in {breached:,} of {due}" if breached else f"It breached no limit in {due}"
    if unresolved:
        remain = f"{counted(unresolved, 'incident')} {'is' if unresolved == 1 else 'are'} unresolved"
        return Status.BREACH, f"This model needs attention. {limits}, and {remain}."
    if breached:
        return Status.BREACH, f"This model breached a limit in {breached:,} of {due}. No incident is left unresolved."
    if failed := len(record.having(Mark.ERROR)):
        return Status.ERROR, f"This model's health is not fully known: a check failed in {failed:,} of {due}."
    if not any(run.status.judged for run in report.runs):
        return Status.INSUFFICIENT_DATA, "This model's health is not known: there was too little to judge."
    if lacking := len(record.having(Mark.ABSENT) | record.having(Mark.INSUFFICIENT_DATA)):
        return Status.INSUFFICIENT_DATA, f"No limit was breached, but {lacking:,} of {due} lack a check's verdict."
    extent = "in what could be judged" if record.gaps else "in any"
    if warned := len(record.having(Mark.WARN)):
        return Status.WARN, f"No limit was breached {extent} of {due}, and {warned:,} gave a warning."
    return Status.OK, f"No limit was breached {extent} of {due}, and none gave a warning."


def _incidents(report: PeriodReport) -> Iterator[Point]:
    def pressing(steps: list[Step]) -> tuple[bool, str]:
        return steps[-1].incident.state is State.RESOLVED, steps[-1].incident.severity  # critical sorts first

    ordered = sorted(report.incidents, key=pressing)
    for steps in ordered[:_MOST_INCIDENTS]:
        incident, people = steps[-1].incident, [step for step in steps if step.who != MONITOR]
        last = people[-1] if people else None
        response = f"{last.kind.capitalize()} by {last.who} on {report.when(last.at)}" if last else "Nobody responded"
        yield Point(
            Status.INFO if incident.state is State.RESOLVED else Status.BREACH,
            f"Incident {incident.id} ({incident.severity}, {incident.state})",
            f"{incident.summary.partition('. ')[0].rstrip('.')}. {response}.",
        )
    if rest := ordered[_MOST_INCIDENTS:]:
        yield Point(Status.INFO, counted(len(rest), "more incident"), "See Incidents and responses.")


def _record(report: PeriodReport) -> Iterator[Point]:
    record, unknown = report.attendance, Status.INSUFFICIENT_DATA
    if record.missed:
        yield Point(
            unknown, "Not evaluated", f"{counted(len(record.missed), 'window')}, {report.during(record.missed)}."
        )
    if record.gaps:
        checks = listed(list(dict.fromkeys(gap.check for gap in record.gaps)))
        windows = counted(len({window for gap in record.gaps for window in gap.windows}), "window")
        yield Point(unknown, "Not fully judged", f"{checks.capitalize()}, in {windows}. The calendar says why.")
    if report.period.end > report.at:
        yield Point(Status.INFO, "Unfinished", "The period has not ended.")
    if record.windows[0].start >= report.model.window.after(report.period.start):
        yield Point(Status.INFO, "Coverage", f"Monitoring began on {report.when(record.windows[0].start)}.")
    if waiting := {run.window for run in report.runs if run.provisional}:
        yield Point(Status.INFO, "Provisional", f"Labels are still arriving for {counted(len(waiting), 'window')}.")
    firsts = (each for each in report.made if each.run.revision == 1 and each.run.stage is Stage.INPUTS)
    if late := sum(each.created_at - each.run.window.end > _LATE + report.model.settle.nominal for each in firsts):
        text = f"{counted(late, 'window')}, over {_LATE.days} days after ending, so too late for a timely alert."
        yield Point(Status.INFO, "Evaluated in hindsight", text)
    if report.changes:
        keys = listed(list(dict.fromkeys(change.key for change in report.changes)))
        yield Point(Status.INFO, "Settings changed", f"{keys}.")


def _duties(report: PeriodReport) -> Iterator[Point]:
    if refused := report.decisions[1]:
        yield Point(Status.WARN, "No reasons", f"{counted(refused, 'adverse decision')} could not be explained.")
    review, end = report.inventory.get("next_review"), min(report.period.end, report.at)
    if review and review < end.astimezone(report.model.timezone).date().isoformat():
        yield Point(Status.WARN, "Review overdue", f"The inventory's next review was due on {review}.")
