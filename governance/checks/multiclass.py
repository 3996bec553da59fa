"""A multiclass model's checks. Each class against the rest is a binary model, and is judged as one."""

import math
from collections.abc import Callable
from dataclasses import replace

from governance.checks import calibration, performance
from governance.checks.check import Evidence, Measure, Measured, Metric, Probe, estimated
from governance.checks.shares import Part, compared, described
from governance.checks.tallies import labelled, retold, spans
from governance.config import Model
from governance.findings import Finding, Status
from governance.runs import Stage
from governance.stats.base import Estimate
from governance.stats.calibration import ece, ece_floor
from governance.stats.movement import Signal
from governance.stats.proportions import share
from governance.stats.tally import Tally
from governance.summaries.classes import Classes
from governance.summaries.summary import Summary
from governance.words import counted, interval, number, percent, quoted

_OF_EACH_CLASS = ("observed_expected", "slope", "kuiper", "brier", "ece", "ece_floor", "auc")
_NO_EVENTS = "No event has both a declared class and a score for every class."


def _sums(evidence: Evidence) -> Measured:
    classes = evidence.summary.classes
    if classes and classes.scored and evidence.model.score_kind != "raw":
        now = Part(classes.unnormalised, classes.scored)
        finding = described("quality", "unnormalised_share", None, now, None, "have scores that do not add up to 1")
        if now.hits:
            reason = f"{finding.reason} They are judged as logged. Is a class left out of columns.scores?"
            finding = replace(finding, status=Status.WARN, reason=reason)
        yield Probe(finding, compared(now, None), least=0.01, sides=(1,), anchored=True, early=True)


def _calibration(evidence: Evidence) -> Measured:
    classes = evidence.summary.classes
    if evidence.model.score_kind == "raw":
        reason = "Raw scores are not probabilities, so they have no calibration."
        yield Finding("calibration", "overconfidence", None, reason, Status.NOT_APPLICABLE)
    elif classes is None or not classes.top.tally.n:
        yield Finding("calibration", "overconfidence", None, _NO_EVENTS, Status.INSUFFICIENT_DATA)
    else:
        top = classes.top.tally
        yield _overconfidence(top)
        reason = f"The top score is off by {number(ece(top))} on average; chance would give {number(ece_floor(top))}."
        yield Finding("calibration", "ece", ece(top), reason, n=top.n)
        yield _log_loss(classes)
        yield from _each_class(calibration.measure if evidence.segment is None else _level, classes, evidence)


def _level(evidence: Evidence) -> Measured:
    """All that a segment gets for each class, or segments times classes would drown the report."""
    tally = labelled(evidence, "calibration", "observed_expected")
    yield tally if isinstance(tally, Finding) else retold(calibration.level, list(spans(tally, evidence)))


def _overconfidence(top: Tally) -> Probe:
    stated, right = float(top.counts @ top.scores) / top.n, share(top.n_positive, top.n)
    variance = float(top.counts @ (top.scores * (1 - top.scores))) / top.n
    gap = Estimate(stated - right.value, stated - right.upper, stated - right.lower, top.n)
    reason = f"The model gave its first choice {percent(stated)} on average, and was right {percent(right.value)} of "
    lean = "overconfident" if gap.value > 0 else "underconfident"
    reason += "the time." if gap.lower <= 0 <= gap.upper else f"the time: it is {lean}."
    return Probe(
        estimated("calibration", "overconfidence", gap, reason),
        Signal(right.value, stated, top.n, variance, share=True),
        least=max(math.log(1.2) * variance, 0.01),
        anchored=True,
        shown=lambda accuracy: stated - accuracy,
    )


def _log_loss(classes: Classes) -> Finding:
    n = classes.top.tally.n
    if impossible := n - classes.loss.n:
        reason = f"It is infinite: {counted(impossible, 'event')} had an outcome that the model called impossible."
        return Finding("calibration", "log_loss", math.inf, reason, n=n)
    shares = [each.tally.n_positive / n for each in classes.each.values() if each.tally.n_positive]
    reason = f"Scoring all alike would give {number(-sum(p * math.log(p) for p in shares))}."
    return estimated("calibration", "log_loss", classes.loss.estimate(least=0.0), reason)


