"""Is one outcome's score so spread out that it turns up at both ends of the scale?

Unequal spread alone is no fault, since calibrated models have it too. It is described, and only reversal is judged.
"""

import math

from scipy.special import logit

from governance.checks import reversal
from governance.checks.check import Evidence, Measure, Measured, Metric, binary, estimated
from governance.checks.reversal import Direction
from governance.checks.tallies import labelled, outcome_name
from governance.config import Model
from governance.findings import Finding
from governance.runs import Stage
from governance.stats import spread
from governance.stats.reversal import roc
from governance.stats.tally import Tally
from governance.words import FEWEST_TO_NAME, interval, number


def measure(evidence: Evidence) -> Measured:
    tally = labelled(evidence, "variance", "rank_reversal")
    if isinstance(tally, Finding):
        yield tally
        return
    yield reversal.probe(tally, evidence)
    yield from _spreads(unbounded(tally, evidence.model), evidence.model)
    yield _hull(tally, Direction.of(tally, evidence.model))


def unbounded(tally: Tally, model: Model) -> Tally:
    """Put probabilities on the logit scale, where 0 and 1 have no place. Raw scores stay as they are."""
    if model.score_kind == "raw":
        return tally
    inside = tally.where(slice(tally.scores.searchsorted(0, "right"), tally.scores.searchsorted(1, "left")))
    return Tally(logit(inside.scores), inside.positives, inside.negatives)


def _spreads(tally: Tally, model: Model) -> Measured:
    scale = "score" if model.score_kind == "raw" else "log-odds"
    positive, negative = (spread.moments(tally.scores, counts) for counts in (tally.positives, tally.negatives))
    for side, each in (("positive", positive), ("negative", negative)):
        events = f"events that turned out {outcome_name(model, positive=side == 'positive')}"
        for name, what, estimate in (("mean", "mean", each.mean), ("sd", "standard deviation of the", each.sd)):
            if each.n < FEWEST_TO_NAME:
                yield Finding("variance", f"{name}_{side}", None, f"There are too few {events}.", n=each.n)
            else:
                reason = f"The {what} {scale} of {events} is {number(estimate.value)}."
                yield estimated("variance", f"{name}_{side}", estimate, reason)
    ratio, test = spread.sd_ratio(positive, negative), spread.brown_forsythe(tally)
    if min(positive.n, negative.n) < FEWEST_TO_NAME or not math.isfinite(ratio.lower + test.statistic):
        reason = f"Comparing spreads takes {FEWEST_TO_NAME} events of each outcome, with scores that vary."
        yield from (Finding("variance", metric, None, reason, n=tally.n) for metric in ("sd_ratio", "brown_forsythe"))
        return
    reason = f"Positives are spread {number(ratio.value)} times as widely as negatives ({interval(ratio)})."
    yield estimated("variance", "sd_ratio", ratio, f"{reason} A difference alone is no fault.")
    reason = f"If events were independent and the spreads equal, p would be {number(test.p_value, 2)}."
    yield Finding("variance", "brown_forsythe", test.statistic, reason, n=tally.n)
    if math.isfinite(r := spread.binormal_r(positive, negative)):
        reason = f"If both outcomes' scores were normal, the ROC curve would {'' if abs(r) <= 2 else 'not '}"
        yield Finding("variance", "binormal_r", r, f"{reason}dip noticeably. They seldom are.", n=tally.n)


def _hull(tally: Tally, direction: Direction) -> Finding:
    if min(tally.n_positive, tally.n_negative) < FEWEST_TO_NAME:
        return Finding("variance", "hull_gap", None, f"It takes {FEWEST_TO_NAME} events of each outcome.", n=tally.n)
    curve = roc(direction.rising(tally))
    if curve.gap < 1e-12:
        return Finding("variance", "hull_gap", 0.0, "The ROC curve never falls below its convex hull.", n=tally.n)
    reason = f"The ROC curve falls furthest below its convex hull at scores {direction.between(curve.scores)}"
    if direction.threshold is not None and curve.scores[0] < direction.threshold <= curve.scores[1]:
        reason += ", where the threshold lies"
    return Finding("variance", "hull_gap", curve.gap, f"{reason}. Chance alone gives some gap.", n=tally.n)


_SCALE = "Probabilities are put on the logit scale, leaving out 0 and 1."
_METRICS = (
    Metric(
        "rank_reversal",
        "Rank reversal",
        "The evidence that the most extreme scores turn out the wrong way more often than the rest of their half, "
        "as a normal score: Fisher's exact test of nested bands at both ends, corrected for the scan.",
        "higher",
        "Odds of the wrong outcome 1.5 times those in the rest of the half",
    ),
    Metric("mean_positive", "Mean of positives", f"The mean score of the positives. {_SCALE}", "either"),
    Metric("mean_negative", "Mean of negatives", f"The mean score of the negatives. {_SCALE}", "either"),
    Metric("sd_positive", "SD of positives", f"The standard deviation of the positives' scores. {_SCALE}", "either"),
    Metric("sd_negative", "SD of negatives", f"The standard deviation of the negatives' scores. {_SCALE}", "either"),
    Metric("sd_ratio", "SD ratio", "The positives' standard deviation over the negatives'.", "either"),
    Metric("brown_forsythe", "Brown-Forsythe", "The F statistic for equal spread about each median.", "higher"),
    Metric(
        "binormal_r",
        "Binormal r",
        "The gap between the outcomes' means over that between their SDs. From -2 to 2, normal scores would reverse.",
        "either",
        source="Hillis and Berbaum (2011)",
    ),
    Metric("hull_gap", "Hull gap", "The furthest that the ROC curve falls below its convex hull.", "higher"),
)
MEASURES = (Measure("variance", Stage.OUTCOMES, measure, _METRICS, binary),)
