"""The threshold that was in force when an event was scored."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from governance.config import Monitored
from governance.config.explain import ExplainSpec
from governance.windows import Window, instant

_NEVER = datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Threshold:
    value: float
    source: str
    until: datetime = _NEVER
    rival: float | None = None  # the one before, if it changed at some unknown time in this stretch


def timeline(model: Monitored, spec: ExplainSpec, recorded: Sequence[tuple[Window, float]]) -> list[Threshold]:
    """Return the thresholds in order: as declared, or else as they were set when each window was first evaluated."""
    if model.threshold is None:
        return []
    configured = "the configuration"
    if spec.thresholds:
        past = [
            Threshold(each.value, "explain.thresholds", instant(each.until, model.timezone)) for each in spec.thresholds
        ]
        return [*sorted(past, key=lambda each: each.until), Threshold(model.threshold, configured)]
    found: list[Threshold] = []
    for span, value in recorded:
        source = "the settings under which the event's window was first evaluated"
        if found and found[-1].value != value:
            found.append(Threshold(value, source, model.calendar.holding(span.start).end, found[-1].value))
        found.append(Threshold(value, source, span.end))
    return [*found, Threshold(model.threshold, configured, rival=found[-1].value if found else None)]


def at(thresholds: Sequence[Threshold], moment: datetime) -> Threshold | None:
    return next((each for each in thresholds if moment < each.until), None)
