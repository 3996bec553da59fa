"""Do the features and the score look as they did in the reference?"""

import math
from collections.abc import Sequence

import numpy as np

from governance.checks import distances
from governance.checks.check import Evidence, Measure, Measured, Metric, Probe, estimated, isolated
from governance.checks.shares import Part, compared, described, least_change
from governance.findings import Status
from governance.runs import Stage
from governance.stats.base import Counts, Estimate, changed
from governance.stats.movement import Signal
from governance.summaries.histogram import Histogram
from governance.summaries.inputs import Inputs
from governance.summaries.levels import Levels, Vocabulary
from governance.summaries.shape import LANDMARKS, Shape
from governance.words import FEWEST_TO_NAME, counted, number, percent, quoted

_NEGLIGIBLE = 0.02  # of a standard deviation: the average move below which no change of shape matters
_MOST_POINT_MASSES = 5
_MOST_LEVELS = 20


def of_features(evidence: Evidence) -> Measured:
    yield from _columns(evidence.model.columns.features, evidence)


def of_scores(evidence: Evidence) -> Measured:
    model, inputs = evidence.model, evidence.summary.inputs
    yield from _columns(model.columns.outputs, evidence)
    if inputs and model.threshold is not None and model.columns.score:
        yield from _above_threshold(model.columns.score, inputs, evidence)


def _columns(names: Sequence[str], evidence: Evidence) -> Measured:
    if inputs := evidence.summary.inputs:
        for name in names:
            yield from isolated(_column(name, inputs, evidence), "drift", "psi", name)


def _column(name: str, inputs: Inputs, evidence: Evidence) -> Measured:
    profile = evidence.own_profile if name in evidence.model.columns.outputs else evidence.profile
    now, before = inputs.column(name), profile.column(name) if profile else None
    if profile is None or now is None or before is None or not (now.n and before.n):
        numeric = name not in evidence.model.columns.categorical
        yield from distances.unavailable(name, *_obstacle(name, inputs, evidence), numeric=numeric)
    elif isinstance(now, Histogram):
        shape = profile.shapes[name]
        moved = shape.wasserstein(now)
        for probe in _numeric(name, now, shape):
            yield changed(probe, negligible=True) if moved < _NEGLIGIBLE * shape.scale else probe
        yield from distances.of_numbers(name, now, shape, moved)
    elif isinstance(before, Levels):
        yield from _categorical(name, now, before, profile.grids.categorical[name])
        yield from distances.of_levels(name, now, before)


def _obstacle(name: str, inputs: Inputs, evidence: Evidence) -> tuple[Status, str]:
    now = inputs.column(name)
    if now is None:
        return Status.ERROR, f"The source no longer has the column {name}."
    if evidence.profile is None:
        return Status.NOT_APPLICABLE, "There is no reference to compare with."
    if name in evidence.model.columns.outputs and evidence.own_profile is None:
        return (
            Status.INSUFFICIENT_DATA,
            "This model version has no reference for its scores. Give it one under versions.",
        )
    return Status.INSUFFICIENT_DATA, f"{name} has no valid values in {'the reference' if now.n else 'this window'}."


def _numeric(name: str, now: Histogram, shape: Shape) -> list[Probe]:
    counts = shape.settled(now)
    low, median, high = (number(value) for value in shape.grid.quantiles(now, LANDMARKS))
    was_low, was_median, was_high = (number(value) for value in shape.landmarks)

    def moment(metric: str, values: np.ndarray, usual: tuple[float, float], least: float, reason: str) -> Probe:
        mean, variance = usual
        change, error = float(counts @ values) / now.n - mean, 1.96 * math.sqrt(variance / now.n)
        told = reason if now.n >= FEWEST_TO_NAME else f"This window has only {counted(now.n, 'value')} of {name}."
        finding = estimated("drift", metric, Estimate(change, change - error, change + error, now.n), told, name)
        return Probe(finding, Signal(change, 0.0, now.n, variance, shape.histogram.n), least)

    located = f"The median of {name} is {median}, against {was_median} in the reference."
    spread = f"The middle 80% of {name} runs from {low} to {high}, against {was_low} to {was_high} in the reference."
    # Ties hide a move, as in a column of flags, and outside the reference's range only the mean is known.
    outside = max(now.counts[0], now.counts[-1]) / now.n
    no_median, no_middle = median == was_median or outside >= 0.5, (low, high) == (was_low, was_high) or outside >= 0.1
    if no_median or no_middle:
        mean, was = (number(float(shape.grid.means(each) @ each.counts) / each.n) for each in (now, shape.histogram))
        averaged = f"The mean of {name} is {mean}, against {was} in the reference."
        located = averaged if no_median else located
        spread = averaged if no_middle else spread

    def shifted(change: float) -> str:
        return f"{name} ran {abs(change):.2f} standard deviations {'higher' if change > 0 else 'lower'} than usual"

    def widened(change: float) -> str:
        ratio = abs(change) / max(shape.spread[0], 0.1)
        return f"{name} lay about {ratio:.0%} {'further from' if change > 0 else 'nearer to'} its usual median"

    return [
        changed(moment("location", shape.normal_scores, shape.location, 0.15, located), pooled=shifted),
        changed(moment("spread", np.abs(shape.normal_scores), shape.spread, 0.12, spread), pooled=widened),
        *(_tail(name, counts, shape, *tail) for tail in zip(shape.tails, ("below", "above"), strict=True)),
        *(_point_mass(name, counts, shape, cell) for cell in shape.point_masses[:_MOST_POINT_MASSES].tolist()),
        _heap(name, now, counts, shape),
    ]


