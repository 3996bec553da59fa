"""Does the spread of a regressor's errors follow its predictions as it did, and is its stated SD honest?"""

import math
from dataclasses import replace

from governance.checks.check import Evidence, Measured, Metric, Probe, estimated
from governance.checks.residuals import regression_measure, rounding_of, safe_variance
from governance.findings import Finding, Status
from governance.stats import regression
from governance.stats.base import Estimate
from governance.stats.movement import Signal
from governance.stats.regression import FIFTHS, Errors, Spread
from governance.words import interval, number

_LEAST_SD_RATIO = 1.2
_LEAST_SPREAD_CHANGE = math.log(1.5)


def _spread(now: Errors, then: Errors | None, evidence: Evidence) -> Measured:
    against = f", against {number(then.signed.sd)} in the reference" if then else ""
    reason = f"The errors have an SD of {number(now.signed.sd)}{against}."
    yield estimated("variance", "residual_sd", regression.error_sd(now), reason)
    if evidence.segment is None and (growth := _growth(now)):
        yield _spread_ratio(growth, _growth(then) if then else None)
    if (column := evidence.model.columns.std) and evidence.summary.residuals:
        yield _stated(evidence.summary.residuals.standardised, now.n, column)


def _growth(errors: Errors) -> Signal | None:
    """The log of the ratio between the errors' spreads at the highest and the lowest predictions, bias aside."""
    bands = errors.bands.into(FIFTHS)
    low, high = bands.width(0), bands.width(-1)
    if bands.counts.size < 2 or min(low.n, high.n) < 2 or min(low.mean, high.mean) <= rounding_of(errors):
        return None
    n, skewness = low.n + high.n, errors.absolute.skewness
    variance = sum(safe_variance(end, None, skewness) / end.mean**2 / end.n for end in (low, high))
    return Signal(math.log(high.mean / low.mean), 0.0, n, variance * n)


def _spread_ratio(now: Signal, then: Signal | None) -> Finding | Probe:
    log = Estimate.normal(now.value, math.sqrt(now.unit_variance / now.n), int(now.n))
    ratio = Estimate(_exp(log.value), _exp(log.lower), _exp(log.upper), log.n)
    reason = f"Errors are spread {number(ratio.value)} times as widely in the highest fifth of predictions as in the "
    reason += "lowest"
    if then is None:
        return estimated("variance", "spread_ratio", ratio, f"{reason}.")
    reason += f", against {number(math.exp(then.value))} in the reference."
    signal = replace(now, expected=then.value, variance=max(now.unit_variance, then.unit_variance), reference_n=then.n)
    return Probe(
        estimated("variance", "spread_ratio", ratio, reason), signal, _LEAST_SPREAD_CHANGE, enough=60, shown=_exp
    )


def _exp(log: float) -> float:
    return math.exp(min(log, 700))


def _stated(squares: Spread, labelled: int, column: str) -> Finding | Probe:
    if squares.n < 2:
        reason = f"Too few events have both an outcome and a {column} above zero."
        return Finding("variance", "standardised_sd", None, reason, Status.INSUFFICIENT_DATA, column, n=squares.n)
    size = squares.root()
    reason = f"Errors are {number(size.value)} times the stated SD ({interval(size)})"
    lean = "is surer than it should be" if size.value > 1 else "overstates its uncertainty"
    reason += ", where 1 is right." if size.lower <= 1 <= size.upper else f": the model {lean}."
    if squares.n < labelled:
        reason += f" That leaves out {labelled - squares.n:,} without an SD above zero."
    # Honest normal errors give squares of variance 2, and a sample that lacks its tail would show less.
    signal = Signal(squares.mean, 1.0, squares.n, max(safe_variance(squares, None, squares.skewness), 2.0))
    least = abs(_LEAST_SD_RATIO ** (2 if squares.mean > 1 else -2) - 1)
    finding = estimated("variance", "standardised_sd", size, reason, column)
    return Probe(finding, signal, least, enough=50, anchored=True, shown=lambda mean: math.sqrt(max(mean, 0)))


MEASURE = regression_measure(
    "variance",
    _spread,
    Metric("residual_sd", "SD of errors", "The spread of the errors about their own mean.", "higher"),
    Metric(
        "spread_ratio",
        "Spread by prediction",
        "The errors' mean distance from their own mean in the highest fifth of predictions, over that in the "
        "lowest. Only a change is a fault.",
        "either",
        "1.5 times the reference's, or two thirds",
    ),
    Metric(
        "standardised_sd",
        "Errors / stated SD",
        "The root mean square of each error over its stated SD; 1 is right.",
        "either",
        "Outside 0.83 to 1.2",
    ),
)
