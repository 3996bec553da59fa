"""The outcomes that a binary model's checks work on: this window's, and those of the last few together."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from governance.checks.check import Evidence, Probe
from governance.config import Model
from governance.findings import Finding, Status
from governance.stats import calibration
from governance.stats.base import Estimate
from governance.stats.tally import Tally
from governance.summaries.outcomes import coarse
from governance.words import FEWEST_TO_NAME, quoted

_SPANS = (3, 7)
_ENOUGH = 30  # of the rarer outcome
_CLEAR = 3.5  # standard errors


@dataclass(frozen=True)
class Span:
    """The outcomes of the last so many windows."""

    windows: int
    tally: Tally

    @cached_property
    def line(self) -> calibration.Line:
        return calibration.calibration_line(self.tally)

    @cached_property
    def shift(self) -> Estimate:
        return calibration.in_the_large(self.tally)

    def told(self, clause: str) -> str:
        """Make a sentence of a clause, saying which windows it is about if they are several."""
        told = f"over the last {self.windows} windows, {clause}" if self.windows > 1 else clause
        return f"{told[0].upper()}{told[1:]}."


def labelled(evidence: Evidence, check: str, metric: str) -> Tally | Finding:
    """Return the window's tally, or the finding that says why there is none to use."""
    outcomes = evidence.summary.outcomes
    if outcomes is None or not outcomes.tally.n:
        return Finding(check, metric, None, "No event has both a score and an outcome.", Status.INSUFFICIENT_DATA)
    if evidence.segment is not None and outcomes.tally.n < FEWEST_TO_NAME:
        reason = f"Fewer than {FEWEST_TO_NAME} events have both a score and an outcome."
        return Finding(check, metric, None, reason, Status.INSUFFICIENT_DATA)
    return outcomes.tally


def spans(tally: Tally, evidence: Evidence) -> Iterator[Span]:
    """Yield this window, the last 3 and the last 7, and a longer span if those hold too few of the rarer outcome."""
    yield Span(1, tally)
    parts, told = [coarse(tally)] if evidence.earlier else [], 1
    positives, negatives = tally.n_positive, tally.n_negative
    for windows, summary in enumerate(evidence.earlier, start=2):
        if summary.outcomes:
            parts.append(summary.outcomes.tally)
            positives, negatives = positives + parts[-1].n_positive, negatives + parts[-1].n_negative
        last = windows > len(evidence.earlier) or (windows >= _SPANS[-1] and min(positives, negatives) >= _ENOUGH)
        if (windows in _SPANS or last) and len(parts) > told:
            told = len(parts)
            yield Span(windows, Tally.pooled(parts))
        if last:
            return


def retold(measure: Callable[[Span], Finding | Probe], recent: Sequence[Span]) -> Finding | Probe:
    """Measure this window. If only several together show a fault, lead with them and not with a harmless figure."""
    own = measure(recent[0])
    if isinstance(own, Finding) or (_strength(own) > 2 * _CLEAR and abs(own.signal.deviation) >= own.least):
        return own
    best = max([own, *map(measure, recent[1:])], key=_strength)
    if best is own or isinstance(best, Finding) or _strength(best) < _CLEAR:
        return own
    alone = own.finding.reason[0].lower() + own.finding.reason[1:]
    return replace(own, finding=replace(own.finding, reason=f"{best.finding.reason} In this window alone, {alone}"))


def outcome_name(model: Model, *, positive: bool) -> str:
    """Name an outcome as it reads after "turned out"."""
    own, other = (model.positive, model.negative) if positive else (model.negative, model.positive)
    if own is not None:
        return quoted(own)
    return f"not {quoted(other)}" if other is not None else "positive" if positive else "negative"


def _strength(item: Finding | Probe) -> float:
    """A deviation in standard errors, or nothing if it is too small to warn of or on a harmless side."""
    if isinstance(item, Finding) or max(side * item.signal.deviation for side in item.sides) < item.least / 2:
        return 0.0
    return abs(item.signal.deviation) * math.sqrt(item.signal.n / max(item.signal.unit_variance, 1e-12))