def _tail(name: str, counts: Counts, shape: Shape, cells: slice, side: str) -> Probe:
    now, then = Part(counts[cells].sum(), counts.sum()), Part(shape.histogram.counts[cells].sum(), shape.histogram.n)
    percentile = "1st" if side == "below" else "99th"
    finding = described("drift", "tail_share", name, now, then, f"have {name} {side} its usual {percentile} percentile")
    cut = Part(then.hits + 1, then.n + 1)  # the percentile is itself a draw, which a new one passes this often
    return Probe(finding, compared(now, cut), least=0.025, sides=(1,), part=side, clumps=1)


def _point_mass(name: str, counts: Counts, shape: Shape, cell: int) -> Probe:
    now, then = Part(counts[cell], counts.sum()), Part(shape.histogram.counts[cell], shape.histogram.n)
    value = float(shape.grid.knots[cell // 2])
    what = f"have {name} equal to {number(value, 6)}"
    return changed(_share_change("point_mass", name, now, then, what, str(cell), 0.05), clumps=2)


def _heap(name: str, now: Histogram, counts: Counts, shape: Shape) -> Probe:
    """Look for a value that has become common, as a stuck default does."""
    usual, candidates = shape.shares.copy(), counts.copy()
    usual[shape.point_masses] = candidates[shape.point_masses] = 0
    cell = 1 + int(np.argmax(candidates[1:-1]))
    part, size = Part(candidates[cell], now.n), shape.histogram.n
    named = part.hits >= FEWEST_TO_NAME
    value = round(float(shape.grid.means(now)[cell]), 3 - math.floor(math.log10(shape.scale)))
    what = f"have {name} at or near {number(value)}" if named else f"share any one rare {name}"
    finding = described("drift", "point_mass", name, part, None, what)
    # The widest gap between n draws holds about log(n) / n of their distribution, though they left it empty.
    fullest = min(max(float(usual.max()), (math.log(size) + 3) / size), 0.5)
    signal = Signal(part.share, fullest, now.n, share=True)
    probe = Probe(finding, signal, 0.05, sides=(1,), part="new", anchored=True, negligible=not named, clumps=2)
    enough = probe.enough if size >= probe.enough else math.inf  # against so small a reference it cannot pass
    return changed(probe, tries=math.ceil(1 / fullest), spans=(1,), enough=enough)


def _categorical(name: str, now: Levels, before: Levels, vocabulary: Vocabulary) -> Measured:
    places = list(vocabulary.names)[:_MOST_LEVELS]
    for place in places:
        current, then = Part(now.counts[place], now.n), Part(before.counts[place], before.n)
        what = f"have {name} equal to {quoted(vocabulary.names[place])}"
        probe = _share_change("level_share", name, current, then, what, str(place), 0.03)
        if now.unseen / now.n >= then.share - current.share >= 0.01:
            reason = f"{probe.finding.reason.removesuffix('.')}, as new levels crowd it out."
            probe = changed(probe, finding=changed(probe.finding, reason=reason))
        yield probe
    if len(places) < before.counts.size:
        current, then = (Part(levels.n - levels.counts[places].sum(), levels.n) for levels in (now, before))
        yield _share_change("level_share", name, current, then, f"have a rare or new level of {name}", "rare", 0.05)


def _share_change(metric: str, name: str, now: Part, then: Part, what: str, part: str, floor: float) -> Probe:
    """The finding's value is the change, which stays comparable when the worst part differs between windows."""
    found, was = described("drift", metric, name, now, then, what), then.share
    change = changed(found, value=now.share - was, lower=(found.lower or 0) - was, upper=(found.upper or 0) - was)
    probe = Probe(change, compared(now, then), least_change(then, floor, 0.07), part=part, shown=lambda x: x - was)
    return changed(probe, pooled=lambda share: f"it is {percent(share)}")


def _above_threshold(score: str, inputs: Inputs, evidence: Evidence) -> Measured:
    scores, profile = inputs.column(score), evidence.own_profile
    if scores is None or not scores.n:
        return
    before, was = (profile.column(score), profile.summary.inputs) if profile else (None, None)
    now = Part(inputs.above_threshold, scores.n)
    then = Part(was.above_threshold, before.n) if was and before and before.n else None
    finding = described("drift", "above_threshold_share", score, now, then, "score at or above the decision threshold")
    yield Probe(finding, compared(now, then), least_change(then, 0.001, 0.07)) if then else finding


_METRICS = (
    Metric(
        "location",
        "Shift",
        "How far values moved up or down, in standard deviations: the change in their mean normal score, "
        "ranked against the reference.",
        "either",
        "0.15",
    ),
    Metric(
        "spread",
        "Spread",
        "Whether values became more or less extreme: the change in their mean absolute normal score.",
        "either",
        "0.12, or about 15% of the standard deviation",
    ),
    Metric(
        "tail_share",
        "Tails",
        "Share of values below the reference's 1st percentile or above its 99th, whichever grew more.",
        "higher",
        "2.5 points",
        "share",
    ),
    Metric(
        "point_mass",
        "Repeated value",
        "The greatest change in the share of events at one value, such as zero or a stuck default.",
        "either",
        "5 to 7 points",
        "share",
    ),
    Metric("level_share", "Level mix", "The greatest change in one level's share.", "either", "3 to 7 points", "share"),
    Metric(
        "above_threshold_share",
        "Above the threshold",
        "Share of events that score at or above the decision threshold.",
        "either",
        "40% of a small share, and at most 7 points",
        "share",
    ),
    *distances.METRICS,
)
MEASURES = (
    Measure("drift", Stage.INPUTS, of_scores, _METRICS, by_segment=True),
    Measure("drift", Stage.INPUTS, of_features, _METRICS),
)
