"""The one rule that every signal is judged by: beyond ordinary movement, and large enough to matter."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from governance.checks.catalogue import metric
from governance.checks.check import Probe
from governance.findings import Finding, Status
from governance.stats.base import changed
from governance.stats.movement import Movement, Signal, duration, pooled
from governance.words import number, percent

LONGEST_SPAN = 90  # windows that a signal is pooled over, at most, to have enough events
_CALM = 0.25  # of the least effect: a span that deviates less is not tested


@dataclass(frozen=True)
class Verdict:
    finding: Finding
    strain: float = 0.0  # the deviation as a multiple of its limit, over the span where that is greatest
    age: int = 0  # of a breach, in windows


@dataclass(frozen=True, slots=True)
class _Span:
    windows: int
    signal: Signal
    enough: bool

    @property
    def side(self) -> int:
        return 1 if self.signal.deviation >= 0 else -1


def judge(probe: Probe, history: Iterable[Signal | None], learned: Movement | None, alpha: float) -> Verdict:
    """Judge a probe, given its signal in the windows before it, latest first. A false breach has chance `alpha`."""
    movement = learned or Movement.assumed(probe.least)
    alpha /= probe.looks if any(True for _ in history) else probe.looks / len(probe.spans)
    spans = list(_spans(probe, history))
    recent = next((span for span in spans if span.enough), spans[0])

    def noise(span: _Span, side: int) -> float:
        return movement.reach(span.signal, span.windows, alpha, side)

    can_pass = recent.enough and not _lacks_reference(probe)
    status, deciding, strain = Status.OK if can_pass else Status.INSUFFICIENT_DATA, recent, 0.0
    for span in spans:
        size = abs(span.signal.deviation)
        testable = (span.enough or span.signal.share) and not probe.negligible
        if not testable or size < probe.least * _CALM or _recovered(span, recent):
            continue
        ordinary = noise(span, span.side)
        if span.side in probe.sides:
            strain = max(strain, size / max(ordinary, probe.least))
        if size >= probe.least / 2 and size > ordinary:
            found = Status.BREACH if size >= probe.least and span.side in probe.sides else Status.WARN
            if found.rank < status.rank and (span.side in probe.sides or probe.warns_both_ways):
                status, deciding = found, span

    side = deciding.side if deciding.side in probe.sides else probe.sides[0]
    allowed = max(noise(spans[0], side), probe.least)
    limit = probe.signal.expected + side * allowed
    finding = changed(
        probe.finding,
        status=min(status, probe.finding.status, key=lambda status: status.rank),
        limit=probe.shown(min(max(limit, 0), 1) if probe.signal.share else limit),
        reason=" ".join([probe.finding.reason, *_remarks(probe, status, deciding, learned)]),
    )
    age = _age(probe, history, deciding) if status is Status.BREACH else 0
    return Verdict(finding, strain or side * probe.signal.deviation / allowed, age)


def _lacks_reference(probe: Probe) -> bool:
    """Against a handful of events, next to no change could be shown."""
    return probe.signal.reference_n < probe.enough < math.inf


def _age(probe: Probe, history: Iterable[Signal | None], span: _Span) -> int:
    """A breach comes on a bad night, so its fault is traced back at a fraction of that size.

    The most extreme of several tries is well above nil even on a good night.
    """
    return duration([probe.signal, *history], span.signal.deviation * (1 / 3 if probe.tries == 1 else 2 / 3))


def _spans(probe: Probe, history: Iterable[Signal | None]) -> Iterator[_Span]:
    """Yield the probe's spans, and then the shortest longer one with enough events if they all lack them.

    Once a span has had enough, a longer one that is too calm to matter is left out, as most are.
    """
    signals, n, excess = [probe.signal], probe.signal.n, probe.signal.n * probe.signal.deviation
    yield _Span(1, probe.signal, n >= probe.enough)
    longest, had_enough, fresh = max(probe.spans), n >= probe.enough, False
    for windows, signal in enumerate(history if longest > 1 else (), start=2):
        if windows > longest and had_enough:
            return
        if signal is not None:
            signals.append(signal)
            n, excess, fresh = n + signal.n, excess + signal.n * (signal.value - signal.expected), True
        if fresh and (windows in probe.spans or (n >= probe.enough and not had_enough)):
            if not had_enough or abs(excess) >= n * probe.least * _CALM:
                yield _Span(windows, pooled(signals[::-1]), n >= probe.enough)
            had_enough, fresh = n >= probe.enough, False


def _recovered(span: _Span, recent: _Span) -> bool:
    """Whether the latest events are clearly back to normal, so that one bad window does not breach for a week."""
    if span.windows <= recent.windows:
        return False
    fall = span.side * (span.signal.deviation - recent.signal.deviation)
    error = math.sqrt(recent.signal.unit_variance / recent.signal.n)
    return fall > max(abs(span.signal.deviation) / 2, 3 * error)


def _remarks(probe: Probe, status: Status, span: _Span, learned: Movement | None) -> Iterator[str]:
    if status is Status.INSUFFICIENT_DATA:
        waits = probe.early and math.isinf(probe.enough)
        where = " in the reference" if _lacks_reference(probe) else ""
        yield "More may come, so this cannot pass yet." if waits else f"There are too few events{where} to judge this."
        return
    if span.windows > 1 and not probe.finding.reason.startswith("Over the last"):
        yield f"Over the last {span.windows} windows together, {_pooled(probe, span)}."
    if status is not Status.OK and learned and _expects_otherwise(probe, learned):
        yield f"The usual figure for a window like this is {_written(probe, probe.signal.expected)}."
    if status is Status.WARN:
        yield "That is more than ordinary movement, but no cause to act."
    elif status is Status.BREACH and learned is None and probe.moves_like != probe.finding.metric:
        yield "Ordinary movement is not known, so this rests on the size of the change."
    elif status is Status.BREACH and learned and probe.anchored and not probe.moves_like and not _is_relative(probe):
        old = span.side * learned.offset >= max(probe.least, abs(span.signal.deviation)) / 2
        yield "The reference period shows the same, so it is not new." if old else "This is new since the reference."


def _expects_otherwise(probe: Probe, learned: Movement) -> bool:
    """Whether single windows differ from the whole reference, which is what the finding's own sentence quotes."""
    offset = max(map(abs, (learned.offset, *learned.offsets.values())))
    return not (probe.anchored or probe.signal.share or probe.pooled) and offset >= probe.least / 2


def _is_relative(probe: Probe) -> bool:
    """Whether it asks what the reference lacks, so that to call the answer new would say nothing."""
    return probe.finding.check in ("quality", "drift")


def _pooled(probe: Probe, span: _Span) -> str:
    value, entry = probe.signal.expected + span.signal.deviation, metric(probe.finding.check, probe.finding.metric)
    if probe.pooled:
        return probe.pooled(value)
    if entry.unit == "share":
        return f"it is {_written(probe, value)}"
    title = entry.title if entry.title[1:2].isupper() else entry.title.lower()
    return f"the figure for {title} is {_written(probe, value)}"


def _written(probe: Probe, value: float) -> str:
    unit = metric(probe.finding.check, probe.finding.metric).unit
    return (percent if unit == "share" else number)(probe.shown(value))
