"""Reading evaluated windows again, to see which still give what was stored. Nothing is written."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby
from math import isclose
from typing import Any

import sqlalchemy as sa

from governance.checks.evaluate import Setting, evaluate
from governance.config import Monitored
from governance.errors import GovernanceError
from governance.export import iso
from governance.findings import Finding
from governance.pipeline import preflight
from governance.pipeline.feed import Feed
from governance.reports import labels
from governance.reports.period import parse
from governance.runs import Result, Run, Stage
from governance.store import Store, findings, references, runs, settings
from governance.summaries import rows
from governance.summaries.reference import Reference
from governance.summaries.scan import Cohort
from governance.summaries.stages import of_inputs, of_outcomes
from governance.words import listed, number


@dataclass(frozen=True)
class Difference:
    run: Run
    window: str
    text: str
    expected: bool = False  # the run was provisional, and labels have arrived since

    @property
    def stage(self) -> Stage:
        return self.run.stage


@dataclass(frozen=True)
class Recomputed:
    model: str
    windows: int = 0
    differences: list[Difference] = field(default_factory=list)
    error: str | None = None

    @property
    def changed(self) -> int:
        return len({each.run.window for each in self.differences})

    @property
    def agrees(self) -> bool:
        return self.error is None and all(each.expected for each in self.differences)

    def record(self) -> dict[str, Any]:
        differences = [
            {"window_start": iso(d.run.window.start), "stage": d.stage, "text": d.text, "expected": d.expected}
            for d in self.differences
        ]
        return vars(self) | {"differences": differences}


def recompute(store: Store, model: Monitored, period: str | None, now: datetime) -> Recomputed:
    """Recompute the current revisions of inputs and outcomes, each under the settings and reference that it had."""
    since, before = vars(parse(period, model.timezone)).values() if period else (None, None)
    with store.reading() as connection:
        current = runs.current(connection, model.name, since=since, before=before)
        stored = [run for run in current if run.stage in (Stage.INPUTS, Stage.OUTCOMES) and run.fingerprint]
        if not stored:
            return Recomputed(model.name)
        try:
            differences = sorted(_differences(connection, model, stored, now), key=lambda each: each.run.window)
        except GovernanceError as error:
            return Recomputed(model.name, error=str(error))
    return Recomputed(model.name, len({run.window for run in stored}), differences)


def _differences(
    connection: sa.Connection, model: Monitored, stored: Sequence[Run], now: datetime
) -> Iterator[Difference]:
    def footing(run: Run) -> tuple[int, int]:
        return run.settings_id, run.reference_id

    source = preflight.connect(model).source
    editions = {edition.id: edition for edition in settings.history(connection, model.name, now)}
    for (settings_id, reference_id), alike in groupby(sorted(stored, key=footing), footing):
        then, reference = editions[settings_id].applied(model), references.load(connection, reference_id)
        by_window = {window: list(own) for window, own in groupby(alike, lambda run: run.window)}
        for window, cohort in Feed(source, then).cohorts(list(by_window), reference.grids):
            for run in by_window[window]:
                found = [finding for _, finding in findings.of_runs(connection, [run])]
                if text := _compare(run, found, cohort, then, reference):
                    expected = run.provisional and run.stage is Stage.OUTCOMES and cohort.rows == run.rows
                    note = " It was provisional, so later labels are expected." if expected else ""
                    yield Difference(run, labels.period(window, then.timezone), text + note, expected)


def _compare(run: Run, stored: Sequence[Finding], cohort: Cohort, model: Monitored, reference: Reference) -> str:
    if cohort.rows != run.rows:
        return f"The source now holds {cohort.rows:,} rows, where {run.rows:,} were read."
    inputs = run.stage is Stage.INPUTS
    summaries = of_inputs(cohort, model, reference.grids) if inputs else of_outcomes(cohort, model)
    moved = list(_moved(stored, evaluate(run.stage, summaries, Setting(model, reference))))
    values = f" {listed(moved, 3)}." if moved else ""
    if cohort.digest(rows.ROW if inputs else rows.OUTCOME) != run.digest:
        return f"The data has changed.{values}"
    return values and f"The data is the same, but this code gives other values.{values}"


def _moved(stored: Sequence[Finding], fresh: Result) -> Iterator[str]:
    """Compare the values that rest on this window's events alone.

    Verdicts rest on earlier windows too, as they stood then. So does the choice of which of several parts, such as a
    column's levels, a finding shows.
    """
    before = {(finding.subject, finding.n): finding.value for finding in stored}
    parts = Counter(key[:-1] for key in fresh.signals)
    for finding in (finding for finding in fresh.findings if parts[finding.subject] <= 1):
        was, now = before.get((finding.subject, finding.n)), finding.value
        if was is not None and now is not None and not isclose(was, now, rel_tol=1e-6, abs_tol=1e-9):
            name = " of ".join(filter(None, [finding.metric, labels.scope(finding)]))
            yield f"{name} is {number(now, 5)} (stored {number(was, 5)})"
