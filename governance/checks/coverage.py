"""Are a model's intervals honest? Outcomes should fall inside theirs, and event rates inside their groups'."""

import math
from dataclasses import replace

import numpy as np

from governance.checks.check import Evidence, Measured, Metric, Probe, estimated
from governance.checks.shares import Part, compared, described
from governance.findings import Finding, Status
from governance.stats.base import Estimate
from governance.stats.movement import Signal
from governance.stats.proportions import share
from governance.summaries.intervals import Hits, Rates
from governance.summaries.logged import Terms, terms
from governance.words import counted, percent

_LEAST_LOG_ODDS = math.log(1.2)
_LEAST_RATE = 0.002
_WIDTH_GROUPS = 5
_NONE = "No event has both an interval and an outcome."


def measure(evidence: Evidence) -> Measured:
    now, about = evidence.summary.coverage, terms(evidence.model)
    then = evidence.own_profile.summary.coverage if evidence.own_profile else None
    if about.of in ("probability", "mean") and evidence.segment is None:
        reason = f"Intervals for a {about.of} have no coverage that single outcomes could show."
        yield Finding("intervals", "coverage", None, reason, Status.NOT_APPLICABLE)
    if about.of == "probability" and evidence.segment is None:
        yield from _rates(now.rates if now else None, about)
    if about.of not in ("outcome", "class"):
        return
    if now is None or now.hits is None or not now.hits.n:
        yield Finding("intervals", "coverage", None, _NONE, Status.INSUFFICIENT_DATA, n=0)
        return
    before = then.hits if then and then.hits and then.hits.n else None
    level = about.level or (before.covered / before.n if before else 0.0)
    least, whole = min(max(0.3 * (1 - level), 0.005), 0.05), evidence.segment is None
    yield _coverage(now.hits, before, about, least, firm=whole and not (about.method or evidence.ripeness.pending))
    if whole and about.of == "outcome":
        yield from _misses(now.hits, before, about, least)


