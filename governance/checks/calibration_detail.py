"""Calibration in parts of the scale: in each decile, near the threshold, and in each rating grade."""

import math
from dataclasses import replace
from functools import partial
from itertools import pairwise

from scipy.special import expit, logit

from governance.checks.calibration import level
from governance.checks.check import Evidence, Measure, Measured, Metric, gives_probabilities
from governance.checks.diagnosis import LEAST_LOG_ODDS
from governance.checks.tallies import Span, retold, spans
from governance.findings import Finding, Status
from governance.runs import Stage
from governance.stats.calibration import deciles, in_the_large, jeffreys
from governance.summaries.outcomes import as_logged, threshold_of
from governance.words import FEWEST_TO_NAME, number, percent

_LEAST_BEND = math.log(1.5)
_NEAR = 0.4  # in log-odds: odds within about 1.5 times the threshold's


def worst_decile(evidence: Evidence) -> Measured:
    """Look for a bend, whose errors cancel in the level and the slope. A shift is taken out, as it is judged apart."""
    outcomes = evidence.summary.outcomes
    if outcomes is None or not math.isfinite(shift := in_the_large(outcomes.tally).value):
        return
    tally, bins = outcomes.tally, deciles(outcomes.tally)
    shifted = replace(tally, scores=expit(logit(tally.scores) + shift))
    ends = tally.counts.cumsum().searchsorted(bins.counts.cumsum(), "right").tolist()
    probes = []
    for edges, score in zip(pairwise([0, *ends]), bins.scores.tolist(), strict=True):
        where = f"in the decile of scores about {number(as_logged(score, evidence.model))}, any overall shift aside, "
        probes.append(level(Span(1, shifted.where(slice(*edges))), "worst_decile", where))
    if large := [probe for probe in probes if probe.signal.n >= probe.enough]:
        worst = max(large, key=lambda probe: probe.signal.deviation**2 * probe.signal.n / probe.least)
        yield replace(worst, least=worst.least * _LEAST_BEND / LEAST_LOG_ODDS, tries=len(large), spans=(1,))


def near_threshold(evidence: Evidence) -> Measured:
    outcomes, threshold = evidence.summary.outcomes, threshold_of(evidence.model)
    if outcomes is None or threshold is None:
        return
    low, high = (float(expit(logit(threshold) + reach)) for reach in (-_NEAR, _NEAR))
    scores = f"scores from {number(as_logged(low, evidence.model))} to {number(as_logged(high, evidence.model))}"
    recent = [
        Span(span.windows, span.tally.where((low <= span.tally.scores) & (span.tally.scores <= high)))
        for span in spans(outcomes.tally, evidence)
    ]
    if recent[0].tally.n:
        yield retold(partial(level, metric="near_threshold", where=f"near the threshold ({scores}) "), recent)
    else:
        reason = f"No labelled event is near the threshold ({scores})."
        yield Finding("calibration", "near_threshold", None, reason, Status.NOT_APPLICABLE, n=0)


def by_grade(evidence: Evidence) -> Measured:
    """The test assumes independent outcomes, so it is reported and never judged."""
    outcomes, column = evidence.summary.outcomes, evidence.model.columns.grade
    if outcomes and not outcomes.grades:
        yield Finding("calibration", "jeffreys", None, f"No level of {column} has {FEWEST_TO_NAME} labelled events.")
    for name, grade in outcomes.grades.items() if outcomes else ():
        predicted = grade.expected / grade.n
        reason = f"The model predicted {percent(predicted)} and {percent(grade.positives / grade.n)} happened."
        p = jeffreys(grade.positives, grade.n, predicted)
        yield Finding("calibration", "jeffreys", p, reason, segment=f"{column}={name}", n=grade.n)


_WORST_DECILE = Metric(
    "worst_decile",
    "Worst decile",
    "Positives for each one expected in the decile that is furthest out, once the overall level is put right.",
    "either",
    "Odds off by 50%",
)
_NEAR_THRESHOLD = Metric(
    "near_threshold",
    "Near the threshold",
    "Positives that happened for each one expected, among events with odds within 1.5 times the threshold's.",
    "either",
    "Odds off by 20%",
)
_JEFFREYS = Metric(
    "jeffreys",
    "Jeffreys test",
    "The one-sided p-value for a rating grade. It is small when the grade's predicted rate is too low.",
    "lower",
)
MEASURES = (
    Measure("calibration", Stage.OUTCOMES, worst_decile, (_WORST_DECILE,), gives_probabilities),
    Measure("calibration", Stage.OUTCOMES, near_threshold, (_NEAR_THRESHOLD,), gives_probabilities),
    Measure(
        "calibration",
        Stage.OUTCOMES,
        by_grade,
        (_JEFFREYS,),
        lambda m: gives_probabilities(m) and bool(m.columns.grade),
    ),
)
