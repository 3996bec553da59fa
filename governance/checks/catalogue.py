"""Every check and metric. Evaluation, reports, alerts and the manual's metric table all read this."""

from governance.checks import calibration, drift, performance, quality
from governance.checks.check import Metric

CHECKS = {module.CHECK.name: module.CHECK for module in (quality, drift, calibration, performance)}

_METRICS = {(check.name, metric.name): metric for check in CHECKS.values() for metric in check.metrics}

METHOD = (
    "A finding breaches only when its change is both beyond this model's ordinary movement and large enough to "
    "matter. A change that is real but smaller is at most a warning. What cannot be judged never passes.",
    "Ordinary movement is sampling noise plus the variation between the reference's windows, with its "
    "autocorrelation, after weekday or hour effects. With fewer than eight reference windows it is unknown, and the "
    "verdict rests on sampling noise and the size of the change.",
    "Each signal is tested over the last 1, 3 and 7 windows, or over as many as give enough events. One yearly "
    "budget of false alarms is split over all of a model's tests. Counts have negative binomial tails.",
    "Calibration is judged against the truth, not the reference: a model that was always miscalibrated still breaches.",
)


def metric(check: str, name: str) -> Metric:
    """Look up a metric. A stored finding may be of one that this release no longer measures."""
    return _METRICS.get((check, name)) or Metric(name, name, "", "either")
