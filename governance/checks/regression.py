"""Are a regressor's predictions right on average, as close as they were, and as uncertain as it says?"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from governance.checks.check import Evidence, Measure, Measured, Metric, Probe, estimated
from governance.findings import Finding, Status
from governance.runs import Stage
from governance.stats import regression
from governance.stats.base import Estimate
from governance.stats.movement import Signal
from governance.stats.regression import FIFTHS, Errors, Spread
from governance.words import FEWEST_TO_NAME, interval, number, percent

_LEAST_GROWTH = 1.15  # of the MAE or the RMSE
_LEAST_SD_RATIO = 1.2
_LEAST_SPREAD_CHANGE = math.log(1.5)

Part = Callable[[Errors, Errors | None, Evidence], Measured]


def _calibration(now: Errors, then: Errors | None, evidence: Evidence) -> Measured:
    bias = now.signed.estimate()
    reason = f"The model predicted {number(now.predictions.mean)} on average and the outcome was "
    times = f" ({number(now.outcomes.mean / now.predictions.mean)} times that)" if now.bands.centres[0] > 0 else ""
    reason += f"{number(now.outcomes.mean)}{times}: {_miss(bias)}."
    variance = _variance(now.signed, then.signed if then else None, now.signed.skewness)
    signal = Signal(bias.value, 0.0, now.n, variance)
    yield Probe(estimated("calibration", "bias", bias, reason), signal, _least_bias(now, then), anchored=True)
    yield _slope(now)
    if evidence.segment is None:
        yield from _bands(now, then)


def _miss(bias: Estimate) -> str:
    if not bias.value:
        return "there is no bias"
    low, high = sorted(end * math.copysign(1, bias.value) for end in (bias.lower, bias.upper))
    size = Estimate(abs(bias.value), low, high, bias.n)
    return f"predictions ran {number(size.value)} too {'low' if bias.value > 0 else 'high'} ({interval(size)})"


def _least_bias(now: Errors, then: Errors | None) -> float:
    """Where an amount is mostly noise, as insurance claims are, a small part of its SD is a large part of its mean."""
    usual = then or now
    least = usual.signed.sd / 4
    if usual.bands.centres[0] > 0:
        least = min(least, usual.predictions.mean / 5)
    return max(least, usual.outcomes.sd / 50, _rounding(usual))


def _rounding(errors: Errors) -> float:
    return max(1e-9 * abs(errors.outcomes.mean), 1e-30)


def _variance(now: Spread, then: Spread | None, skewness: float) -> float:
    """One event's variance, for judging a mean of skewed values.

    A sample that happens to lack the long tail has both a wrong mean and too small a variance. So take the
    reference's if that is larger, and widen it by the order of the skewness's effect on Student's t.
    """
    known = [spread.variance for spread in (now, then) if spread and spread.n > 1]
    return max(known, default=0.0) * (1 + 3 * min(abs(skewness) / math.sqrt(now.n), 1)) ** 2


def _slope(now: Errors) -> Finding | Probe:
    slope = regression.slope(now)
    if math.isnan(slope.value):
        return estimated("calibration", "mean_slope", slope, "No line can be fitted: the predictions do not differ.")
    lean = "rise too steeply" if slope.value < 1 else "do not rise steeply enough"
    reason = f"The outcome rises by {number(slope.value)} for each unit of prediction ({interval(slope)})"
    reason += ", where 1 is right." if slope.lower <= 1 <= slope.upper else f": the predictions {lean}."
    # The slope rests on the few events at the ends, so its tail is longer than the mean's.
    widening = (1 + (8 * abs(now.signed.skewness) + 2) / math.sqrt(now.n)) ** 2
    signal = Signal(slope.value, 1.0, now.n, now.n * slope.error**2 * widening)
    return Probe(estimated("calibration", "mean_slope", slope, reason), signal, least=0.1, enough=50, anchored=True)


def _bands(now: Errors, then: Errors | None) -> Measured:
    """Look for a bend, which the bias and the slope both miss."""
    bands, before = now.bands.into(FIFTHS), then.bands.into(FIFTHS) if then else None
    for place in range(FIFTHS) if bands.counts.size == FIFTHS else ():
        errors, usual = bands.error(place), before.error(place) if before and before.counts.size == FIFTHS else None
        bias = errors.estimate()
        reason = f"In the fifth of events predicted at about {number(bands.centres[place])}, {_miss(bias)}."
        signal = Signal(bias.value, 0.0, errors.n, _variance(errors, usual, 2 * now.signed.skewness))
        least = max(2 * _least_bias(now, then), (usual or errors).sd / 2)
        yield Probe(estimated("calibration", "band_bias", bias, reason), signal, least, part=str(place), anchored=True)


def _performance(now: Errors, then: Errors | None, _: Evidence) -> Measured:
    yield _loss("mae", now.absolute, then.absolute if then else None, 1, _rounding(now))
    yield _loss("rmse", now.squared, then.squared if then else None, 2, _rounding(now))
    explained = regression.r_squared(now)
    reason = f"The predictions account for {percent(explained)} of the outcomes' variance."
    if not explained >= 0:
        reason = "The outcomes' own mean would have done better." if explained < 0 else "The outcomes do not vary."
    yield Finding("performance", "r_squared", explained, reason, n=now.n)


def _loss(metric: str, now: Spread, then: Spread | None, power: int, rounding: float) -> Finding | Probe:
    """Judge a mean of the errors' sizes raised to a power, and report its root."""

    def root(mean: float) -> float:
        return math.pow(max(mean, 0), 1 / power)

    loss = now.root() if power == 2 else now.estimate(least=0.0)
    reason = f"{metric.upper()} is {number(loss.value)} ({interval(loss)})"
    if then is None:
        return estimated("performance", metric, loss, f"{reason}.")
    finding = estimated("performance", metric, loss, f"{reason}, against {number(root(then.mean))} in the reference.")
    signal = Signal(now.mean, then.mean, now.n, _variance(now, then, 0.0), then.n)
    return Probe(finding, signal, max((_LEAST_GROWTH**power - 1) * then.mean, rounding**power), (1,), shown=root)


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
    if bands.counts.size < 2 or min(low.n, high.n) < 2 or min(low.mean, high.mean) <= _rounding(errors):
        return None
    n, skewness = low.n + high.n, errors.absolute.skewness
    variance = sum(_variance(end, None, skewness) / end.mean**2 / end.n for end in (low, high))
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
    signal = Signal(squares.mean, 1.0, squares.n, max(_variance(squares, None, squares.skewness), 2.0))
    least = abs(_LEAST_SD_RATIO ** (2 if squares.mean > 1 else -2) - 1)
    finding = estimated("variance", "standardised_sd", size, reason, column)
    return Probe(finding, signal, least, enough=50, anchored=True, shown=lambda mean: math.sqrt(max(mean, 0)))


