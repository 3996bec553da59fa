"""How well is the model probably doing, while its outcomes are not known? And how good was that guess?"""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import expit, logit

from governance.checks.arrival import gives_probabilities
from governance.checks.check import Evidence, Measure, Measured, Metric, estimated
from governance.findings import Finding
from governance.runs import Stage
from governance.stats import calibration, ranking
from governance.stats.base import Estimate
from governance.stats.estimation import Expected
from governance.stats.tally import Tally
from governance.summaries.outcomes import as_probability
from governance.words import counted, number

_ENOUGH = 100  # of each outcome in the reference, to correct the scores by it
_CAVEAT = "This is an estimate from the scores alone: it cannot see a change in how outcomes follow from them."


def measure(evidence: Evidence) -> Measured:
    outcomes, pending = evidence.summary.outcomes, evidence.ripeness.pending
    tally = evidence.ripeness.so_far.get(evidence.version) if pending else outcomes and outcomes.tally
    if not (tally and tally.n):
        return
    expect = _expectation(evidence)
    expected = expect(tally)
    guesses = {"auc": (expected.auc(), ranking.auc)}
    if evidence.model.threshold is not None:
        at = float(as_probability(np.array(evidence.model.threshold), evidence.model))
        guesses["precision"] = expected.precision(at), lambda tally: ranking.precision(tally, at)
        guesses["recall"] = expected.recall(at), lambda tally: ranking.recall(tally, at)
    for name, (guess, truth) in guesses.items():
        if math.isfinite(guess.value):
            told = _CAVEAT if pending else _scored(guess, truth(tally))
            yield estimated("performance", f"estimated_{name}", guess, f"Estimated at {number(guess.value)}. {told}")
    if pending:
        yield from _track_record(evidence, expect)
    elif math.isfinite(error := guesses["auc"][0].value - ranking.auc(tally).value):
        reason = f"The estimate of AUC was {number(abs(error), 2)} too {'high' if error > 0 else 'low'}."
        yield Finding("performance", "estimation_error", abs(error), reason, n=tally.n)


def _expectation(evidence: Evidence) -> Callable[[Tally], Expected]:
    """Correct scores by the reference's calibration line, where there is one, or else take them at their word."""
    before = evidence.own_profile.summary.outcomes if evidence.own_profile else None
    intercept, slope = 0.0, 1.0
    if before and min(before.tally.n_positive, before.tally.n_negative) >= _ENOUGH:
        line = calibration.calibration_line(before.tally)
        if math.isfinite(line.slope.value):
            intercept, slope = line.intercept.value, line.slope.value

    def expect(tally: Tally) -> Expected:
        log_odds = logit(np.clip(tally.scores, 1e-12, 1 - 1e-12))
        return Expected(tally.scores, tally.counts, expit(intercept + slope * log_odds))

    return expect


def _scored(guess: Estimate, truth: Estimate) -> str:
    if not math.isfinite(truth.value):
        return "The outcomes leave the true value undefined."
    side = "inside" if guess.lower <= truth.value <= guess.upper else "outside"
    return f"The outcomes gave {number(truth.value)}, {side} the estimate's interval."


def _track_record(evidence: Evidence, expect: Callable[[Tally], Expected]) -> Measured:
    tallies = [summary.outcomes.tally for summary in evidence.earlier if summary.outcomes][:10]
    errors = [abs(expect(tally).auc().value - ranking.auc(tally).value) for tally in tallies]
    if errors := list(filter(math.isfinite, errors)):
        mean = sum(errors) / len(errors)
        reason = f"In the last {counted(len(errors), 'window')} with final outcomes, estimated AUC was off by"
        yield Finding("performance", "estimation_error", mean, f"{reason} {number(mean, 2)} on average.")


_MEANING = "What {} would be if the scores were as well calibrated as in the reference. An estimate, never judged."
_METRICS = (
    Metric("estimated_auc", "Estimated AUC", _MEANING.format("AUC"), "lower"),
    Metric("estimated_precision", "Estimated precision", _MEANING.format("precision"), "lower", unit="share"),
    Metric("estimated_recall", "Estimated recall", _MEANING.format("recall"), "lower", unit="share"),
    Metric(
        "estimation_error",
        "Error of estimated AUC",
        "Its distance from the true AUC: of this window once that is known, and until then of earlier ones.",
        "higher",
    ),
)
MEASURES = (Measure("performance", Stage.OUTCOMES, measure, _METRICS, gives_probabilities),)
