"""Replaying a model's history through the real pipeline, into a store that is then thrown away."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy as sa

from governance.checks.evaluate import Setting, sensitivities
from governance.checks.sensitivity import Sensitivity
from governance.config import Monitored
from governance.pipeline import preflight
from governance.pipeline.claim import claimed, system_clock
from governance.pipeline.monitor import Progress, catch_up
from governance.runs import Run, Stage
from governance.store import Store, incidents, references, runs
from governance.store.incidents import Incident, Kind, Step
from governance.windows import Window, instant


@dataclass(frozen=True)
class Backtest:
    runs: Sequence[Run]
    incidents: Sequence[Incident]
    steps: Sequence[Step]
    sensitivities: Sequence[Sensitivity]

    @property
    def windows(self) -> list[Window]:
        return sorted({run.window for run in self.runs})

    @property
    def messages(self) -> int:
        """How many times nightly runs would have told of trouble."""
        return sum(step.deserves_message and step.kind is not Kind.RESOLVED for step in self.steps)


def backtest(model: Monitored, as_of: date | None = None, progress: Progress = lambda *_: None) -> Backtest:
    now = system_clock()
    with TemporaryDirectory() as folder, Store(f"sqlite:///{Path(folder) / 'backtest.db'}") as store:
        replay(model, store, min(instant(as_of or now, model.timezone), now), progress)
        with store.reading() as connection:
            done = runs.current(connection, model.name)
            found = incidents.listed(connection, include_resolved=True)
            return Backtest(done, found, incidents.steps(connection), list(_sensitivities(connection, model, done)))


def replay(model: Monitored, store: Store, as_of: datetime, progress: Progress = lambda *_: None) -> None:
    """Evaluate the windows that are due, with no report and no message."""
    feed = preflight.connect(model)
    with claimed(store, model.name, system_clock) as claim:
        catch_up(model, feed, claim, as_of, None, progress)


def _sensitivities(connection: sa.Connection, model: Monitored, done: Sequence[Run]) -> Iterator[Sensitivity]:
    """Each stage's are those of its window of median size."""
    for stage in Stage:
        whole = [run for run in done if run.stage is stage and run.rows and run.fingerprint and not run.provisional]
        if whole:
            run = sorted(whole, key=lambda run: run.rows)[len(whole) // 2]
            reference, calendar = references.load(connection, run.reference_id), model.calendar
            alpha = model.false_alarms_per_year / calendar.per_year
            setting = Setting(model, reference, alpha, calendar.seasons(run.window))
            yield from sensitivities(stage, runs.summaries_of(connection, [run])[0], setting)
