"""Is the data whole? Missing, unreadable, unknown and repeated values."""

import math
from collections.abc import Sequence
from dataclasses import replace

from governance.checks.check import Evidence, Measure, Measured, Metric, Probe, isolated
from governance.checks.shares import Part, compared, described, least_change
from governance.findings import Finding, Status
from governance.runs import Signals, Stage
from governance.stats.movement import Signal
from governance.summaries.histogram import Histogram
from governance.summaries.inputs import Inputs
from governance.summaries.levels import Levels
from governance.summaries.reference import Key, Profile, Reference
from governance.words import counted, listed, number, percent, quoted

_FEW = 2  # events, so that an empty window counts only where the quietest had over 20
_FAR = 3  # standard deviations past the reference's range, where no spell of weather or of prices is an excuse
_BAD_LABELS = {
    "binary": "that is neither outcome, such as a tie coded 0.5",
    "multiclass": "that is none of the declared classes",
    "regression": "that is not a finite number",
}


def traffic(rows: int, reference: Reference | None) -> Measured:
    """Measure a window as a whole: traffic that moves from one model version to the next is no fault."""
    usual = reference.rows_per_window if reference else None
    arrived = f"{counted(rows, 'event')} arrived" if rows else "No events arrived"
    finding = Finding("quality", "rows", rows, f"{arrived}.", Status.INFO if rows else Status.INSUFFICIENT_DATA, n=rows)
    if reference is None or usual is None:
        yield finding
    else:
        if _has_stopped(rows, usual, reference):
            finding = replace(finding, status=Status.BREACH)
        # On the square-root scale a Poisson count has the same variance, a quarter, whatever its mean.
        yield Probe(
            replace(finding, reason=f"{arrived}, against about {number(usual, 2)} a window in the reference."),
            Signal(math.sqrt(rows / usual), 1.0, 1, 0.25 / usual),
            least=1 - math.sqrt(0.5),
            sides=(-1,),
            warns_both_ways=True,
            enough=1,
            shown=lambda root: max(root, 0) ** 2 * usual,
        )


def timeless(count: int, rows: int, history: Sequence[Signals]) -> Measured:
    """Rows without a time stay in the source, so it is their growth since the last window that is judged."""
    key = Key("quality", "unplaceable_rows", None, None, None, None, "")
    if not (count or (history and rows)):
        return
    before = count if not history else round(history[0][key].value) if key in history[0] else 0
    added = f" That is {count - before:,} more than at the last window." if count > before else ""
    reason = f"The source holds {counted(count, 'row')} with a missing or unreadable time, in no window.{added}"
    finding = Finding("quality", key.metric, count, reason, Status.WARN if count else Status.INFO)
    least = max(0.05 * rows, 10)
    yield Probe(finding, Signal(count, before, 1, 0.0), least, sides=(1,), enough=1, spans=(1,), moves_like=key.metric)


def _has_stopped(rows: int, usual: float, reference: Reference) -> bool:
    """However much traffic swings, a tenth of the reference's quietest window is not a swing."""
    moved = reference.movement(Key("quality", "rows", None, None, None, None, ""))
    return moved is not None and rows + _FEW < (1 + moved.lowest) ** 2 * usual / 10


def of_inputs(evidence: Evidence) -> Measured:
    inputs, columns = evidence.summary.inputs, evidence.model.columns
    if inputs is None:
        return
    if columns.id:
        yield _duplicates(evidence, inputs)
    for name in (*columns.outputs, *columns.features):
        yield from isolated(_column(name, inputs, evidence), "quality", "missing_share", name)


def of_labels(evidence: Evidence) -> Measured:
    labels, name = evidence.summary.labels, evidence.model.columns.label
    if labels is None:
        yield _lost(name)
        return
    before = evidence.profile.summary.labels if evidence.profile else None
    then = Part(before.invalid, before.rows) if before else None
    what = f"have a value of {name} {_BAD_LABELS[evidence.model.task]}"
    yield replace(_invalid(name, Part(labels.invalid, labels.rows), then, what, vital=True), early=True)


def _duplicates(evidence: Evidence, inputs: Inputs) -> Probe:
    repeats, profile = evidence.summary.duplicates, evidence.profile
    now = Part(repeats, inputs.rows + repeats)
    then = Part(profile.summary.duplicates, profile.rows + profile.summary.duplicates) if profile else None
    reason = f"{counted(repeats, 'row')} with an id seen twice were left out." if repeats else "No id is repeated."
    status = Status.WARN if repeats else Status.INFO
    finding = Finding("quality", "duplicate_ids", repeats, reason, status, evidence.model.columns.id, n=int(now.n))
    return Probe(finding, compared(now, then), least_change(then, 0.01), sides=(1,), shown=lambda share: share * now.n)


