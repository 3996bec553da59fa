"""Draining the outbox. A message is marked only after it has arrived, so a crash repeats it and cannot lose it."""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from time import sleep

import sqlalchemy as sa

from governance.alerts import transports
from governance.alerts.messages import Message
from governance.alerts.transports import Failure, Send
from governance.config import Config
from governance.pipeline.announcing import announce
from governance.pipeline.claim import TERM, BusyError, Claim, Clock, LostClaimError, claimed
from governance.store import Store, attempts, incidents, outbox
from governance.store.outbox import Entry, State

_BACKOFF = (2, 10, 60, 300, 900)  # seconds after each failure, and the last from then on
_LINGER = timedelta(seconds=5)  # how long a one-off run stays for retries, since the next may be a day away

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Courier:
    config: Config
    store: Store
    clock: Clock
    stopping: Callable[[], bool] = lambda: False

    def deliver_due(self) -> None:
        """Queue the news, and try each message whose time has come."""
        announce(self.config, self.store, self.clock())
        self._round(early=False, patience=0)

    def drain(self) -> None:
        """Queue the news and try every message, however recently it failed, unless its channel asked for a pause."""
        announce(self.config, self.store, self.clock())
        self._round(early=True, patience=TERM.total_seconds() + 5)
        now = self.clock()
        soon = [entry.due_at for entry in self.undelivered() if now < entry.due_at <= now + _LINGER]
        if soon:
            sleep((max(soon) - now).total_seconds())
            self._round(early=False, patience=0)

    def undelivered(self) -> list[Entry]:
        """Return the messages that should have arrived by now."""
        with self.store.reading() as connection:
            return _unsilenced(connection)

    def heartbeat(self) -> None:
        """Call the heartbeat URL, unless something is wrong that our own messages may not get across."""
        if (url := self.config.serve.heartbeat_url) is None:
            return
        with self.store.reading() as connection:
            failing = any(attempts.of(connection, model).failures for model in self.config.models)
        if failing or any(entry.error for entry in self.undelivered()):
            return
        if failure := transports.request("GET", url.get_secret_value(), self.clock(), timeout=10):
            log.warning("The heartbeat did not get through: %s.", failure.reason)

    def _round(self, *, early: bool, patience: float) -> None:
        for channel, spec in self.config.channels.items():
            with self.store.reading() as connection:
                if next(_ready(connection, channel, self.clock(), early=early), None) is None:
                    continue
            # Either error means that another process is delivering these messages.
            with (
                suppress(BusyError, LostClaimError),
                claimed(self.store, f"channel {channel}", self.clock, patience) as claim,
            ):
                self._empty(claim, channel, transports.sender(channel, spec), early=early)

    def _empty(self, claim: Claim, channel: str, send: Send, *, early: bool) -> None:
        tried: set[int] = set()
        while not self.stopping():
            with claim.writing() as connection:
                ready = _ready(connection, channel, self.clock(), early=early)
                entry = min((e for e in ready if e.id not in tried), key=lambda e: e.attempts, default=None)
            if entry is None:
                return
            tried.add(entry.id)
            failure = send(Message.decode(entry.body), self.clock())
            with claim.writing() as connection:
                outbox.update(connection, _after(entry, failure, self.clock()))
            outcome = f"failed: {failure.reason}" if failure else "was delivered"
            log.info("Message %d to %s %s.", entry.id, channel, outcome, extra={"model": entry.model})
            if failure and failure.status is None:
                return  # nobody is there, and each further message would wait as long to find that out


def _unsilenced(connection: sa.Connection) -> list[Entry]:
    snoozed = {each.id for each in incidents.listed(connection) if each.state is incidents.State.SNOOZED}
    return [entry for entry in outbox.undelivered(connection) if entry.incident_id not in snoozed]


def _ready(connection: sa.Connection, channel: str, now: datetime, *, early: bool) -> Iterator[Entry]:
    """Yield the first message of each thread, if it may be sent: a resolution never overtakes its opening."""
    waiting = [entry for entry in _unsilenced(connection) if entry.channel == channel]
    if any(entry.state is State.THROTTLED and entry.due_at > now for entry in waiting):
        return
    firsts: dict[str, Entry] = {}
    for entry in waiting:
        firsts.setdefault(entry.thread, entry)
    yield from (e for e in firsts.values() if e.state is not State.REFUSED and (early or e.due_at <= now))


def _after(entry: Entry, failure: Failure | None, now: datetime) -> Entry:
    backoff = timedelta(seconds=_BACKOFF[min(entry.attempts, len(_BACKOFF) - 1)])
    entry = replace(entry, attempts=entry.attempts + 1)
    if failure is None:
        return replace(entry, state=State.DELIVERED, delivered_at=now, error=None)
    if failure.final:
        return replace(entry, state=State.REFUSED, error=failure.reason)
    state = State.THROTTLED if failure.retry_at or failure.status == 429 else State.PENDING
    return replace(entry, state=state, due_at=failure.retry_at or now + backoff, error=failure.reason)
