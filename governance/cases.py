"""One decision and the reasons for it, as they are stored and issued."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

import msgspec

from governance.errors import GovernanceError

Cell = float | str | None
Key = tuple[str, str | None, datetime]  # one id may be scored twice, or by two versions

_SCALES = {"log_odds": "log-odds", "value": "predicted value", "log_value": "log of the prediction"}


class RefusalError(GovernanceError):
    """The model at hand does not account for an event's score, so nothing is issued."""


@dataclass(frozen=True)
class Event:
    id: str
    version: str | None
    time: datetime
    cells: dict[str, Cell]  # by column: all that is needed to explain it again

    @property
    def key(self) -> Key:
        return self.id, self.version, self.time


@dataclass(frozen=True)
class Origin:
    """What made an explanation. Values from two origins cannot be compared."""

    name: str  # of the model's file or function
    digest: str  # the SHA-256 of the file; empty without one
    output: str  # the scale of the contributions
    method: str
    baseline: str  # the events that they are measured from, in words
    background: str  # the SHA-256 of those events


@dataclass(frozen=True)
class Workings:
    origin: Origin
    replayed_score: float
    base_value: float
    contributions: dict[str, float]


@dataclass(frozen=True)
class Reason:
    features: tuple[str, ...]  # the strongest first; none for a rule's or a person's reason
    text: str
    contribution: float | None
    approved: bool


@dataclass(frozen=True)
class Case:
    event: Event
    settings: str = field(compare=False)  # the digest of the configuration that shaped it
    score: float | None
    class_label: str | None = None  # the likeliest, whose score is explained
    workings: Workings | None = None
    threshold: float | None = None
    threshold_source: str = field(default="", compare=False)
    adverse_side: Literal["high", "low"] | None = None
    adverse: bool | None = None
    decided_by: Literal["model", "rule", "person"] | None = None
    reasons: tuple[Reason, ...] = ()  # the principal ones
    lesser: tuple[Reason, ...] = ()  # all else that pushed the same way
    cautions: list[str] = field(default_factory=list)
    no_letter: str = ""  # why the customer gets no document
    refusal: str = ""  # why nobody does

    @property
    def draft(self) -> bool:
        """Whether the customer's document holds wording that nobody has approved, or lacks a reason that is owed."""
        unexplained = self.adverse is not False and not self.reasons
        return not self.no_letter and (unexplained or not all(reason.approved for reason in self.reasons))

    @property
    def final(self) -> bool:
        return not (self.refusal or self.no_letter or self.draft)

    @property
    def decision(self) -> str | None:
        return None if self.adverse is None else "adverse" if self.adverse else "favourable"

    def record(self) -> dict[str, Any]:
        """Return the case as JSON holds it."""
        workings = self.workings
        origin = workings and workings.origin
        record = {
            "event_id": self.event.id,
            "event_time": self.event.time.isoformat(),
            "model_version": self.event.version,
            "score": self.score,
            "class_label": self.class_label,
            "replayed_score": workings and workings.replayed_score,
            "output": origin and origin.output,
            "base_value": workings and workings.base_value,
            "contributions": workings.contributions if workings else {},
            "method": origin and origin.method,
            "model_digest": (origin and origin.digest) or None,
            "baseline": origin and origin.baseline,
            "background_digest": (origin and origin.background) or None,
            "threshold": self.threshold,
            "decision": self.decision,
            "decided_by": self.decided_by,
            "reasons": self.reasons,
            "lesser_reasons": self.lesser,
            "draft": self.draft,
            "cautions": self.cautions,
            "no_letter": self.no_letter or None,
            "inputs": self.event.cells,
        }
        return msgspec.json.decode(msgspec.json.encode(record), type=dict[str, Any])  # an infinity becomes null

    def rows(self) -> list[dict[str, Any]]:
        """Return a row for each principal reason, or one row if there is none."""
        shared = {
            "event_id": self.event.id,
            "event_time": self.event.time,
            "model_version": self.event.version,
            "score": self.score,
            "threshold": self.threshold,
            "decision": self.decision,
            "decided_by": self.decided_by,
            "problem": self.refusal or self.no_letter or None,
        }
        ranked = [
            {
                "reason_rank": rank,
                "reason": reason.text,
                "features": ", ".join(reason.features) or None,
                "contribution": reason.contribution,
                "approved": reason.approved,
            }
            for rank, reason in enumerate(self.reasons, start=1)
        ]
        blank = dict.fromkeys(("reason_rank", "reason", "features", "contribution", "approved"))
        return [shared | each for each in ranked or [blank]]


@dataclass(frozen=True)
class Issued:
    """A case with its two documents, each a whole page of HTML."""

    case: Case
    internal: str
    letter: str | None
    number: int  # from 1, among those about its id
    who: str
    at: datetime


def scale(output: str) -> str:
    """Name the scale of contributions in a sentence."""
    plain = output.removeprefix("uncalibrated_")
    return _SCALES.get(plain, plain) + (" before calibration" if plain != output else "")
