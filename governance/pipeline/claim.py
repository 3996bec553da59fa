"""A process's claim on a piece of work. Nothing is committed by one that has lost it."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from governance.errors import GovernanceError
from governance.pipeline import holders
from governance.store import Store, leases

Clock = Callable[[], datetime]

TERM = timedelta(seconds=30)  # how long the work of a process that stalled, or died elsewhere, waits for another
LONGEST_PAUSE = timedelta(minutes=2)  # within a transaction
PATIENCE = 300.0  # seconds of waiting for a process that is alive

log = logging.getLogger(__name__)


class LostClaimError(GovernanceError):
    """The process stalled for so long that another took over."""


class BusyError(GovernanceError):
    """Another process is doing the work."""


@dataclass(frozen=True)
class Claim:
    store: Store
    clock: Clock
    name: str
    holder: str

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """Begin a transaction, if the lease is still ours."""
        with self.store.writing() as connection:
            leases.limit_idling(connection, LONGEST_PAUSE)
            if not leases.renew(connection, self.name, self.holder, self.clock() + TERM):
                raise LostClaimError(f"Another process took over {self.name}, so this one stored nothing more.")
            yield connection


def system_clock() -> datetime:
    return datetime.now(UTC)


@contextmanager
def claimed(store: Store, name: str, clock: Clock, patience: float = PATIENCE) -> Iterator[Claim]:
    """Wait up to `patience` seconds for a lease, and keep it alive for as long as the block runs."""
    claim, done, deadline = Claim(store, clock, name, holders.new()), threading.Event(), time.monotonic() + patience
    while not _take(claim):
        if time.monotonic() >= deadline:
            raise BusyError(f"Another process is still working on {name}. Run again when it has finished.")
        time.sleep(0.25)
    keeper = threading.Thread(target=_keep, args=(claim, done), daemon=True)
    keeper.start()
    try:
        yield claim
    finally:
        done.set()
        keeper.join()
        with suppress(GovernanceError), store.writing() as connection:  # if the store is down, the lease runs out
            leases.release(connection, name, claim.holder)


def is_taken(connection: sa.Connection, name: str, now: datetime) -> bool:
    holder = leases.holder(connection, name, now)
    return holder is not None and not holders.has_died(holder)


def _take(claim: Claim) -> bool:
    with claim.store.writing() as connection:
        now = claim.clock()
        if is_taken(connection, claim.name, now):
            return False
        leases.take(connection, claim.name, claim.holder, now + TERM)
        return True


def _keep(claim: Claim, done: threading.Event) -> None:
    while not done.wait(TERM.total_seconds() / 3):
        try:
            with claim.writing():
                pass
        except LostClaimError:
            return
        except GovernanceError as error:
            log.warning("%s", error)
