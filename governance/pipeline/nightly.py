"""One run over a configuration: every model brought up to date, the reports rendered and the messages sent."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from governance.config import Config, Monitored
from governance.errors import GovernanceError, InputError, explained
from governance.findings import Finding, Status, exit_status, verdict
from governance.pipeline import preflight, retention
from governance.pipeline.announcing import lease_of
from governance.pipeline.claim import PATIENCE, BusyError, Clock, LostClaimError, claimed, system_clock
from governance.pipeline.delivery import Courier
from governance.pipeline.feed import Feed
from governance.pipeline.latest import report as latest_report
from governance.pipeline.monitor import Progress, catch_up
from governance.pipeline.workers import Workers, started
from governance.reports import files, last_final
from governance.reports.story import Point
from governance.store import Store, attempts, findings, incidents, runs
from governance.store.incidents import Incident
from governance.store.outbox import Entry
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
    incidents: Sequence[Incident] = ()  # that are not resolved
    last_final: Sequence[Point] = ()  # how the outcomes last stood, while the latest window's are provisional

    @property
    def status(self) -> Status:
        return Status.ERROR if self.error else verdict(self.findings)

    @property
    def exit_status(self) -> int:
        if self.error:
            return self.error.exit_status
        if self.incidents:
            return 3
        # With no incident open, a breach is one that a person has closed.
        judged = [replace(f, status=Status.WARN) if f.status is Status.BREACH else f for f in self.findings]
        return exit_status(judged) if self.window or self.waiting else 0


@dataclass(frozen=True)
class Outcome:
    models: list[ModelOutcome]
    index: Path | None
    undelivered: Sequence[Entry] = ()

    @property
    def exit_status(self) -> int:
        """As the command's: 0 all is well, 1 failed, 2 bad input, 3 an incident is open, 4 nothing could be judged."""
        return min((model.exit_status for model in self.models), key=_PRESSING_FIRST.index)


def run(
    config: Config,
    names: Sequence[str] = (),
    *,
    as_of: date | None = None,
    redo_since: date | None = None,
    progress: Progress = lambda *_: None,
    clock: Clock = system_clock,
    patience: float = PATIENCE,
) -> Outcome:
    """Run the named models, or all. One that fails stops neither the others nor the messages."""
    models = [config.model(name) for name in names or config.models]
    preflight.validate_channels(config)
    feeds = {model.name: open_feed(model) for model in models}
    refused = [ModelOutcome(name, error=feed) for name, feed in feeds.items() if isinstance(feed, GovernanceError)]
    # A first run that can read nothing leaves no store behind, unless there is an outage to tell someone of.
    outage = config.channels and any(not isinstance(each.error, InputError) for each in refused)
    create = len(refused) < len(feeds) or bool(outage)
    try:
        store = Store(config.store.url.get_secret_value(), create=create)
    except InputError:
        if create:
            raise
        return Outcome(refused, None)
    with store, started(config.workers) as workers:
        night = Night(config, store, clock, as_of or clock(), redo_since, progress, patience, workers)
        outcomes = workers.each(lambda model: night.attempt(model, feeds[model.name]), models)
        courier = Courier(config, store, clock)
        courier.drain()
        retention.expire(store, config, clock())
        index = files.write_index(store, config)
        courier.heartbeat()
        return Outcome(outcomes, index, courier.undelivered())


def open_feed(model: Monitored) -> Feed | GovernanceError:
    try:
        return preflight.connect(model)
    except Exception as error:
        return explained(error, "Opening the source")


@dataclass(frozen=True)
class Night:
    config: Config
    store: Store
    clock: Clock
    as_of: date
    redo_since: date | None
    progress: Progress
    patience: float  # seconds to wait for another process that is running the same model
    workers: Workers

    def attempt(self, model: Monitored, feed: Feed | GovernanceError) -> ModelOutcome:
        """Run a model, and note in the store whether that worked."""
        if isinstance(feed, GovernanceError):
            return self._noted(ModelOutcome(model.name, error=feed), "Its source cannot be opened.")
        try:
            return self._noted(self._run(model, self.workers.serving(feed)), None)
        except (BusyError, LostClaimError) as error:  # the process that has the model will note how it went
            return ModelOutcome(model.name, error=error)
        except Exception as error:
            return self._noted(ModelOutcome(model.name, error=explained(error, "The run")), "Its run cannot finish.")

    def _noted(self, outcome: ModelOutcome, cause: str | None) -> ModelOutcome:
        with suppress(GovernanceError), self.store.writing() as connection:  # the store may be what failed
            attempts.record(connection, outcome.model, self.clock(), cause)
        return outcome

    def _run(self, model: Monitored, feed: Feed) -> ModelOutcome:
        as_of = min(instant(self.as_of, model.timezone), self.clock())  # a window that has not ended is never due
        redo_since = instant(self.redo_since, model.timezone) if self.redo_since else None
        with claimed(self.store, lease_of(model), self.clock, self.patience) as claim:
            evaluated = catch_up(model, feed, claim, as_of, redo_since, self.progress)
            # Before a message can point to it.
            report = latest_report(self.store, self.config, model, changed=evaluated > 0)
        with self.store.reading() as connection:
            latest = runs.holding(connection, model.name)
            found = [finding for _, finding in findings.of_runs(connection, latest)]
            unresolved = incidents.listed(connection, model.name)
            earlier = last_final.points(connection, model, latest)
        if not latest:
            period = model.reference.period(model.timezone)
            return ModelOutcome(model.name, waiting=period is None or period.end > as_of)
        return ModelOutcome(
            model.name, evaluated, latest[0].window, found, report, incidents=unresolved, last_final=earlier
        )
