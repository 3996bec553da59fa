"""What a regressor's checks share: the errors that they work on, and how far to trust their variance."""

import math
from collections.abc import Callable
from functools import partial

from governance.checks.check import Evidence, Measure, Measured, Metric
from governance.findings import Finding, Status
from governance.runs import Stage
from governance.stats.regression import Errors, Spread
from governance.words import FEWEST_TO_NAME

Part = Callable[[Errors, Errors | None, Evidence], Measured]


def regression_measure(check: str, part: Part, *metrics: Metric) -> Measure:
    function = partial(_measured, check, metrics[0].name, part)
    return Measure(check, Stage.OUTCOMES, function, metrics, lambda model: model.task == "regression", by_segment=True)


def _measured(check: str, metric: str, part: Part, evidence: Evidence) -> Measured:
    now, before = evidence.summary.residuals, evidence.own_profile.summary.residuals if evidence.own_profile else None
    fewest = 2 if evidence.segment is None else FEWEST_TO_NAME
    if now is None or now.errors.n < fewest:
        reason = f"Fewer than {fewest} events have both a prediction and an outcome."
        yield Finding(check, metric, None, reason, Status.INSUFFICIENT_DATA, n=now.errors.n if now else 0)
    else:
        yield from part(now.errors, before.errors if before and before.errors.n >= 30 else None, evidence)


def rounding_of(errors: Errors) -> float:
    return max(1e-9 * abs(errors.outcomes.mean), 1e-30)


def safe_variance(now: Spread, then: Spread | None, skewness: float, whole: Spread | None = None) -> float:
    """One event's variance, for judging a mean of skewed values.

    A sample that happens to lack the long tail has both a wrong mean and too small a variance. So take the
    reference's if that is larger, and widen it by the order of the skewness's effect on Student's t.
    """
    known = [spread.variance for spread in (now, then, whole) if spread and spread.n > 1]
    return max(known, default=0.0) * (1 + 3 * min(abs(skewness) / math.sqrt(now.n), 1)) ** 2
