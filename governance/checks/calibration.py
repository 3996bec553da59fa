"""Do events with a score of p turn out positive a share p of the time?"""

import math
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np
from scipy.special import expit, logit

from governance.checks import diagnosis
from governance.checks.check import Evidence, Measure, Measured, Metric, Probe, binary, estimated
from governance.checks.diagnosis import LEAST_LOG_ODDS, LEAST_TILT
from governance.checks.tallies import Span, labelled, retold, spans
from governance.findings import Finding, Status
from governance.runs import Stage
from governance.stats import calibration
from governance.stats.base import Estimate, dot
from governance.stats.movement import Signal
from governance.stats.tally import Tally
from governance.words import counted, interval, number, percent, times

_ENOUGH = 10  # expected events of the rarer outcome
_EXTREME = 0.05
_UNFIT = "No line can be fitted: that takes both outcomes, at scores that differ and overlap."


def measure(evidence: Evidence) -> Measured:
    """A segment gets only the measures that pool over windows, since it may be small."""
    tally = labelled(evidence, "calibration", "observed_expected")
    if evidence.model.score_kind == "raw":
        if evidence.segment is None:
            reason = "Raw scores are not probabilities, so they have no calibration."
            yield Finding("calibration", "observed_expected", None, reason, Status.NOT_APPLICABLE)
    elif isinstance(tally, Finding):
        yield tally
    else:
        recent = list(spans(tally, evidence))
        for judged in (level, _slope, partial(_extreme, end="lowest"), partial(_extreme, end="highest")):
            yield retold(judged, recent)
        if evidence.segment is None:
            yield _kuiper(tally, level(recent[0]))
            yield from _described(recent[0])
            yield from diagnosis.of(recent, evidence)


def _rate(tally: Tally) -> Signal:
    """The event rate, beside the mean score."""
    expected = dot(tally.counts, tally.scores) / tally.n
    variance = dot(tally.counts, tally.scores * (1 - tally.scores)) / tally.n
    return Signal(tally.n_positive / tally.n, expected, tally.n, variance, share=True)


def level(span: Span, metric: str = "observed_expected", where: str = "") -> Probe:
    """Compare the positives that happened with those expected. `where` opens the sentence."""
    tally = span.tally
    signal, ratio = _rate(tally), calibration.observed_expected(tally)
    told = f"{where}the model expected {number(signal.expected * tally.n)} positives and {tally.n_positive:,} happened"
    if signal.expected:
        told += f" ({times(ratio)})"
    rarer = min(signal.expected, 1 - signal.expected)
    return Probe(
        estimated("calibration", metric, ratio, span.told(told)),
        signal,
        least=max(LEAST_LOG_ODDS * signal.unit_variance, 1e-9),
        enough=_ENOUGH / rarer if rarer > 0 else math.inf,
        anchored=True,
        shown=lambda rate: rate / signal.expected if signal.expected else math.nan,
    )


def _slope(span: Span) -> Finding | Probe:
    slope, shift = span.line.slope, span.shift
    lean = "backwards" if slope.upper < 0 else "too extreme" if slope.value < 1 else "too timid"
    told = f"the calibration slope is {number(slope.value)} ({interval(slope)})"
    told += f": the scores are {lean}" if slope.upper < 1 or slope.lower > 1 else ", where 1 is right"
    finding = estimated("calibration", "slope", slope, span.told(told) if math.isfinite(slope.value) else _UNFIT)
    return _newton_step(span.tally, shift, finding) if math.isfinite(shift.value) else finding


def _newton_step(tally: Tally, shift: Estimate, finding: Finding) -> Finding | Probe:
    """Judge the slope by one Newton step from 1, which pools across windows where fitted slopes do not."""
    tally = tally.where((tally.scores > 0) & (tally.scores < 1))
    log_odds = logit(tally.scores)
    p = expit(log_odds + shift.value)
    weights = tally.counts * p * (1 - p)
    centred = log_odds - dot(weights, log_odds) / weights.sum()
    information = dot(weights, centred**2)
    if information < 1e-9:
        return finding
    step = dot(tally.positives - tally.counts * p, centred) / information
    enough = 2 * _ENOUGH * information / float(weights.sum())
    return Probe(finding, Signal(1 + step, 1.0, information, 1.0), least=LEAST_TILT, enough=enough, anchored=True)


def _kuiper(tally: Tally, level: Probe) -> Finding | Probe:
    test, rate = calibration.kuiper(tally), level.signal
    if not math.isfinite(test.statistic):
        return Finding("calibration", "kuiper", None, "Every score is 0 or 1.", n=tally.n)
    error = math.sqrt(rate.unit_variance / tally.n)
    gap = test.statistic * error
    reason = f"In the worst range of scores, positives differ from what was expected by {number(gap * tally.n)}."
    side = 1 if rate.expected <= 0.5 else -1  # the rarer outcome's count has the longer tail
    return replace(
        level,
        finding=Finding("calibration", "kuiper", test.statistic, reason, n=tally.n),
        signal=replace(rate, value=rate.expected + side * gap),
        sides=(side,),
        tries=8,  # the range of Brownian motion exceeds x about eight times as often as a normal variable does
        spans=(1,),
        moves_like="observed_expected",
        shown=lambda value: abs(value - rate.expected) / error,
    )


