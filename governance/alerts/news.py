"""What a channel has yet to hear: the difference between the stored steps and its last messages in the outbox.

Nothing else is remembered, so asking twice adds nothing, and a crash before the answer is stored loses nothing.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import sqlalchemy as sa

from governance.alerts import messages
from governance.alerts.messages import Message
from governance.config import Monitored
from governance.config.channels import ChannelSpec
from governance.store import attempts, incidents, outbox
from governance.store.incidents import Incident, Kind, Severity, State, Step
from governance.store.outbox import Entry

# A source that is away for a moment is no reason to wake anyone.
_FAILURES_TO_TELL = 3
_TIME_TO_TELL = timedelta(minutes=10)


@dataclass(frozen=True)
class Listener:
    """One channel, as to one model."""

    connection: sa.Connection
    model: Monitored
    channel: str
    spec: ChannelSpec
    now: datetime

    def of_incidents(self, report: str | None) -> Iterator[Entry]:
        told = {last.incident_id: last for last in self._last_words() if last.incident_id}
        unresolved = {incident.id for incident in incidents.listed(self.connection, self.model.name)}
        for incident_id in sorted(unresolved | set(told)):
            incident = incidents.get(self.connection, incident_id)
            steps = incidents.steps(self.connection, incident_id=incident_id)
            last = told.get(incident_id)
            if step := self._follow_up(incident, steps, last) if last else self._opening(incident, steps):
                kind = step.kind if last else Kind.OPENED
                message = messages.about_incident(self.model, incident, kind, step, report, self.now)
                yield self._entry(message, incident_id, steps[-1].id)

    def of_outages(self) -> Iterator[Entry]:
        tried = attempts.of(self.connection, self.model.name)
        told = {last.thread: last for last in self._last_words() if not last.incident_id}
        since = tried.failing_since
        outage = since and messages.about_outage(self.model, tried, since, self.now)
        for thread, last in told.items():
            if not (outage and outage.thread == thread) and not outbox.all_discarded(self.connection, last):
                yield self._entry(messages.about_recovery(self.model, thread, self.now))
        if outage and outage.thread not in told and _lasts(tried) and self._takes(outage.severity):
            yield self._entry(outage)

    def _opening(self, incident: Incident, steps: Sequence[Step]) -> Step | None:
        if incident.state is State.SNOOZED or not self._takes(incident.severity):
            return None
        if incident.state is State.ACKNOWLEDGED:  # somebody knows, so only a turn for the worse is news
            known = [step for step in steps if step.kind is Kind.ACKNOWLEDGED][-1]
            if known.incident.severity is incident.severity and not _latest_news(steps, known.id):
                return None
        return steps[-1]

    def _follow_up(self, incident: Incident, steps: Sequence[Step], last: Entry) -> Step | None:
        if incident.state is State.RESOLVED:
            return None if outbox.all_discarded(self.connection, last) else _latest_news(steps, 0)
        if incident.state is State.SNOOZED or not self._takes(incident.severity):
            return None
        return _latest_news(steps, last.step_id or 0)

    def _takes(self, severity: Severity) -> bool:
        return self.spec.takes(self.model.name, severity)

    def _last_words(self) -> list[Entry]:
        return outbox.last_words(self.connection, self.model.name, self.channel)

    def _entry(self, message: Message, incident_id: int | None = None, step_id: int | None = None) -> Entry:
        key = messages.key(self.channel, message.thread, message.event, step_id)
        return Entry(
            channel=self.channel,
            model=self.model.name,
            thread=message.thread,
            closes=message.closes,
            incident_id=incident_id,
            step_id=step_id,
            idempotency_key=key,
            body=replace(message, idempotency_key=key).encode(),
            created_at=self.now,
            due_at=self.now,
        )


def _latest_news(steps: Sequence[Step], after_id: int) -> Step | None:
    return next((step for step in reversed(steps) if step.id > after_id and step.deserves_message), None)


def _lasts(tried: attempts.Attempts) -> bool:
    lasted = tried.attempted_at - tried.failing_since if tried.attempted_at and tried.failing_since else timedelta()
    return tried.failures >= _FAILURES_TO_TELL or lasted >= _TIME_TO_TELL
