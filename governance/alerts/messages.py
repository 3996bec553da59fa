"""What a message says. Its fields are the webhook's schema: add to them, but change none."""

import re
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from typing import Any

import msgspec

from governance.config import Monitored
from governance.store import incidents
from governance.store.attempts import Attempts
from governance.store.incidents import Incident, Kind, Severity, Step
from governance.words import counted, listed

_MOST_FINDINGS = 3
_FIGURES = ("check", "metric", "column", "segment", "value", "lower", "upper", "n", "limit", "reason")
_NEWS = {Kind.OPENED: "", Kind.ESCALATED: ", and worse", Kind.WOKEN: ", still there after a snooze"}


@dataclass(frozen=True, kw_only=True)
class Message:
    schema_version: int = 1
    idempotency_key: str = ""  # given once the channel is known
    thread: str
    event: str
    model: str | None
    severity: Severity
    title: str
    text: str
    incident: dict[str, Any] | None = None
    findings: tuple[dict[str, Any], ...] = ()
    report: str | None = None
    created_at: datetime

    @property
    def closes(self) -> bool:
        return self.event in ("incident.resolved", "monitoring.restored")

    def encode(self) -> str:
        return msgspec.json.encode(self).decode()

    @classmethod
    def decode(cls, body: str) -> "Message":
        return msgspec.json.decode(body, type=cls)


def key(*parts: object) -> str:
    return sha256(repr([str(part) for part in parts]).encode()).hexdigest()[:32]


def thread_of(incident: Incident) -> str:
    """The time of opening keeps apart the incidents of two stores that write to one receiver."""
    return key(incident.model, incident.id, incident.opened_at)


def about_incident(
    model: Monitored, incident: Incident, kind: Kind, step: Step, report: str | None, now: datetime
) -> Message:
    """Describe an incident as it stands. `step` is what makes it news, which to this channel is of this `kind`."""
    telling = [symptom.finding for symptom in incident.symptoms[:_MOST_FINDINGS]]
    subject = listed(incident.checks) + (f" in {listed(incident.columns, 3)}" if incident.columns else "")
    since = f"Since: the window of {_local(incident.first_window, model)}"
    if kind is Kind.RESOLVED:
        title = f"Resolved: {model.name}: {subject}"
        lines = [f"Resolved by {step.who}: {step.why}", f"It was: {incident.summary}", since]
    else:
        title = f"{incident.severity.capitalize()}: {model.name}: {subject}{_NEWS[kind]}"
        lines = [incident.summary, since, *(f"Likeliest column: {column}" for column in incident.columns[:1])]
        lines += [f"- {finding.reason}" for finding in telling if finding.reason not in incident.summary]
    footer = [f"Report: {report}" if report else "", f"Incident: {incident.id}"]
    return Message(
        thread=thread_of(incident),
        event=f"incident.{kind}",
        model=model.name,
        severity=incident.severity,
        title=_inert(title, 200),
        text=_text([*lines[:3], *footer, *lines[3:]]),  # a service that cuts a long text then cuts only details
        incident=incidents.record(incident),
        findings=tuple({name: getattr(finding, name) for name in _FIGURES} for finding in telling),
        report=report,
        created_at=now,
    )


def about_outage(model: Monitored, tried: Attempts, since: datetime, now: datetime) -> Message:
    lines = [
        f"{tried.cause} {counted(tried.failures, 'run')} in a row failed, from {_local(since, model)} on.",
        "No window is judged meanwhile. Those that were missed will be, once a run gets through.",
        f"To see the error: governance run --model {model.name}",
    ]
    title = f"Critical: {model.name} is not being monitored"
    return _plain(key(model.name, since), "monitoring.failed", model.name, Severity.CRITICAL, title, lines, now)


def about_recovery(model: Monitored, thread: str, now: datetime) -> Message:
    title = f"Resolved: {model.name} is being monitored again"
    return _plain(thread, "monitoring.restored", model.name, Severity.CRITICAL, title, ["A run got through."], now)


def trial(channel: str, now: datetime) -> Message:
    lines = [f"The channel {channel} works. Nothing is wrong with any model."]
    return _plain(key(channel, now), "test", None, Severity.WARNING, "Test from model-governance", lines, now)


def _plain(
    thread: str, event: str, model: str | None, severity: Severity, title: str, lines: list[str], now: datetime
) -> Message:
    title, text = _inert(title, 200), _text(lines)
    return Message(thread=thread, event=event, model=model, severity=severity, title=title, text=text, created_at=now)


def _local(moment: datetime, model: Monitored) -> str:
    return f"{moment.astimezone(model.timezone):%Y-%m-%d %H:%M %Z}".replace(" 00:00", "")


def _text(lines: list[str]) -> str:
    return "\n".join(_inert(line, 600) for line in lines if line)


def _inert(text: str, longest: int) -> str:
    """Names and levels come from users' data. None may start a line or a header, call a chat room, or be a link."""
    text = "".join(char if char.isprintable() else " " for char in text)
    text = re.sub(r"<(?=\S)|\](?=\()|(?<!\w)@(?=\w)", r"\g<0> ", text)
    return text if len(text) <= longest else text[: longest - 3] + "..."
