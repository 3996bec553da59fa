"""A model's past: its quarters with their sign-offs, a page of its windows, and the trends that lead up to those."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from governance.config import Monitored
from governance.findings import Status
from governance.reports import window
from governance.reports.overview import timeline
from governance.reports.period.naming import quarter_of
from governance.reports.section import Section
from governance.reports.sections import trends
from governance.runs import Stage
from governance.store import glances, issued
from governance.store.glances import RunStatus
from governance.store.issued import Issue, SignOff
from governance.windows import Window

_PAGE = 15  # windows


@dataclass(frozen=True)
class Quarter:
    name: str  # as `--period` takes it
    months: Mapping[str, str]  # from such a name to the month's own
    statuses: Counter[Status]  # of its windows


@dataclass(frozen=True)
class History:
    quarters: Sequence[Quarter]  # the latest first, like the rest
    issues: Sequence[tuple[Issue, Sequence[SignOff]]]
    stages: Sequence[Stage]
    windows: Mapping[Window, Mapping[Stage, RunStatus]]
    newer: Window | None  # the latest window of each neighbouring page
    older: Window | None
    trends: Section | None


def load(connection: sa.Connection, model: Monitored, until: datetime | None) -> History:
    """The page of windows ends with the one that holds `until`, or else with the latest."""
    found = glances.verdicts(connection, model.name)
    statuses = timeline(found)
    every = list(reversed(statuses))
    first = min(sum(each.start > until for each in every), max(len(every) - 1, 0)) if until else 0
    shown: dict[Window, dict[Stage, RunStatus]] = {each: {} for each in every[first : first + _PAGE]}
    for run in found:
        shown.get(run.window, {})[run.stage] = run
    issues = issued.of_model(connection, model.name)
    signed = issued.signed(connection, issues)
    report = window.load(connection, model, every[first].start) if every else None
    return History(
        quarters=_quarters(model, statuses),
        issues=[(issue, [each for each in signed if each.report_id == issue.id]) for issue in reversed(issues)],
        stages=[stage for stage in Stage if any(stage in stages for stages in shown.values())],
        windows=shown,
        newer=every[max(first - _PAGE, 0)] if first else None,
        older=next(iter(every[first + _PAGE :]), None),
        trends=trends.section(report) if report else None,
    )


def _quarters(model: Monitored, statuses: Mapping[Window, Status]) -> list[Quarter]:
    months: defaultdict[str, dict[str, str]] = defaultdict(dict)
    counts: defaultdict[str, Counter[Status]] = defaultdict(Counter)
    for each, status in statuses.items():
        local = each.start.astimezone(model.timezone)
        name = quarter_of(local)
        months[name][f"{local:%Y-%m}"] = f"{local:%b}"
        counts[name][status] += 1
    return [Quarter(name, months[name], counts[name]) for name in reversed(months)]
