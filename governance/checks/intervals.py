"""Is a model as sure as it was? The widths of its intervals, and the traffic outside its operating region."""

import math
from dataclasses import replace

from governance.checks import coverage
from governance.checks.check import Evidence, Measure, Measured, Metric, Probe, estimated
from governance.checks.shares import Part, compared, described, least_change
from governance.config import Model
from governance.findings import Finding, Status
from governance.runs import Stage
from governance.stats.base import Estimate, Z, dot
from governance.stats.movement import Signal
from governance.stats.tally import Tally
from governance.summaries.intervals import Widths
from governance.summaries.logged import Terms, fits_intervals, logs_intervals, needs_fit, terms
from governance.words import listed, number

_LEAST_RATIO = 1.25
_UNFITTED = "Nothing is fitted for this version yet. That takes a reference of its own, with final outcomes."


def of_widths(evidence: Evidence) -> Measured:
    now, about = evidence.summary.widths, terms(evidence.model)
    then = evidence.own_profile.summary.widths if evidence.own_profile else None
    then = then if then and then.n else None
    if now is None and about.method:
        yield Finding("intervals", "width_median", None, _UNFITTED, Status.INSUFFICIENT_DATA)
    elif now is None:
        reason = f"The source no longer has all of {listed(evidence.model.columns.spreads)}."
        yield Finding("intervals", "missing_share", 1.0, reason, Status.BREACH)
    else:
        yield _median(now, then, about)
        if now.n:
            yield from _shares(now, then, about)
        yield from _faults(now, then, evidence.model)


def of_region(evidence: Evidence) -> Measured:
    now = evidence.summary.region
    then = evidence.own_profile.summary.region if evidence.own_profile else None
    if now is None:
        yield Finding("intervals", "outside_share", None, _UNFITTED, Status.INSUFFICIENT_DATA)
        return
    if now.fit.doubt:
        yield Finding("intervals", "fitted_rows", now.fit.rows, now.fit.doubt, Status.WARN)
    if now.n:
        before = Part(then.outside, then.n) if then and then.n else None
        yield _share("outside_share", Part(now.outside, now.n), before, "lie outside the operating region")
        before = Part(then.unsupported, then.n) if then and then.n else None
        unlike = "have inputs unlike any that were fitted"
        yield described("intervals", "unsupported_share", None, Part(now.unsupported, now.n), before, unlike)


def _median(now: Widths, then: Widths | None, about: Terms) -> Finding | Probe:
    n = now.tally.n
    if not n:
        return Finding("intervals", "width_median", None, "No interval has a width.", Status.INSUFFICIENT_DATA, n=0)
    reach = Z * math.sqrt(n) / 2
    lower, upper = now.ranked(math.floor((n - 1) / 2 - reach), math.ceil((n - 1) / 2 + reach))
    against = f", against {number(then.median)} in the reference" if then and then.tally.n else ""
    reason = f"The median width is {number(now.median)}{against}. {about.label}"
    finding = estimated("intervals", "width_median", Estimate(now.median, lower, upper, n), reason)
    if then is None or not then.tally.n:
        return finding
    usual = then.median or float(then.tally.scores[-1]) or float(now.tally.scores[-1]) or 1.0
    (mean, variance), (was, varied) = _squashed(now.tally, usual), _squashed(then.tally, usual)
    slope = max(was * (1 - was) - varied, 0.02)  # how far the mean moves when every width's logarithm gains 1
    signal = Signal((mean - was) / slope, 0.0, n, max(variance, varied) / slope**2, then.tally.n)
    return Probe(finding, signal, math.log(_LEAST_RATIO), early=True, shown=lambda x: usual * math.exp(min(x, 50)))


def _squashed(widths: Tally, usual: float) -> tuple[float, float]:
    """The mean and variance of width / (width + usual), which acts like a logarithm but bears zeros and outliers."""
    values = widths.scores / (widths.scores + usual)
    mean = dot(widths.counts, values) / widths.n
    return mean, dot(widths.counts, (values - mean) ** 2) / widths.n