def _measured(check: str, metric: str, part: Part, evidence: Evidence) -> Measured:
    now, before = evidence.summary.residuals, evidence.own_profile.summary.residuals if evidence.own_profile else None
    fewest = 2 if evidence.segment is None else FEWEST_TO_NAME
    if now is None or now.errors.n < fewest:
        reason = f"Fewer than {fewest} events have both a prediction and an outcome."
        yield Finding(check, metric, None, reason, Status.INSUFFICIENT_DATA, n=now.errors.n if now else 0)
    else:
        yield from part(now.errors, before.errors if before and before.errors.n >= 30 else None, evidence)


def _measure(check: str, part: Part, *metrics: Metric) -> Measure:
    function = partial(_measured, check, metrics[0].name, part)
    return Measure(check, Stage.OUTCOMES, function, metrics, lambda model: model.task == "regression", by_segment=True)


MEASURES = (
    _measure(
        "calibration",
        _calibration,
        Metric(
            "bias",
            "Bias",
            "The mean of outcome minus prediction. Above 0, predictions are too low.",
            "either",
            "A quarter of the errors' SD, or a fifth of a positive mean if that is less",
        ),
        Metric("mean_slope", "Slope", "Of the outcome on the prediction; 1 is right.", "either", "Outside 0.9 to 1.1"),
        Metric(
            "band_bias", "Worst band's bias", "Bias in a fifth of the predictions.", "either", "Half its errors' SD"
        ),
    ),
    _measure(
        "performance",
        _performance,
        Metric("mae", "MAE", "The mean absolute error.", "higher", "15% above the reference"),
        Metric("rmse", "RMSE", "The root of the mean squared error.", "higher", "15% above the reference"),
        Metric("r_squared", "R squared", "The share of the outcomes' variance that is predicted.", "lower"),
    ),
    _measure(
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
    ),
)
