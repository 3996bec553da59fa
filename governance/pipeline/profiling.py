"""Profiling a reference: its grids, its totals, and how its windows moved."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

from governance.checks.catalogue import MEASURES
from governance.checks.evaluate import Setting, learn, stages
from governance.checks.ripeness import Ripeness
from governance.config import Model
from governance.errors import InputError
from governance.pipeline.analysis import Analysis
from governance.pipeline.feed import Feed
from governance.runs import Stage, Summaries
from governance.summaries.algebra import add, compact, pack, unpack
from governance.summaries.reference import Profile, Reference
from governance.summaries.scan import Cohort
from governance.summaries.stages import of_inputs, of_outcomes
from governance.summaries.summary import Summary
from governance.summaries.survey import Survey, survey
from governance.windows import Calendar, Window

_MOST_WINDOWS = 1_500  # to learn movement from; older ones still count in the totals
_UNLIKE = 0.15  # the gap in labelled shares beyond which two sets of outcomes are of different populations


def profile(
    feed: Feed,
    period: Window | None = None,
    calendar: Calendar | None = None,
    analysis: Analysis | None = None,
    see: Callable[[Window, Cohort], None] | None = None,
) -> Reference:
    """Profile a source, or a period of it, for the plain stages or else for an analysis.

    With a calendar and event times, learn its ordinary movement too. Whoever asks to `see` each window
    takes it on themselves to decide whether the outcomes are final.
    """
    model, found = feed.model, survey(feed.batches(period), feed.model)
    if not found.grids:
        when = f" from {period.start:%Y-%m-%d %H:%M} to {period.end:%Y-%m-%d %H:%M} UTC" if period else ""
        raise InputError(f"The reference is empty: {feed.source.name} has no events{when}. Choose one that has some.")
    totals: Summaries = {}
    kept: list[tuple[Window, Stage, bytes]] = []  # packed, since a long reference has many
    sizes = []
    for window, cohort in _cohorts(feed, found, period, calendar):
        for stage, summaries in _summaries(cohort, model, found, analysis).items():
            totals = add(totals, summaries)
            if window is not None:
                kept.append((window, stage, pack(summaries)))
        if window is not None:
            if see is not None:
                see(window, cohort)
            sizes.append(sum(events.num_rows for events in cohort.events.values()))
    profiles = tuple(Profile(v, grids, compact(totals.get(v, Summary()))) for v, grids in found.grids.items())
    reference = Reference(
        feed.source.name, period, profiles, len(sizes), sum(sizes) / len(sizes) if any(sizes) else None
    )
    if calendar is None:
        return reference

    def windows() -> Iterator[tuple[Stage, Summaries, Setting]]:
        for window, stage, packed in kept:
            summaries = unpack(packed, Summaries)
            ripeness = Ripeness() if see else Ripeness.of(summaries)
            yield stage, summaries, Setting(model, reference, seasons=calendar.seasons(window), ripeness=ripeness)

    return replace(reference, movements=learn(windows()))


def unripe(reference: Reference) -> Reference:
    """Return a reference without what it made of its outcomes, for use until they are final."""
    judged = {(m.check, metric.name) for m in MEASURES if m.stage is Stage.OUTCOMES for metric in m.metrics}
    kept = {k: moved for k, moved in reference.movements.items() if k.check == "quality" or k[:2] not in judged}
    return replace(_without_outcomes(reference), movements=kept)


def comparable(reference: Reference, summaries: Summaries) -> Reference:
    """Outcomes known for approved cases alone cannot be held against those of all cases, as in training data."""
    then, now = _labelled(profile.summary for profile in reference.profiles), _labelled(summaries.values())
    if then is None or now is None or abs(then - now) <= _UNLIKE:
        return reference
    return _without_outcomes(reference)


def _labelled(summaries: Iterable[Summary]) -> float | None:
    counts = [summary.labels for summary in summaries if summary.labels and summary.labels.rows]
    return 1 - sum(each.unknown for each in counts) / sum(each.rows for each in counts) if counts else None


def _without_outcomes(reference: Reference) -> Reference:
    def bare(summary: Summary) -> Summary:
        segments = {name: bare(part) for name, part in summary.segments.items()}
        return replace(summary, outcomes=None, residuals=None, classes=None, coverage=None, segments=segments)

    return replace(reference, profiles=tuple(replace(each, summary=bare(each.summary)) for each in reference.profiles))


def _summaries(cohort: Cohort, model: Model, found: Survey, analysis: Analysis | None) -> dict[Stage, Summaries]:
    if analysis is not None:
        return {analysis.stage: compact(analysis.summarize(cohort))}
    both = {Stage.INPUTS: of_inputs(cohort, model, found.grids.__getitem__), Stage.OUTCOMES: of_outcomes(cohort, model)}
    return {stage: compact(both[stage]) for stage in stages(model)}


def _cohorts(
    feed: Feed, found: Survey, period: Window | None, calendar: Calendar | None
) -> Iterator[tuple[Window | None, Cohort]]:
    """Yield the reference in pieces: each whole window by its name, and what is left over with None."""
    grids = found.grids.__getitem__
    if calendar is None or found.first is None or found.last is None or (period is None and feed.unplaceable()):
        yield None, feed.whole(grids, period)
        return
    # A window before the first event or after the last is not a quiet one: the model was not running.
    span = Window(calendar.holding(found.first).start, calendar.holding(found.last).end)
    if period is not None:
        span = Window(max(span.start, period.start), min(span.end, period.end))
    whole = set(list(calendar.within(span.start, span.end))[-_MOST_WINDOWS:])
    edges = sorted({span.start, span.end, *(edge for window in whole for edge in (window.start, window.end))})
    for piece, cohort in feed.cohorts([Window(*pair) for pair in pairwise(edges)], grids):
        yield piece if piece in whole else None, cohort
