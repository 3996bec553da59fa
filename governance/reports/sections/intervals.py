"""A model's uncertainty: how wide its intervals were, how they turned out, and what deciding by them would gain."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from governance.checks.coverage import by_width
from governance.config.uncertainty import UncertaintySpec
from governance.reports.charts import Axis, Boxes, Chart, Line, Mark, Points, Rule, Tone, bars
from governance.reports.contents import WindowReport
from governance.reports.section import Section, Table
from governance.reports.sections import region
from governance.runs import Stage
from governance.stats.base import Estimate, Floats
from governance.stats.decisions import Tried
from governance.stats.proportions import share
from governance.summaries.intervals import Hits, Rates, Widths
from governance.summaries.logged import Terms, terms
from governance.summaries.summary import Summary, Version
from governance.words import FEWEST_TO_NAME, counted, number, percent

_BINS = 24
_PIT_BINS = 10
_HEIGHT = 220
_SAMPLED = "A stand-in needs the features, so its figures are of a sample of the events where a window has many."


def section(report: WindowReport) -> Section | None:
    about, spec = terms(report.model), report.model.uncertainty or UncertaintySpec()
    parts: list[Chart | Table] = []
    doubts: set[str] = set()
    for version, summary in report.summaries.items():
        found = _parts(summary, _usual(report, version, about), about, spec)
        parts += [replace(part, title=report.titled(part.title, version)) for part in found]
        doubts |= {summary.region.fit.doubt} if summary.region else set()
    intro = [f"{about.label} {_SAMPLED}" if about.stand_in else about.label, *sorted(doubts - {""})]
    charts, tables = [p for p in parts if isinstance(p, Chart)], [p for p in parts if isinstance(p, Table)]
    return Section("Uncertainty", intro, charts, tables) if parts else None


def _usual(report: WindowReport, version: Version, about: Terms) -> Widths | None:
    reference = report.stage_references.get(Stage.UNCERTAINTY) if about.method else report.reference
    profile = reference.profile(version) if reference else None
    return profile.summary.widths if profile and profile.version == version else None


def _parts(summary: Summary, usual: Widths | None, about: Terms, spec: UncertaintySpec) -> Iterator[Chart | Table]:
    if summary.widths and summary.widths.tally.n >= FEWEST_TO_NAME:
        yield _widths(summary.widths, usual if usual and usual.tally.n else None, about)
    if coverage := summary.coverage:
        if coverage.hits and coverage.hits.by_width.n >= FEWEST_TO_NAME:
            yield _coverage(coverage.hits, about)
            if coverage.hits.ranks is not None:
                yield _pit(coverage.hits.ranks)
        if coverage.rates and coverage.rates.counts.max() >= FEWEST_TO_NAME:
            yield _rates(coverage.rates)
        if coverage.policies and coverage.policies["point"].events >= FEWEST_TO_NAME:
            yield _policies(coverage.policies, spec)
    if summary.region:
        yield from region.parts(summary.region, about)


def _widths(now: Widths, usual: Widths | None, about: Terms) -> Chart:
    sets = about.of == "class"
    top = max(each.ranked(0.99 * each.tally.n)[0] for each in (now, usual) if each) or 1.0
    edges = np.arange(top + 2) - 0.5 if sets else np.linspace(0, top * (1 + 0.5 / _BINS), _BINS + 1)

    def shares(widths: Widths) -> list[float]:
        counts, _ = np.histogram(widths.tally.scores.clip(max=top), edges, weights=widths.tally.counts)
        return [float(count) / widths.tally.n for count in counts]

    heights = shares(now)
    marks: list[Mark] = [_histogram("These events", edges, heights)]
    if usual:
        outline = Line("These events", edges.tolist(), [*heights, heights[-1]], steps=True)
        marks = [_histogram("Reference", edges, shares(usual), "reference"), outline]
    if about.max_width is not None and about.max_width <= 2 * top:
        marks.append(Rule("Limit", "x", about.max_width, "warn"))
    odd = ((now.crossed, "crossed"), (now.unbounded, "unbounded"), (now.missing, "missing"))
    left_out = ", ".join(f"{count:,} {what}" for count, what in odd if count)
    note = f"The median is {number(now.median)}. The last bar holds all that are wider."
    return Chart(
        "Sizes of the sets" if sets else "Widths of the intervals",
        "The share of events at each width, beside the reference's.",
        Axis("Classes in the set" if sets else "Width"),
        Axis("Share of events", percent=True),
        marks,
        note=f"{note} Left out: {left_out}." if left_out else note,
        height=_HEIGHT,
    )


def _coverage(hits: Hits, about: Terms) -> Chart:
    groups = [(width, covered) for width, covered in by_width(hits) if covered.n >= FEWEST_TO_NAME]
    marks: list[Mark] = [Rule("Stated level", "y", about.level)] if about.level else []
    marks.append(_estimates("Coverage, 95% interval", [covered for _, covered in groups]))
    sides = f" {percent(hits.below / hits.n)} fell below and {percent(hits.above / hits.n)} above."
    return Chart(
        "Coverage by width",
        "The share of outcomes inside their interval, from the narrowest intervals to the widest.",
        Axis("Mean width of the group", "category", categories=[number(width) for width, _ in groups]),
        Axis("Outcomes covered", percent=True),
        marks,
        note=f"Of {counted(hits.n, 'outcome')}, {percent(hits.covered / hits.n)} were covered."
        + sides * (about.of != "class"),
        height=_HEIGHT,
    )


def _pit(ranks: Floats) -> Chart:
    """Each rank is spread evenly over its part of the unit interval, so honest draws give even bars for any number."""
    edges = np.linspace(0, 1, _PIT_BINS + 1)
    below = np.interp(edges, np.linspace(0, 1, ranks.size + 1), np.append(0, np.cumsum(ranks)) / ranks.sum())
    return Chart(
        "Outcomes among their draws (PIT)",
        "A histogram of the share of each event's draws that lay below its outcome.",
        Axis("Draws below the outcome", percent=True, span=(0, 1)),
        Axis("Share of events", percent=True),
        [_histogram("These events", edges, np.diff(below).tolist()), Rule("Honest draws", "y", 1 / _PIT_BINS, "warn")],
        note="High ends mean that the draws are too close together, a hump too far apart, and a slope biased.",
        height=_HEIGHT,
    )


def _rates(rates: Rates) -> Chart:
    kept = rates.counts >= FEWEST_TO_NAME
    counts = rates.counts[kept]
    lower, upper = rates.lower[kept] / counts, rates.upper[kept] / counts
    found = [share(*each) for each in zip(rates.positives[kept], counts, strict=True)]
    boxes = bars("Mean interval", upper.tolist(), "reference", starts=lower.tolist())
    return Chart(
        "Event rates against the intervals",
        "The event rate of each group of like probabilities, over the group's mean interval.",
        Axis("Group, by the middle of its intervals", "category", categories=[percent(p) for p in (lower + upper) / 2]),
        Axis("Event rate", percent=True),
        [boxes, _estimates("Event rate, 95% interval", found)],
        note="A label of 0 or 1 is never inside an interval for a probability, but a group's rate should be.",
        height=_HEIGHT,
    )


def _policies(policies: dict[str, Tried], spec: UncertaintySpec) -> Table:
    rules = {
        "point": "Point: the score reaches the threshold",
        "mass": f"Mass: {percent(spec.mass_level)} or more lies above it",
        "interval": "Interval: all of it lies above it",
    }
    heads = ("Policy", "Escalated", "Precision", "Recall", f"Hits in the top {spec.top:,}")
    rows = [
        (rules[name], f"{t.volume:,}", _share(t.precision), _share(t.recall), f"{t.top_hits:,} of {t.top:,}")
        for name, t in policies.items()
    ]
    tried, order = policies["point"], "SDs above the baseline" if spec.rank == "z" else "mass above the baseline"
    note = (
        f"Tried on {counted(tried.events, 'labelled event')} with {counted(tried.positives, 'positive')}, inside the "
        f"operating region or not. The point policy uses the production score alone. The others use the intervals, "
        f"and queue by {order}. Brackets hold 95% intervals."
    )
    return Table("Policies for escalating", heads, rows, heads[1:], note)


def _share(found: Estimate) -> str:
    return f"{percent(found.value)} ({percent(found.lower)} to {percent(found.upper)})" if found.n else "None"


def _histogram(name: str, edges: Floats, heights: list[float], tone: Tone = "main") -> Boxes:
    return Boxes(name, edges[:-1].tolist(), edges[1:].tolist(), [0.0] * len(heights), heights, tone)


def _estimates(name: str, found: list[Estimate]) -> Points:
    values, lower, upper = ([getattr(each, end) for each in found] for end in ("value", "lower", "upper"))
    return Points(name, range(len(found)), values, "main", lower, upper)
