"""Wakes the pipeline. It keeps no state of its own: the store says what is due, so downtime costs only time."""

import logging
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

from governance.config import Config, Monitored
from governance.errors import explained
from governance.pipeline import retention
from governance.pipeline.claim import BusyError, Clock, system_clock
from governance.pipeline.delivery import Courier
from governance.pipeline.nightly import Night, open_feed
from governance.pipeline.timetable import next_run
from governance.pipeline.workers import started
from governance.reports import files
from governance.store import Store

_RETRY_MINUTES = (1, 4, 10, 15)  # after each failed run, and the last from then on
_WHILE_BUSY = timedelta(seconds=30)
_TICK = 5  # seconds between looks at the outbox

log = logging.getLogger(__name__)


class _Stopped(BaseException):
    """Ends a run between two windows. It is no failure, so it passes the handlers of failures."""


class _Timetable(BaseTrigger):  # type: ignore[misc]
    """APScheduler's own cron counts weekdays from Monday, and runs 01:30 twice when clocks go back."""

    def __init__(self, model: Monitored) -> None:
        self.model = model

    def get_next_fire_time(self, previous: datetime | None, now: datetime) -> datetime:
        return next_run(self.model, now)


@dataclass(frozen=True)
class Service:
    config: Config
    store: Store
    clock: Clock = system_clock
    stopping: threading.Event = field(default_factory=threading.Event)
    _failures: Counter[str] = field(default_factory=Counter)  # in a row; counted here, as the store may be what fails

    @contextmanager
    def running(self) -> Iterator[None]:
        """Run every model at once and then on its schedule. On leaving, finish the window and the message in hand."""
        scheduler = BackgroundScheduler(
            timezone=UTC,
            executors={"default": ThreadPoolExecutor(self.config.serve.workers), "outbox": ThreadPoolExecutor(1)},
            job_defaults={"misfire_grace_time": None, "coalesce": True},  # late is better than never
        )
        changing = threading.Lock()  # a job that is changed while the scheduler shuts down would deadlock it

        def run(model: Monitored) -> None:
            # Not at once: while this call lasts, APScheduler would skip the job as already running.
            again = max(self.run(model), self.clock() + timedelta(seconds=1))
            with changing:
                if not self.stopping.is_set():
                    scheduler.modify_job(model.name, next_run_time=again)

        for model in self.config.models.values():
            scheduler.add_job(run, _Timetable(model), [model], id=model.name, next_run_time=self.clock())
        scheduler.add_job(self.deliver, "interval", seconds=_TICK, executor="outbox")
        scheduler.start()
        try:
            yield
        finally:
            with changing:
                self.stopping.set()
            scheduler.pause()
            scheduler.shutdown()

    def run(self, model: Monitored) -> datetime:
        """Bring a model up to date, and return when to do so again. That is past if the run outlasted its turn."""
        began, about = self.clock(), {"model": model.name}
        planned = next_run(model, began)
        try:
            self._run(model, began)
        except _Stopped:
            return planned
        except BusyError:
            log.info("Another process is running this model.", extra=about)
            return min(planned, self.clock() + _WHILE_BUSY)  # in case it dies
        except Exception as error:
            pause = timedelta(minutes=_RETRY_MINUTES[min(self._failures[model.name], len(_RETRY_MINUTES) - 1)])
            self._failures[model.name] += 1
            again = min(planned, self.clock() + pause)
            log.error("%s", explained(error, "The run"), extra=about | {"next_run": again})
            return again
        self._failures[model.name] = 0
        return planned

    def deliver(self) -> None:
        try:
            self._courier.deliver_due()
        except Exception as error:
            log.error("%s", explained(error, "Delivery"))

    @property
    def _courier(self) -> Courier:
        return Courier(self.config, self.store, self.clock, self.stopping.is_set)

    def _run(self, model: Monitored, now: datetime) -> None:
        self._go_on()
        with started(self.config.workers) as workers:
            night = Night(self.config, self.store, self.clock, now, None, self._go_on, patience=0, workers=workers)
            outcome = night.attempt(model, open_feed(model))
        self.deliver()
        retention.expire(self.store, self.config, now)
        if outcome.error:
            raise outcome.error
        if outcome.evaluated:  # it reads every model's latest window
            files.write_index(self.store, self.config)
        self._courier.heartbeat()
        facts = {"evaluated": outcome.evaluated, "status": outcome.status, "open_incidents": len(outcome.incidents)}
        log.info("Run finished.", extra={"model": model.name, **facts, "next_run": next_run(model, now)})

    def _go_on(self, *_: object) -> None:
        if self.stopping.is_set():
            raise _Stopped