def _shares(now: Widths, then: Widths | None, about: Terms) -> Measured:
    if (limit := about.max_width) is None:
        yield Finding("intervals", "wide_share", None, "No uncertainty.max_width is set.", Status.NOT_APPLICABLE)
    else:
        part, before = Part(now.wider_than(limit), now.n), Part(then.wider_than(limit), then.n) if then else None
        yield _share("wide_share", part, before, f"have an interval wider than {number(limit)}")
    if about.threshold is not None and now.tally.n:
        before = Part(then.tally.n_positive, then.tally.n) if then and then.tally.n else None
        part = Part(now.tally.n_positive, now.tally.n)
        yield _share("straddle_share", part, before, "have an interval that straddles the threshold")


def _share(metric: str, now: Part, then: Part | None, what: str) -> Finding | Probe:
    finding = described("intervals", metric, None, now, then, what)
    return finding if then is None else Probe(finding, compared(now, then), least_change(then, 0.03), (1,), early=True)


def _faults(now: Widths, then: Widths | None, model: Model) -> Measured:
    """Crossed and missing intervals should be nil. A model that logs one bound means its intervals to be unbounded."""
    if now.n + now.missing:
        before = Part(then.missing, then.n + then.missing) if then else None
        yield _fault("missing_share", Part(now.missing, now.n + now.missing), before, "lack a readable interval")
    if now.n:
        crossed = Part(now.crossed, now.n)
        yield _fault("crossed_share", crossed, None, "have a lower bound above their upper bound")
        if (model.columns.lower is None) == (model.columns.upper is None):
            before = Part(then.unbounded, then.n) if then else None
            yield _fault("unbounded_share", Part(now.unbounded, now.n), before, "have an unbounded interval")


def _fault(metric: str, now: Part, then: Part | None, what: str) -> Probe:
    finding = described("intervals", metric, None, now, then, what)
    if now.hits and not (then and then.hits):
        finding = replace(finding, status=Status.WARN)
    return Probe(finding, compared(now, then), least_change(then, 0.01), (1,), anchored=then is None, early=True)


def _rising(name: str, title: str, meaning: str, tolerance: str = "3 to 10 points") -> Metric:
    return Metric(name, title, meaning, "higher", tolerance, "share")


_OF_WIDTHS = (
    Metric(
        "width_median",
        "Median interval width",
        "The middle width. It is judged by how all the widths have moved, in either direction.",
        "either",
        "Widths 25% greater or 20% smaller",
    ),
    _rising("wide_share", "Wide intervals", "Share of intervals wider than the limit, or unbounded."),
    _rising("straddle_share", "Undecided", "Share of intervals that reach both sides of the threshold."),
    _rising("missing_share", "Missing intervals", "Share of events with no interval that can be read.", "1 point"),
    _rising("crossed_share", "Crossed intervals", "Share whose lower bound is above their upper bound.", "1 point"),
    _rising("unbounded_share", "Unbounded intervals", "Share of intervals with an infinite bound.", "1 point"),
)
_OF_REGION = (
    _rising("outside_share", "Outside the region", "Share of events with a wide interval or with unfamiliar inputs."),
    _rising("unsupported_share", "Unfamiliar inputs", "Share of events far from every row that was fitted.", ""),
    Metric("fitted_rows", "Doubtful fit", "The rows behind a fit whose diagnostic failed.", "lower", unit="count"),
)
MEASURES = (
    Measure("intervals", Stage.INPUTS, of_widths, _OF_WIDTHS, logs_intervals),
    Measure("intervals", Stage.OUTCOMES, coverage.measure, coverage.METRICS, logs_intervals, by_segment=True),
    Measure("intervals", Stage.UNCERTAINTY, of_widths, _OF_WIDTHS, fits_intervals),
    Measure("intervals", Stage.UNCERTAINTY, coverage.measure, coverage.METRICS, fits_intervals, by_segment=True),
    Measure("intervals", Stage.UNCERTAINTY, of_region, _OF_REGION, needs_fit),
)