def by_width(hits: Hits) -> list[tuple[float, Estimate]]:
    """Return the mean width and the coverage of each fifth of the intervals. Equal widths stay together."""
    tally = hits.by_width
    if not tally.n:
        return []
    apart = np.diff(tally.scores, prepend=-np.inf) > 1e-9 * tally.scores  # by more than rounding
    fifths = ((np.cumsum(tally.counts) - tally.counts) * _WIDTH_GROUPS // tally.n)[apart]
    starts = np.flatnonzero(apart)[np.unique(fifths, return_index=True)[1]]
    sums = (np.add.reduceat(each, starts) for each in (tally.counts, tally.positives, tally.counts * tally.scores))
    return [(float(total / n), share(covered, n)) for n, covered, total in zip(*sums, strict=True)]


def _misses(now: Hits, then: Hits | None, about: Terms, least: float) -> Measured:
    for side in ("below", "above"):
        part, usual = Part(getattr(now, side), now.n), Part(getattr(then, side), then.n) if then else None
        finding = described("intervals", f"{side}_share", None, part, usual, f"had an outcome {side} their interval")
        yield finding if usual is None else Probe(finding, compared(part, usual), least, sides=(1,))
    if len(groups := by_width(now)) > 1:
        narrowest, widest = groups[0][1], groups[-1][1]
        reason = f"The narrowest intervals covered {percent(narrowest.value)}, and the widest {percent(widest.value)}."
        yield estimated("intervals", "coverage_narrowest", narrowest, reason)
    if about.level is None:
        reason = "The intervals' level is not stated. Set interval_level."
        yield Finding("intervals", "interval_score", None, reason, Status.NOT_APPLICABLE)
    else:
        left_out = f" It leaves out {counted(now.n - now.score.n, 'unbounded interval')}." * (now.score.n < now.n)
        yield estimated("intervals", "interval_score", now.score.estimate(0.0), f"Lower is better.{left_out}")
    if now.crps:
        yield estimated("intervals", "crps", now.crps.estimate(0.0), "Lower is better. It is in the outcome's units.")


def _coverage(now: Hits, then: Hits | None, about: Terms, least: float, *, firm: bool) -> Finding | Probe:
    """A logged level is the model's own claim. Fitted intervals answer to the reference's rows that were held out."""
    stated = f"the stated level is {percent(about.level)}" if about.level else "no interval_level is stated"
    against = f" and the reference had {percent(then.covered / then.n)}" if then else ""
    covered, level = Part(now.covered, now.n), about.level or 0.0
    reason = f"The intervals covered {percent(covered.share)} of {counted(now.n, 'outcome')}, where {stated}{against}."
    finding = estimated("intervals", "coverage", share(now.covered, now.n), reason)
    # A shortfall that the reference shows too is no passing movement, however much the windows vary.
    if then and all(share(hits.covered, hits.n).upper < level - least for hits in (now, then)):
        finding = replace(finding, status=Status.WARN, reason=f"{reason} The shortfall is not new.")
        if firm:
            return replace(finding, status=Status.BREACH, limit=level - least)
    if level and not (about.method and then):
        signal = Signal(covered.share, level, now.n, share=True)
        return Probe(finding, signal, least, (-1,), warns_both_ways=True, anchored=True)
    return finding if then is None else Probe(finding, compared(covered, Part(then.covered, then.n)), least, (-1,))


def _rates(rates: Rates | None, about: Terms) -> Measured:
    """If each interval holds its event's probability, a group's event rate lies between its mean bounds.

    Fitted intervals are only described: a miss may be the fit's, and the calibration check judges the model itself.
    """
    if rates is None or not rates.counts.any():
        yield Finding("intervals", "rate_gap", None, _NONE, Status.INSUFFICIENT_DATA, n=0)
        return
    probes = [probe for group in np.flatnonzero(rates.counts).tolist() for probe in _group(rates, group)]
    if about.method:
        sizable = [probe for probe in probes if probe.signal.n >= probe.enough] or probes
        yield max(sizable, key=lambda probe: (probe.finding.value or 0) * math.sqrt(probe.signal.n)).finding
    else:
        yield from probes


def _group(rates: Rates, group: int) -> list[Probe]:
    n = int(rates.counts[group])
    rate, lower, upper = (float(sums[group]) / n for sums in (rates.positives, rates.lower, rates.upper))
    reason = (
        f"Of {counted(n, 'event')} whose intervals run from {percent(lower)} to {percent(upper)} on average, "
        f"{percent(rate)} were positive."
    )
    finding = Finding("intervals", "rate_gap", max(rate - upper, lower - rate, 0.0), reason, n=n)

    def beyond(bound: float, side: int) -> Probe:
        least = max(_LEAST_LOG_ODDS * bound * (1 - bound), _LEAST_RATE)
        return Probe(
            finding,
            Signal(rate, bound, n, share=True),
            least,
            sides=(side,),
            part=f"{group}{side:+}",
            anchored=True,
            shown=lambda value: max(side * (value - bound), 0.0),
        )

    return [beyond(upper, 1), beyond(lower, -1)]


_MISSES = "3 points at a level of 90%"
METRICS = (
    Metric(
        "coverage",
        "Coverage",
        "Share of outcomes inside their closed interval. A crossed interval covers nothing.",
        "lower",
        f"30% more misses than stated: {_MISSES}",
        "share",
    ),
    Metric("below_share", "Misses below", "Share of outcomes under their lower bound.", "higher", _MISSES, "share"),
    Metric("above_share", "Misses above", "Share of outcomes over their upper bound.", "higher", _MISSES, "share"),
    Metric("coverage_narrowest", "Coverage when surest", "Coverage of the narrowest fifth.", "lower", unit="share"),
    Metric("interval_score", "Interval score", "The mean width, plus a penalty for the size of each miss.", "higher"),
    Metric("crps", "CRPS", "How far the draws lie from the outcome, less half their distance apart.", "higher"),
    Metric(
        "rate_gap",
        "Event rate outside its intervals",
        "How far the event rate of a group of like probabilities lies outside the group's mean interval.",
        "higher",
        "Odds 20% beyond the bound",
        "share",
    ),
)
