"""A process's claim on a piece of work. Nothing is committed by one that has lost it."""

import logging
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa

from governance.errors import GovernanceError
from governance.store import Store, leases

Clock = Callable[[], datetime]

TERM = timedelta(seconds=30)  # how long the work of a process that died waits for another


class LostClaimError(GovernanceError):
    """The process stalled for so long that another took over."""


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
            if not leases.renew(connection, self.name, self.holder, self.clock() + TERM):
                raise LostClaimError(f"Another process took over {self.name}, so this one stored nothing more.")
            yield connection


@contextmanager
def claimed(store: Store, name: str, clock: Clock) -> Iterator[Claim]:
    """Wait for a lease, and keep it alive for as long as the block runs."""
    claim, done = Claim(store, clock, name, uuid.uuid4().hex), threading.Event()
    while not _take(claim):
        done.wait(0.25)
    keeper = threading.Thread(target=_keep, args=(claim, done), daemon=True)
    keeper.start()
    try:
        yield claim
    finally:
        done.set()
        keeper.join()
        with store.writing() as connection:
            leases.release(connection, name, claim.holder)


def _take(claim: Claim) -> bool:
    with claim.store.writing() as connection:
        now = claim.clock()
        return leases.claim(connection, claim.name, claim.holder, now, now + TERM)


def _keep(claim: Claim, done: threading.Event) -> None:
    while not done.wait(TERM.total_seconds() / 3):
        try:
            with claim.writing():
                pass
        except GovernanceError as error:
            logging.getLogger(__name__).warning("%s", error)