def _performance(evidence: Evidence) -> Measured:
    classes, profile = evidence.summary.classes, evidence.own_profile
    if classes is None or not classes.top.tally.n:
        yield Finding("performance", "accuracy", None, _NO_EVENTS, Status.INSUFFICIENT_DATA)
        return
    yield _accuracy(classes.top.tally, profile.summary.classes if profile else None)
    if evidence.segment is not None:
        return
    yield from _each_class(performance.measure, classes, evidence)
    for name, each in classes.each.items():
        hits = classes.count(name, name)
        yield _rate("precision", name, share(hits, classes.predicted(name)), "predicted", "turned out so")
        yield _rate("recall", name, share(hits, each.tally.n_positive), "that turned out", "were predicted so")


def _accuracy(top: Tally, before: Classes | None) -> Finding | Probe:
    right = share(top.n_positive, top.n)
    reason = f"The first choice was right for {percent(right.value)} of events"
    if before is None or before.top.tally.n < 30:
        return estimated("performance", "accuracy", right, f"{reason}.")
    then = Part(before.top.tally.n_positive, before.top.tally.n)
    finding = estimated("performance", "accuracy", right, f"{reason}, against {percent(then.share)} in the reference.")
    return Probe(finding, compared(Part(top.n_positive, top.n), then), least=0.03, sides=(-1,))


def _rate(metric: str, name: str, rate: Estimate, among: str, what: str) -> Finding:
    reason = f"Of the events {among} {quoted(name)}, {percent(rate.value)} {what} ({interval(rate)})."
    finding = estimated(
        "performance", metric, rate, reason if rate.n else f"There are no events {among} {quoted(name)}."
    )
    return replace(finding, class_label=name)


def _each_class(measure: Callable[[Evidence], Measured], classes: Classes, evidence: Evidence) -> Measured:
    for name in classes.each:
        for item in measure(_against_the_rest(name, evidence)):
            finding = item.finding if isinstance(item, Probe) else item
            if finding.metric in _OF_EACH_CLASS:
                named = replace(finding, class_label=name, reason=f"{quoted(name)} against the rest: {finding.reason}")
                yield replace(item, finding=named) if isinstance(item, Probe) else named


def _against_the_rest(name: str, evidence: Evidence) -> Evidence:
    def binary(summary: Summary) -> Summary:
        return Summary(outcomes=summary.classes.each.get(name) if summary.classes else None)

    profile = evidence.profile
    return replace(
        evidence,
        summary=binary(evidence.summary),
        profile=replace(profile, summary=binary(profile.summary)) if profile else None,
        earlier=[binary(summary) for summary in evidence.earlier],
    )


def _applies(model: Model) -> bool:
    return model.task == "multiclass"


def _borrowed(measures: tuple[Measure, ...], *more: str) -> list[Metric]:
    return [metric for measure in measures for metric in measure.metrics if metric.name in (*_OF_EACH_CLASS, *more)]


_UNNORMALISED = Metric(
    "unnormalised_share",
    "Not adding up to 1",
    "Share of events whose class probabilities miss 1 by more than rounding explains.",
    "higher",
    "1 point",
    "share",
)
_OVERCONFIDENCE = Metric(
    "overconfidence",
    "Overconfidence",
    "The mean probability of the first choice, less the share of events for which it was right.",
    "either",
    "Odds off by 20%, and 1 point",
    "share",
)
_ACCURACY = Metric(
    "accuracy",
    "Accuracy",
    "Share of events whose highest-scored class happened.",
    "lower",
    "3 points below the reference",
    "share",
)
_CALIBRATION = (_OVERCONFIDENCE, *_borrowed(calibration.MEASURES, "log_loss"))
_PERFORMANCE = (_ACCURACY, *_borrowed(performance.MEASURES, "precision", "recall"))
MEASURES = (
    Measure("quality", Stage.OUTCOMES, _sums, (_UNNORMALISED,), _applies),
    Measure("calibration", Stage.OUTCOMES, _calibration, _CALIBRATION, _applies, by_segment=True),
    Measure("performance", Stage.OUTCOMES, _performance, _PERFORMANCE, _applies, by_segment=True),
)
