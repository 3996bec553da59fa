"""Every check and metric. Evaluation, reports, alerts and the manual's metric table all read this."""

from collections import Counter
from dataclasses import dataclass

from governance.checks import (
    arrival,
    attribution,
    calibration,
    calibration_detail,
    dependence,
    drift,
    estimation,
    fairness,
    intervals,
    multiclass,
    performance,
    quality,
    regression,
    segments,
    variance,
)
from governance.checks.check import Metric
from governance.config import Model
from governance.runs import Stage

_MODULES = (
    *(quality, segments, arrival, drift, dependence, calibration, calibration_detail, performance, estimation),
    *(regression, multiclass, variance, intervals, attribution, fairness),
)
MEASURES = tuple(measure for module in _MODULES for measure in module.MEASURES)


@dataclass(frozen=True)
class Check:
    name: str
    weight: float  # its part of the false-alarm budget of a model that every check applies to
    question: str
    advice: str  # what to do about a breach

    @property
    def metrics(self) -> tuple[Metric, ...]:
        return tuple(metric for (check, _), metric in _METRICS.items() if check == self.name)


_CHECKS = (
    Check(
        "quality",
        0.12,
        "Did the events arrive, and are they whole?",
        "Look at the feed before the model: a late load, a changed join, a renamed value or a new unit.",
    ),
    Check(
        "drift",
        0.3,
        "Do the features and the score look as they did in the reference?",
        "Find out whether the population or the feed changed. If the change is real and intended, check that the "
        "model is still calibrated, then adopt a new reference.",
    ),
    Check(
        "calibration",
        0.28,
        "Do the outcomes happen as the scores say?",
        "Decisions priced on these scores are off. If the ranking still holds, recalibrate; if not, retrain.",
    ),
    Check(
        "performance",
        0.05,
        "Does the model still tell the outcomes apart?",
        "Look for a broken or drifting feature first. If the inputs are sound, the world has changed: retrain.",
    ),
    Check(
        "variance",
        0.08,
        "Does the spread of scores or errors hide a weakness?",
        "Look for features that describe the events which the model understands least.",
    ),
    Check(
        "intervals",
        0.08,
        "Is the model's uncertainty as narrow as before, and honest?",
        "Review the uncertain decisions by hand. If coverage is lost, fit the intervals again on recent outcomes.",
    ),
    Check(
        "attribution",
        0.05,
        "Does the model rely on its features as it did?",
        "Start with the features that moved the score most. If replayed scores differ, find which model is live.",
    ),
    Check(
        "fairness",
        0.04,
        "Are the declared groups treated as alike as they were?",
        "A gap is a fact to explain, not a legal finding. Take it to whoever owns fair-treatment review.",
    ),
)
CHECKS = {check.name: check for check in _CHECKS}
_METRICS = {(measure.check, metric.name): metric for measure in MEASURES for metric in measure.metrics}

METHOD = (
    "A finding breaches only when its change is both beyond this model's ordinary movement and large enough to "
    "matter. A change that is real but smaller is at most a warning. What cannot be judged never passes.",
    "Ordinary movement is sampling noise plus the variation between the reference's windows, with its "
    "autocorrelation, after weekday or hour effects. With fewer than eight reference windows it is unknown, and the "
    "verdict rests on sampling noise and the size of the change. An extreme that the reference reached on two "
    "separate occasions is ordinary, and so is a short spell in the tail of a column whose level moves much.",
    "Each signal is tested over the last 1, 3 and 7 windows, or over as many as give enough events. One yearly "
    "budget of false alarms is split over all of a model's tests. Counts have negative binomial tails.",
    "Calibration is judged against the truth, not the reference: a model that was always miscalibrated still breaches.",
)


def metric(check: str, name: str) -> Metric:
    """Look up a metric. A stored finding may be of one that this release no longer measures."""
    return _METRICS.get((check, name)) or Metric(name, name, "", "either")


def budget(model: Model) -> dict[str, float]:
    """Return each check's part of a model's false-alarm budget in each stage where it judges.

    Checks that cannot judge this model give their parts to the rest, and a check divides its own among its stages.
    """
    runs = {
        Stage.INPUTS: True,
        Stage.OUTCOMES: model.columns.label,
        Stage.EXPLANATIONS: model.explain,
        Stage.UNCERTAINTY: model.uncertainty,
    }
    judging = {
        (measure.check, measure.stage)
        for measure in MEASURES
        if runs[measure.stage] and measure.applies(model) and any(metric.tolerance for metric in measure.metrics)
    }
    stages = Counter(check for check, _ in judging)
    whole = sum(CHECKS[check].weight for check in stages)
    return {name: check.weight / whole / max(stages[name], 1) for name, check in CHECKS.items()}