def _extreme(span: Span, end: Literal["lowest", "highest"]) -> Probe:
    """Count surprises where the model is surest. They are too few to move the other statistics."""
    tally, outcome = span.tally, "positive" if end == "lowest" else "negative"
    if end == "highest":
        tally = Tally(1 - tally.scores[::-1], tally.negatives[::-1], tally.positives[::-1])
    band = tally.where(slice(0, int(np.searchsorted(np.cumsum(tally.counts), _EXTREME * tally.n)) + 1))
    signal = _rate(band)
    reason = span.told(
        f"the model expected {number(signal.expected * band.n)} {outcome}s among the {percent(band.n / tally.n)} of "
        f"events with the {end} scores, and {band.n_positive:,} happened"
    )
    return Probe(
        Finding("calibration", "extreme_scores", signal.deviation, reason, n=band.n),
        signal,
        least=max(signal.unit_variance, dot(tally.counts, tally.scores) / tally.n / 8, 1e-9),
        sides=(1,),
        part=end,
        anchored=True,
        shown=lambda rate: rate - signal.expected,
    )


def _described(span: Span) -> Measured:
    tally, intercept = span.tally, span.line.intercept

    def plain(metric: str, value: float, reason: str) -> Finding:
        return Finding("calibration", metric, value, reason, n=tally.n)

    parts, loss = calibration.corp(tally), calibration.log_loss(tally)
    ece, floor, z = calibration.ece(tally), calibration.ece_floor(tally), calibration.spiegelhalter(tally)
    certain = int(tally.positives[tally.scores == 0].sum() + tally.negatives[tally.scores == 1].sum())
    infinite = f"It is infinite: {counted(certain, 'event')} had an outcome that the model called impossible."
    at_half = f"At a score of one half, the true log-odds are {number(intercept.value)}."
    yield estimated("calibration", "intercept", intercept, at_half if math.isfinite(intercept.value) else _UNFIT)
    yield estimated(
        "calibration", "brier", calibration.brier(tally), f"Scoring all alike would give {number(parts.unc)}."
    )
    yield estimated("calibration", "log_loss", loss, infinite if certain else "Lower is better.")
    yield plain("ece", ece, f"Scores are off by {number(ece)} on average; chance alone would give {number(floor)}.")
    yield plain("ece_floor", floor, "The ECE of a perfect model with these scores, on this many events.")
    tested = f"If outcomes were independent and the model calibrated, p would be {number(z.p_value, 2)}."
    yield plain("spiegelhalter_z", z.statistic, tested if math.isfinite(z.statistic) else "These scores give no test.")
    yield plain("mcb", parts.mcb, "The part of the Brier score that recalibration would remove on these events.")
    yield plain("dsc", parts.dsc, "What telling the outcomes apart takes off the Brier score.")
    yield plain("unc", parts.unc, "The Brier score of giving every event the overall rate.")


_CORP = "Dimitriadis, Gneiting and Jordan (2021)"

_METRICS = (
    Metric(
        "observed_expected",
        "Observed / expected",
        "Positives that happened for each one expected.",
        "either",
        "Odds off by 20%",
    ),
    Metric(
        "slope",
        "Calibration slope",
        "From an unpenalised logistic fit of the outcome on the score's log-odds. Below 1, scores are too extreme.",
        "either",
        "Outside 0.9 to 1.1",
    ),
    Metric("intercept", "Calibration intercept", "From the same fit as the slope; 0 is right.", "either"),
    Metric(
        "kuiper",
        "Kuiper",
        "The greatest gap between observed and expected positives in any range of scores, in standard errors.",
        "higher",
        "As many events as odds off by 20% would give",
        source="Arrieta-Ibarra et al. (2022)",
    ),
    Metric(
        "extreme_scores",
        "Surprises at the extremes",
        "The excess rate of positives in the lowest 5% of scores, or of negatives in the highest 5%.",
        "higher",
        "Twice the expected rate, and an eighth of that outcome's overall rate",
        "share",
    ),
    Metric("brier", "Brier score", "The mean squared difference between score and outcome.", "higher"),
    Metric("log_loss", "Log loss", "The mean of minus the log of the probability given to what happened.", "higher"),
    Metric("ece", "ECE", "The mean gap between score and event rate, over ten bins of equal count.", "higher"),
    Metric("ece_floor", "ECE noise floor", "The ECE that chance alone gives a perfect model.", "higher"),
    Metric("spiegelhalter_z", "Spiegelhalter's z", "The Brier score's distance from a calibrated model's.", "either"),
    Metric("mcb", "Miscalibration", "MCB in Brier = MCB - DSC + UNC, by isotonic regression.", "higher", source=_CORP),
    Metric("dsc", "Discrimination", "DSC in the same split.", "lower", source=_CORP),
    Metric("unc", "Uncertainty", "UNC in the same split. It depends on the outcomes alone.", "either", source=_CORP),
    diagnosis.METRIC,
)
MEASURES = (Measure("calibration", Stage.OUTCOMES, measure, _METRICS, binary, by_segment=True),)
