"""Are a regressor's predictions right on average, and as close as they were?"""

import math

from governance.checks import residual_spread
from governance.checks.check import Evidence, Measured, Metric, Probe, estimated
from governance.checks.residuals import regression_measure, rounding_of, safe_variance
from governance.findings import Finding
from governance.stats import regression
from governance.stats.base import Estimate
from governance.stats.movement import Signal
from governance.stats.regression import FIFTHS, Errors, Spread
from governance.words import interval, number, percent

_RECENT = 7  # windows
_LEAST_GROWTH = 1.15  # of the MAE or the RMSE


def _calibration(now: Errors, then: Errors | None, evidence: Evidence) -> Measured:
    bias = now.signed.estimate()
    reason = f"The model predicted {number(now.predictions.mean)} on average and the outcome was "
    times = f" ({number(now.outcomes.mean / now.predictions.mean)} times that)" if now.bands.centres[0] > 0 else ""
    reason += f"{number(now.outcomes.mean)}{times}: {_miss(bias)}."
    # A new version has no reference, so its own recent windows stand in to show how long the errors' tail is.
    recent = (summary.residuals.errors.signed for summary in evidence.earlier[:_RECENT] if summary.residuals)
    usual = then.signed if then else sum(recent, Spread())
    variance = safe_variance(now.signed, usual, now.signed.skewness)
    signal = Signal(bias.value, 0.0, now.n, variance)
    yield Probe(estimated("calibration", "bias", bias, reason), signal, _least_bias(now, then), anchored=True)
    yield _slope(now, usual)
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
    return max(least, usual.outcomes.sd / 50, rounding_of(usual))


def _slope(now: Errors, usual: Spread) -> Finding | Probe:
    slope = regression.slope(now)
    if math.isnan(slope.value):
        return estimated("calibration", "mean_slope", slope, "No line can be fitted: the predictions do not differ.")
    lean = "rise too steeply" if slope.value < 1 else "do not rise steeply enough"
    reason = f"The outcome rises by {number(slope.value)} for each unit of prediction ({interval(slope)})"
    reason += ", where 1 is right." if slope.lower <= 1 <= slope.upper else f": the predictions {lean}."
    # The slope rests on the few events at the ends, so its tail is longer than the mean's.
    widening = (1 + (8 * abs(now.signed.skewness) + 2) / math.sqrt(now.n)) ** 2
    if usual.variance > now.signed.variance > 0:
        widening *= usual.variance / now.signed.variance
    signal = Signal(slope.value, 1.0, now.n, now.n * slope.error**2 * widening)
    return Probe(estimated("calibration", "mean_slope", slope, reason), signal, least=0.1, enough=50, anchored=True)


def _bands(now: Errors, then: Errors | None) -> Measured:
    """Look for a bend, which the bias and the slope both miss."""
    bands, before = now.bands.into(FIFTHS), then.bands.into(FIFTHS) if then else None
    for place in range(FIFTHS) if bands.counts.size == FIFTHS else ():
        errors, usual = bands.error(place), before.error(place) if before and before.counts.size == FIFTHS else None
        bias = errors.estimate()
        reason = f"In the fifth of events predicted at about {number(bands.centres[place])}, {_miss(bias)}."
        # A band can easily lack the long tail altogether, so its variance is taken as at least that of all events.
        signal = Signal(bias.value, 0.0, errors.n, safe_variance(errors, usual, 2 * now.signed.skewness, now.signed))
        least = max(2 * _least_bias(now, then), (usual or errors).sd / 2)
        yield Probe(estimated("calibration", "band_bias", bias, reason), signal, least, part=str(place), anchored=True)


def _performance(now: Errors, then: Errors | None, _: Evidence) -> Measured:
    yield _loss("mae", now.absolute, then.absolute if then else None, 1, rounding_of(now))
    yield _loss("rmse", now.squared, then.squared if then else None, 2, rounding_of(now))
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
    signal = Signal(now.mean, then.mean, now.n, safe_variance(now, then, 0.0), then.n)
    return Probe(finding, signal, max((_LEAST_GROWTH**power - 1) * then.mean, rounding**power), (1,), shown=root)


MEASURES = (
    regression_measure(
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
    regression_measure(
        "performance",
        _performance,
        Metric("mae", "MAE", "The mean absolute error.", "higher", "15% above the reference"),
        Metric("rmse", "RMSE", "The root of the mean squared error.", "higher", "15% above the reference"),
        Metric("r_squared", "R squared", "The share of the outcomes' variance that is predicted.", "lower"),
    ),
    residual_spread.MEASURE,
)