def _column(name: str, inputs: Inputs, evidence: Evidence) -> Measured:
    is_score = name in evidence.model.columns.outputs
    profile = evidence.profile
    now, before = inputs.column(name), profile.column(name) if profile else None
    if now is None:
        yield _lost(name)
        return
    yield _missing(name, now, before, vital=is_score)
    if isinstance(now, Histogram):
        then = Part(before.invalid, before.rows) if isinstance(before, Histogram) else None
        what = f"have an unreadable or impossible {name}"
        yield _invalid(name, Part(now.invalid, now.rows), then, what, vital=is_score)
        profile = evidence.own_profile if is_score else profile
        if now.n and profile and name in profile.shapes:
            yield _out_of_range(name, now, profile)
    elif now.n and isinstance(before, Levels) and before.n:
        yield _unseen(name, now, before)


def _lost(name: str | None) -> Finding:
    return Finding("quality", "missing_share", 1.0, f"The source no longer has the column {name}.", Status.BREACH, name)


def _missing(name: str, now: Histogram | Levels, before: Histogram | Levels | None, *, vital: bool) -> Finding | Probe:
    part, then = Part(now.missing, now.rows), Part(before.missing, before.rows) if before else None
    finding = described("quality", "missing_share", name, part, then, f"lack {name}")
    if now.missing == now.rows:
        finding = replace(finding, status=Status.WARN)
    if then is None and not vital:
        return finding
    return Probe(finding, compared(part, then), least_change(then, 0.02), sides=(1, -1) if then else (1,))


def _invalid(name: str | None, now: Part, then: Part | None, what: str, *, vital: bool) -> Probe:
    finding = described("quality", "invalid_share", name, now, then, what)
    if vital and now.hits:
        reason = f"{finding.reason} The model's statistics leave out {counted(int(now.hits), 'such event')}."
        finding = replace(finding, status=Status.WARN, reason=reason)
    return Probe(finding, compared(now, then), least_change(then, 0.01), sides=(1,))


def _out_of_range(name: str, now: Histogram, profile: Profile) -> Probe:
    shape = profile.shapes[name]
    settled = shape.settled(now)
    outside = Part(now.counts[0] + now.counts[-1], now.n)
    finding = described(
        "quality", "out_of_range_share", name, outside, None, f"have {name} outside the reference's range"
    )
    by_chance = Part(2, shape.histogram.n + 1)  # a new draw is the least or the greatest that often
    signal = compared(Part(settled[0] + settled[-1], now.n), by_chance)
    near = shape.overshoot(now) < _FAR * shape.scale
    return Probe(finding, signal, least=0.02, sides=(1,), anchored=True, clumps=int(near))


def _unseen(name: str, now: Levels, before: Levels) -> Probe:
    part = Part(now.unseen, now.n)
    finding = described("quality", "unseen_share", name, part, None, f"have a level of {name} that the reference lacks")
    if new := sorted((now.compact().new or {}).items(), key=lambda item: -item[1]):
        names = listed([f"{quoted(level)} ({percent(count / now.n)})" for level, count in new], most=3)
        finding = replace(finding, reason=f"{finding.reason[:-1]}: {names}.")
    by_chance = Part(int((before.counts == 1).sum()), before.n)  # Good and Turing's estimate
    return Probe(finding, compared(part, by_chance), least_change(by_chance, 0.01), sides=(1,), anchored=True)


_INVALID = Metric(
    "invalid_share",
    "Invalid",
    "Share of events with text in place of a number, an infinity, or an impossible score or label.",
    "higher",
    "1 point",
    "share",
)
_METRICS = (
    Metric("rows", "Events", "Events in the window, each id counted once.", "lower", "About half gone", "count"),
    Metric(
        "duplicate_ids",
        "Repeated ids",
        "Rows left out because another has their id.",
        "higher",
        "1% of rows",
        "count",
    ),
    Metric(
        "unplaceable_rows",
        "Rows without a time",
        "Rows of the source that are in no window.",
        "higher",
        "Growth by 5% of a window's events",
        unit="count",
    ),
    Metric("missing_share", "Missing", "Share of events with an empty cell.", "either", "2 to 10 points", "share"),
    _INVALID,
    Metric(
        "unseen_share",
        "New levels",
        "Share of events with a level that the reference lacks.",
        "higher",
        "1 point more than the reference's rare levels predict",
        "share",
    ),
    Metric(
        "out_of_range_share",
        "Out of range",
        "Share of values below the reference's least or above its greatest.",
        "higher",
        "2 points",
        "share",
    ),
)
MEASURES = (
    Measure("quality", Stage.INPUTS, of_inputs, _METRICS),
    Measure("quality", Stage.OUTCOMES, of_labels, (_INVALID,)),
)
