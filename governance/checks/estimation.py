"""How well is the model probably doing, while its outcomes are not known? And how good was that guess?"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from governance.checks.check import Evidence, Measure, Measured, Metric, estimated, gives_probabilities
from governance.findings import Finding
from governance.runs import Stage
from governance.stats import calibration, ranking
from governance.stats.base import Estimate
from governance.stats.estimation import Expected
from governance.stats.tally import Tally
from governance.summaries.outcomes import threshold_of
from governance.words import counted, number

_ENOUGH = 100  # of each outcome in the reference, to correct the scores by it
_CAVEAT = "This is an estimate from the scores alone: it cannot see a change in how outcomes follow from them."
_UNCORRECTED = " The reference has too few final outcomes to correct the scores by, so they are taken as they are."


def measure(evidence: Evidence) -> Measured:
    """Once outcomes are final, the estimate is of the labelled events alone, so that like is compared with like."""
    outcomes, pending = evidence.summary.outcomes, evidence.ripeness.pending
    tally = evidence.ripeness.so_far.get(evidence.version) if pending else outcomes and outcomes.tally
    if not (tally and tally.n and (pending or evidence.ripeness.late)):
        return
    expected, threshold = _expected(tally, evidence), threshold_of(evidence.model)
    pairs = {"auc": (expected.auc(), ranking.auc(tally))}
    if threshold is not None:
        pairs["precision"] = expected.precision(threshold), ranking.precision(tally, threshold)
        pairs["recall"] = expected.recall(threshold), ranking.recall(tally, threshold)
    caveat = _CAVEAT + (_UNCORRECTED if math.isinf(expected.fitted_on) else "")
    for name, (guess, truth) in pairs.items():
        if math.isfinite(guess.value):
            told = caveat if pending else _scored(guess, truth)
            yield estimated("performance", f"estimated_{name}", guess, f"Estimated at {number(guess.value)}. {told}")
    if pending:
        yield from _track_record(evidence.ripeness.misses)
    elif math.isfinite(error := pairs["auc"][0].value - pairs["auc"][1].value):
        reason = f"The estimate of AUC was {number(abs(error), 2)} too {'high' if error > 0 else 'low'}."
        yield Finding("performance", "estimation_error", abs(error), reason, n=tally.n)


def _expected(tally: Tally, evidence: Evidence) -> Expected:
    """Correct scores by the reference's calibration line, where there is one, or else take them at their word."""
    before = evidence.own_profile.summary.outcomes if evidence.own_profile else None
    if before and min(before.tally.n_positive, before.tally.n_negative) >= _ENOUGH:
        line = calibration.calibration_line(before.tally)
        if math.isfinite(line.slope.value):
            log_odds = line.intercept.value + line.slope.value * logit(np.clip(tally.scores, 1e-12, 1 - 1e-12))
            return Expected(tally.scores, tally.counts, expit(log_odds), before.tally.n)
    return Expected(tally.scores, tally.counts, tally.scores)


def _scored(guess: Estimate, truth: Estimate) -> str:
    if not math.isfinite(truth.value):
        return "The outcomes leave the true value undefined."
    side = "inside" if guess.lower <= truth.value <= guess.upper else "outside"
    return f"The outcomes gave {number(truth.value)}, {side} the estimate's interval."


def _track_record(misses: Sequence[float]) -> Measured:
    if misses:
        mean = sum(misses) / len(misses)
        reason = f"In the last {counted(len(misses), 'window')} with final outcomes, estimated AUC was off by"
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
