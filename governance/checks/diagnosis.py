"""What is wrong with a model's calibration, in words."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import expit, logit

from governance.checks.check import Evidence, Measured, Metric, estimated
from governance.checks.tallies import Span
from governance.stats import calibration
from governance.stats.base import Estimate, Floats
from governance.stats.tally import Tally
from governance.words import number, percent

LEAST_LOG_ODDS = math.log(1.2)
LEAST_TILT = 0.1
_CLEAR = 3.0  # standard errors
_LEAST_WEIGHT = 1.8  # nobody weights a class by less
_EVEN = (0.75, 1.33)  # slopes at which a shift is much the same at every score


def of(recent: Sequence[Span], evidence: Evidence) -> Measured:
    """Diagnose the span that shows a shift or a tilt most clearly. If none does, look for a bend in this window."""
    span = max(recent, key=lambda span: max(_shifted(span), _tilted(span)))
    if faults := list(_faults(span)):
        sentences = [span.told(", and ".join(faults)), *_weighting(span, evidence), *_beyond_a_line(span)]
    else:
        sentences = [span.told(bend) for bend in _bend(span.tally)]
    if sentences:
        shift = span.shift
        value, lower, upper = (math.exp(min(x, 700)) for x in (shift.value, shift.lower, shift.upper))
        odds = Estimate(value, lower, upper, shift.n)
        yield estimated("calibration", "diagnosis", odds, " ".join(sentences))


def _shifted(span: Span) -> float:
    return _clarity(span.shift, 0, LEAST_LOG_ODDS)


def _tilted(span: Span) -> float:
    return _clarity(span.line.slope, 1, LEAST_TILT)


def _clarity(estimate: Estimate, right: float, least: float) -> float:
    """An error in standard errors, or nothing if it could be chance or is too small to warn of."""
    size, error = abs(estimate.value - right), estimate.error
    return size / error if size >= least / 2 and size > _CLEAR * error > 0 else 0.0


def _faults(span: Span) -> Iterator[str]:
    shift, slope = span.shift.value, span.line.slope
    if _shifted(span):
        yield f"the scores are too {'high' if shift < 0 else 'low'} on average"
    if not _tilted(span):
        return
    if slope.upper < 0:
        yield "the model runs backwards: higher scores have fewer positives, so check which label is positive"
    elif slope.value < 1:
        yield "the model is overconfident: its scores are spread more widely than the true risks"
    else:
        yield "the model is underconfident: the true risks are spread more widely than its scores"


def _bend(tally: Tally) -> Iterator[str]:
    """Name the deciles that are furthest out each way. It takes both, since the average is right."""
    bins = calibration.deciles(tally)
    z = _departures(bins, bins.scores)
    if min(z.max(), -z.min()) > _CLEAR:
        rates = bins.positives / bins.counts
        high, low = (f"{percent(bins.scores[at])} ({percent(rates[at])} happened)" for at in (z.argmin(), z.argmax()))
        yield f"the scores have the wrong shape: too high at about {high}, and too low at about {low}"


def _beyond_a_line(span: Span) -> Iterator[str]:
    bins, line = calibration.deciles(span.tally), span.line
    if line.slope.value > 0:
        z = _departures(bins, expit(line.intercept.value + line.slope.value * logit(bins.scores)))
        if min(z.max(), -z.min()) > _CLEAR:
            yield "The scores also have the wrong shape, which no shift or tilt would put right."


def _departures(bins: calibration.Bins, expected: Floats) -> Floats:
    """Each bin's excess of positives in standard errors, or nothing where it is too small to matter."""
    gaps, variances = bins.positives / bins.counts - expected, np.maximum(expected * (1 - expected), 1e-12)
    return np.asarray(gaps * np.sqrt(bins.counts / variances) * (np.abs(gaps) >= LEAST_LOG_ODDS * variances))


def _weighting(span: Span, evidence: Evidence) -> Iterator[str]:
    """Weighting multiplies the rarer outcome's odds by one factor, and does so from the model's first day."""
    tally, slope = span.tally, span.line.slope
    if not (_shifted(span) and _EVEN[0] < slope.upper and slope.lower < _EVEN[1]):
        return
    before = evidence.own_profile.summary.outcomes if evidence.own_profile else None
    if before and Span(1, before.tally).shift.value / span.shift.value < 0.5:
        yield "Suspect a changed base rate or changed labels, not the training."
        return
    rarer, side = ("positives", -1) if tally.n_positive < tally.n_negative else ("negatives", 1)
    log_weight, log_balance = side * span.shift.value, abs(math.log(tally.n_positive / tally.n_negative))
    if not math.log(_LEAST_WEIGHT) <= log_weight <= log_balance + math.log(2):
        return
    balanced = ", about what balancing the classes takes" if abs(log_weight - log_balance) < math.log(1.3) else ""
    yield (
        f"This is the mark of class weighting or resampling: it is as if {rarer} had counted "
        f"{number(math.exp(log_weight), 2)} times over in training{balanced}. A changed base rate looks the same."
    )


METRIC = Metric(
    "diagnosis",
    "Diagnosis",
    "What is wrong with the calibration, when a shift, a tilt or a bend is clear. The value is the factor on every "
    "score's odds that would put the average right.",
    "either",
)
