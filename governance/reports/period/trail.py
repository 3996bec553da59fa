"""The sections that say who did what and when: incidents, changes, personal data, and the record behind it all."""

import textwrap
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from typing import TypeVar

from governance.findings import Status
from governance.reports.period import changes
from governance.reports.period.contents import PeriodReport
from governance.reports.section import Section, Table
from governance.runs import Run
from governance.store.incidents import MONITOR, Kind, Step
from governance.store.provenance import Made
from governance.words import in_utc

K = TypeVar("K", bound=Hashable)

_MOST_REVISIONS = 40
_LONGEST_QUERY = 400
_FINDS = (Kind.OPENED, Kind.UPDATED, Kind.ESCALATED)
_RECORD = (
    "Each run keeps its query, its row count, a digest of the data, its settings, its reference and the versions "
    "that made it. Given the head at the foot of this report, governance verify shows that no record has been "
    "changed since. It can also read the source again and compare. It cannot show that the source's data was true."
)


def incidents(report: PeriodReport) -> Section:
    intro = (
        "Each incident that was open during the period, with every step taken then or since, at the time that it "
        "was recorded."
    )
    tables = [_incident(report, steps) for steps in report.incidents]
    return Section(
        "Incidents and responses", [intro if tables else "No incident was open in the period."], tables=tables
    )


def settings(report: PeriodReport) -> Section:
    rows = [
        (report.when(c.at), c.key, c.before, c.after, report.during([c.first_window]) if c.first_window else "")
        for c in report.changes
    ]
    last = changes.flat(report.editions[max(run.settings_id for run in report.runs)].body)
    tables = [
        Table("Changes", ("Recorded", "Key", "Before", "After", "First window judged with it"), rows),
        _references(report),
        _revisions(report),
        Table("Settings of the latest run", ("Key", "Value"), list(last.items()), note="The rest have their defaults."),
    ]
    intro = (
        "A change applies to the windows that are judged after it. Earlier verdicts keep the limit that applied then."
        if rows
        else "No setting that affects results changed during the period, or between its runs."
    )
    return Section("Settings and changes", [intro], tables=[table for table in tables if table.rows])


def personal_data(report: PeriodReport) -> Section:
    intro = [
        "What concerns one person, such as a decision's explanation, is kept apart from the ledger and is in no "
        "report. Storing, erasing and expiring it each leave a record."
    ]
    stored, refused = report.decisions
    if stored:
        intro.append(f"Adverse decisions of the period that were stored: {stored:,}. Without reasons: {refused:,}.")
    if not any(report.personal.values()):
        return Section("Personal data", [*intro, "Nothing was stored or removed on the period's own dates."])
    rows = [(what.capitalize(), f"{n:,}") for what, n in report.personal.items()]
    return Section("Personal data", intro, tables=[Table("On the period's dates", ("What", "Items"), rows, ["Items"])])


def record(report: PeriodReport) -> Section:
    current = {run.id for run in report.runs}
    stages = []
    for stage, made in _grouped(report, lambda each: each.run.stage).items():
        own = [each.run for each in made if each.run.id in current]
        counts = (len(own), len(made) - len(own), sum(run.rows for run in own))
        stored = " to ".join(dict.fromkeys(report.when(each.created_at) for each in (made[0], made[-1])))
        stages.append((stage.capitalize(), *(f"{count:,}" for count in counts), stored))
    made_with = [
        ("Code", _spanned(report, made), ", ".join(" ".join(each) for each in report.environments[key].items()))
        for key, made in _grouped(report, lambda each: each.environment_id).items()
    ]
    made_with += [
        ("Model file", _spanned(report, made), f"SHA-256 {digest}" if digest else "None is configured.")
        for digest, made in _grouped(report, lambda each: each.model_digest).items()
    ]
    last = report.runs[-1]
    query = textwrap.shorten(last.statement, _LONGEST_QUERY, placeholder=" ... (the table runs holds it whole)")
    made_with.append(("Query", report.during([last.window]), query))
    heads = ("Stage", "Runs", "Replaced", "Rows read", "Stored")
    tables = [Table("Runs", heads, stages, heads[1:4]), Table("Made with", ("What", "Windows", "Detail"), made_with)]
    return Section("Record", [_RECORD], tables=tables)


def _incident(report: PeriodReport, steps: list[Step]) -> Table:
    incident = steps[-1].incident
    rows = [
        (report.when(step.at), step.kind.capitalize(), "(monitor)" if step.who == MONITOR else step.who, _why(step))
        for step in steps
    ]
    opened = report.when(incident.first_window)
    title = f"Incident {incident.id}: {incident.severity}, {incident.state}; opened by the window of {opened}"
    return Table(title, ("When", "Step", "Who", "What was found, or the reason given"), rows)


def _why(step: Step) -> str:
    if step.who == MONITOR:
        return f"{step.why} {step.incident.summary if step.kind in _FINDS else ''}".strip()
    until = step.incident.snoozed_until
    return step.why + (f" (Until {in_utc(until)}.)" if until else "")


def _references(report: PeriodReport) -> Table:
    users, rows = _grouped(report, lambda each: each.run.reference_id), []
    for each in report.references:
        made = users[each.id]
        reason = report.editions[made[0].run.settings_id].body["reference"].get("reason", "")
        stages = ", ".join(dict.fromkeys(one.run.stage for one in made))
        period = report.during([each.period]) if each.period else "A source of its own"
        rows.append((period, f"{each.rows:,}", report.when(each.created_at), stages, _spanned(report, made), reason))
    return Table("References", ("Period", "Events", "Profiled", "For", "Windows", "Reason"), rows, ["Events"])


def _revisions(report: PeriodReport) -> Table:
    """A verdict that was replaced by another is shown, so that no breach can be redone out of sight."""
    rows = list(_overturned(report))
    note = f"The first {_MOST_REVISIONS} of {len(rows):,}." if len(rows) > _MOST_REVISIONS else ""
    heads = ("Window", "Stage", "Was", "Became", "Revised", "Cause")
    return Table("Verdicts that were revised", heads, rows[:_MOST_REVISIONS], note=note)


def _overturned(report: PeriodReport) -> Iterator[tuple[str | Status, ...]]:
    latest: dict[object, Run] = {}
    current = {run.window for run in report.runs}
    for each in report.made:
        run, before = each.run, latest.get((each.run.window, each.run.stage))
        latest[run.window, run.stage] = run
        if before and before.status is not run.status and before.status.judged:
            cause = "Changed settings" if before.settings_id != run.settings_id else "Later events or labels"
            yield _revised(report, before, run.status, report.when(each.created_at), cause)
    for run in latest.values():
        if run.window not in current and run.status is Status.BREACH:
            yield _revised(report, run, "", "", "Replaced by windows of another length")


def _revised(report: PeriodReport, run: Run, *rest: str | Status) -> tuple[str | Status, ...]:
    return report.during([run.window]), run.stage.capitalize(), run.status, *rest


def _grouped(report: PeriodReport, key: Callable[[Made], K]) -> dict[K, list[Made]]:
    groups = defaultdict(list)
    for each in report.made:
        groups[key(each)].append(each)
    return groups


def _spanned(report: PeriodReport, made: list[Made]) -> str:
    return report.during([each.run.window for each in made])
