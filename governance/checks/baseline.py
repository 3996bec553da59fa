"""The audit of a model's training data: selection bias and overfitting. Its signs of leakage are in `leakage`."""

import math

import numpy as np
import pyarrow as pa

from governance.config import Model
from governance.events import numbers
from governance.findings import Finding, Status
from governance.stats import proportions, ranking
from governance.stats.base import Estimate, Floats
from governance.stats.tally import Tally
from governance.summaries import hashing
from governance.summaries.summary import Summary
from governance.words import interval, number, times

_SEPARABLE = (0.6, 0.7)  # the AUCs that warn and that breach
_GAP = (0.02, 0.05)  # likewise, of AUC or accuracy
_RATIO = (1.1, 1.2)  # and of RMSE
_FEWEST = 30
_MOST_ROWS = 10_000


def graded(metric: str, estimate: Estimate, neutral: float, limits: tuple[float, float], reason: str) -> Finding:
    """A value warns or breaches only if its interval also clears the value that means no fault."""
    value, real = estimate.value, estimate.lower > neutral
    status = Status.BREACH if real and value >= limits[1] else Status.WARN if real and value >= limits[0] else Status.OK
    if status is Status.OK and not value < limits[1]:
        return unjudged(metric, f"{reason} That is too uncertain to judge.")
    bounds = {"lower": estimate.lower, "upper": estimate.upper, "n": estimate.n, "limit": limits[1]}
    return Finding("baseline", metric, value, reason, status, **bounds)  # type: ignore[arg-type]


def unjudged(metric: str, reason: str) -> Finding:
    return Finding("baseline", metric, None, reason, Status.INSUFFICIENT_DATA)


def selection(training: pa.Table, live: pa.Table, model: Model) -> Finding:
    """Train a classifier to tell the two apart on half of each sample, and score it on the other half."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    size = min(training.num_rows, live.num_rows, _MOST_ROWS)
    if size < 2 * _FEWEST or not model.columns.features:
        return unjudged("separability", f"It takes features, and {2 * _FEWEST} rows on each side.")
    both = pa.concat_tables(side.select(model.columns.features).slice(0, size) for side in (training, live))
    inputs = np.column_stack([_ordinal(both, name, model) for name in model.columns.features])
    is_live, fitted = np.repeat([0.0, 1.0], size), np.arange(2 * size) % 2 == 0
    inputs[:, np.isnan(inputs[fitted]).all(axis=0)] = 0
    classifier = HistGradientBoostingClassifier(max_iter=60, max_depth=4, early_stopping=False, random_state=0)
    chances = classifier.fit(inputs[fitted], is_live[fitted]).predict_proba(inputs[~fitted])[:, 1]
    auc = ranking.auc(Tally.of(is_live[~fitted], chances))
    reason = (
        f"A classifier tells training rows from live events with an AUC of {number(auc.value)} ({interval(auc)}), "
        "where 0.5 means that they are alike."
    )
    return graded("separability", auc, 0.5, _SEPARABLE, reason)


def overfitting(training: Summary | None, live: Summary | None) -> Finding:
    if training is None:
        return unjudged("overfit", "The training data needs the label and the model's scores, named as in the events.")
    name, then = _performance(training)
    _, now = _performance(live or Summary())
    if min(then.n, now.n) < _FEWEST or math.isnan(then.value + now.value):
        side = "live events" if now.n < _FEWEST or math.isnan(now.value) else "training rows"
        return unjudged("overfit", f"Too few {side} have a final outcome to measure performance on.")
    reason = f"The {name} is {number(then.value)} on the training data and {number(now.value)} on live events"
    if name != "RMSE":
        gap = proportions.difference(then, now)
        return graded("overfit", gap, 0, _GAP, f"{reason} (a gap of {number(gap.value)}; {interval(gap)}).")
    if not then.lower > 0:
        return Finding(
            "baseline", "overfit", None, f"{reason}.", Status.BREACH if now.lower > then.upper else Status.OK
        )
    ratio = proportions.ratio(now, then)
    return graded("overfit", ratio, 1, _RATIO, f"{reason} ({times(ratio)}).")


def _performance(summary: Summary) -> tuple[str, Estimate]:
    if summary.residuals:
        return "RMSE", summary.residuals.errors.squared.root()
    if summary.classes:
        return "accuracy", proportions.share(summary.classes.top.tally.n_positive, summary.classes.top.tally.n)
    return "AUC", ranking.auc(summary.outcomes.tally) if summary.outcomes else Estimate.undefined(0)


def _ordinal(events: pa.Table, name: str, model: Model) -> Floats:
    """A level stands as its count, by which trees can tell common ones apart and take the rare together."""
    if name in model.columns.numeric:
        values = numbers(events, name)
        return np.where(np.isfinite(values), values, np.nan)
    _, places, counts = np.unique(
        hashing.of_column(events[name].combine_chunks()), return_inverse=True, return_counts=True
    )
    return np.asarray(counts[places] + places / counts.size * (counts[places] > 1))
