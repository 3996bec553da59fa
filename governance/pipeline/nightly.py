"""One run over a configuration: every model brought up to date, and the reports rendered."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path

from governance.config import Config, Monitored
from governance.errors import GovernanceError, explained
from governance.findings import Finding, Status, exit_status, verdict
from governance.pipeline.claim import Clock, claimed
from governance.pipeline.feed import Feed
from governance.pipeline.monitor import Progress, catch_up
from governance.pipeline.preflight import connect
from governance.reports import files
from governance.store import Store, findings, runs
from governance.windows import Window, instant

_PRESSING_FIRST = (2, 1, 3, 4, 0)


@dataclass(frozen=True)
class ModelOutcome:
    """Where a model stands after a run."""

    model: str
    evaluated: int = 0  # windows, in this run
    window: Window | None = None  # the latest
    findings: Sequence[Finding] = ()  # of that window
    report: Path | None = None
    waiting: bool = False  # for the reference period to end
    error: GovernanceError | None = None

    @property
    def status(self) -> Status:
        return Status.ERROR if self.error else verdict(self.findings)

    @property
    def exit_status(self) -> int:
        if self.error:
            return self.error.exit_status
        return exit_status(self.findings) if self.window or self.waiting else 0


@dataclass(frozen=True)
class Outcome:
    models: list[ModelOutcome]
    index: Path | None

    @property
    def exit_status(self) -> int:
        """As the command's: 0 no breach, 1 failed, 2 bad input, 3 a breach is open, 4 nothing could be judged."""
        return min((model.exit_status for model in self.models), key=_PRESSING_FIRST.index)


def run(
    config: Config,
    names: Sequence[str] = (),
    *,
    as_of: date | None = None,
    redo_since: date | None = None,
    progress: Progress = lambda *_: None,
    clock: Clock = lambda: datetime.now(UTC),
) -> Outcome:
    """Run the named models, or all. One that fails does not stop the others."""
    models = [config.model(name) for name in names or config.models]
    feeds, refused = {}, {}
    for model in models:
        try:
            feeds[model.name] = connect(model)
        except GovernanceError as error:
            refused[model.name] = ModelOutcome(model.name, error=error)
    if not feeds:
        return Outcome(list(refused.values()), None)
    with Store(config.store.url.get_secret_value()) as store:
        night = _Night(config, store, as_of or clock(), redo_since, progress, clock)
        outcomes = [refused.get(model.name) or night.attempt(model, feeds[model.name]) for model in models]
        return Outcome(outcomes, files.write_index(store, config))


@dataclass(frozen=True)
class _Night:
    config: Config
    store: Store
    as_of: date
    redo_since: date | None
    progress: Progress
    clock: Clock

    def attempt(self, model: Monitored, feed: Feed) -> ModelOutcome:
        try:
            return self._run(model, feed)
        except Exception as error:
            return ModelOutcome(model.name, error=explained(error, "The run"))

    def _run(self, model: Monitored, feed: Feed) -> ModelOutcome:
        as_of = min(instant(self.as_of, model.timezone), self.clock())  # a window that has not ended is never due
        redo_since = instant(self.redo_since, model.timezone) if self.redo_since else None
        with claimed(self.store, f"model {model.name}", self.clock) as claim:
            evaluated = catch_up(model, feed, claim, as_of, redo_since, self.progress)
        with self.store.reading() as connection:
            latest = runs.holding(connection, model.name)
            found = [finding for _, finding in findings.of_runs(connection, latest)]
        if not latest:
            period = model.reference.period(model.timezone)
            return ModelOutcome(model.name, waiting=period is None or period.end > as_of)
        return ModelOutcome(
            model.name, evaluated, latest[0].window, found, files.write_window(self.store, self.config, model)
        )
