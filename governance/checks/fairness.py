"""How the groups of a protected column compare. A gap is described with its interval, and never called unlawful."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from governance.checks.check import Evidence, Measure, Measured, Metric, Probe, binary, estimated
from governance.checks.shares import Part
from governance.config import Model
from governance.findings import Finding, Status
from governance.runs import Stage
from governance.stats import calibration, ranking
from governance.stats.base import Estimate
from governance.stats.movement import Signal
from governance.stats.proportions import difference, ratio, share
from governance.stats.tally import Tally
from governance.summaries import segments
from governance.summaries.outcomes import threshold_of
from governance.summaries.summary import Summary
from governance.words import FEWEST_TO_NAME, interval, number, percent

_LEAST = 0.05
_YARDSTICK_SHARE, _YARDSTICK_EVENTS = 0.02, 30  # a smaller group would have the highest rate by luck


def of_selection(evidence: Evidence) -> Measured:
    model, profile = evidence.model, evidence.own_profile
    if model.threshold is None or model.adverse is None:
        reason = "Set threshold, and adverse to the side of it that harms the person, to tell who is selected."
        if model.task == "multiclass":
            reason = "A multiclass model has no threshold to select by, so its groups are only checked as segments."
        yield Finding("fairness", "selection_ratio", None, reason, Status.NOT_APPLICABLE)
        return
    for column in model.columns.protected:
        now = _selected(evidence.summary, column, model)
        then = _selected(profile.summary, column, model) if profile else {}
        if len(now) < 2:
            reason = f"Fewer than two groups of {column} have {FEWEST_TO_NAME} scored events."
            yield Finding("fairness", "selection_ratio", None, reason, Status.INSUFFICIENT_DATA, column)
            continue
        # The reference chooses the yardstick where it can, so that ratios compare from one window to the next.
        best = _most_selected({name: part for name, part in then.items() if name in now} or now)
        yield from (_selection(name, best, now, then) for name in now)


def of_errors(evidence: Evidence) -> Measured:
    for column in evidence.model.columns.protected:
        groups = segments.of_column(evidence.summary.segments, column)
        tallies = {name: group.outcomes.tally for name, group in groups.items() if group.outcomes}
        largest = max(tallies, key=lambda name: tallies[name].n, default="")
        for metric, what, statistic in _rates(evidence.model) if tallies else ():
            rates = {name: statistic(tally) for name, tally in tallies.items()}
            yield from (_gap(metric, what, name, largest, rates) for name in rates if name != largest)


def _selected(summary: Summary, column: str, model: Model) -> dict[str, Part]:
    parts = {}
    for name, group in segments.of_column(summary.segments, column).items():
        if group.inputs and (scores := group.inputs.column(model.columns.score or "")) and scores.n >= FEWEST_TO_NAME:
            above = group.inputs.above_threshold
            parts[name] = Part(scores.n - above if model.adverse == "high" else above, scores.n)
    return parts


def _most_selected(parts: dict[str, Part]) -> str:
    least = max(_YARDSTICK_SHARE * sum(part.n for part in parts.values()), _YARDSTICK_EVENTS)
    return max(parts, key=lambda name: (parts[name].n >= least, parts[name].share))


def _selection(name: str, best: str, now: dict[str, Part], then: dict[str, Part]) -> Finding | Probe:
    own, other = (share(int(now[each].hits), int(now[each].n)) for each in (name, best))
    reason = f"Of the events with {name}, {percent(own.value)} were selected"
    if name == best or not other.value:
        reason += ". The other groups are compared with it." if name == best else f", and none with {best}."
        return Finding("fairness", "selection_ratio", 1.0 if other.value else None, reason, segment=name, n=own.n)
    found = ratio(own, other)
    reason += f", against {percent(other.value)} with {best}: a ratio of {number(found.value)} ({interval(found)})."
    finding = replace(estimated("fairness", "selection_ratio", found, reason), segment=name)
    if name not in then or best not in then or not then[best].hits:
        return finding
    was = then[name].share / then[best].share
    return Probe(
        replace(finding, reason=f"{reason} In the reference it was {number(was)}."),
        _against(now[name], was * other.value, [now[best], then[name], then[best]]),
        least=_LEAST * other.value,
        part=best,
        shown=lambda rate: rate / other.value,
    )


def _against(own: Part, expected: float, sources: list[Part]) -> Signal:
    """Set a group's rate beside what the old ratio predicts, which is as uncertain as the three rates behind it."""
    expected = min(expected, 1.0)
    relative_variance = sum((part.n - part.hits + 0.5) / (part.n * (part.hits + 0.5)) for part in sources)
    rate = min(max(expected, 0.5 / sources[1].n), 1 - 0.5 / own.n)
    return Signal(own.share, expected, own.n, reference_n=(1 - rate) / (rate * relative_variance), share=True)


def _rates(model: Model) -> Iterator[tuple[str, str, Callable[[Tally], Estimate]]]:
    if (cut := threshold_of(model)) is not None:
        yield "false_positive_gap", "false positive rate", partial(ranking.false_positive_rate, threshold=cut)
        yield "false_negative_gap", "false negative rate", partial(ranking.false_negative_rate, threshold=cut)
    if model.score_kind != "raw":
        yield "calibration_gap", "observed rate less the predicted", calibration.mean_residual


def _gap(metric: str, what: str, name: str, largest: str, rates: dict[str, Estimate]) -> Finding:
    own, other = rates[name], rates[largest]
    if min(own.n, other.n) < FEWEST_TO_NAME:
        return Finding("fairness", metric, None, f"Too few outcomes are known to compare the {what}.", segment=name)
    reason = f"The {what} is {percent(own.value)} with {name}, against {percent(other.value)} with {largest}."
    return replace(estimated("fairness", metric, difference(own, other), reason), segment=name)


_SELECTION = Metric(
    "selection_ratio",
    "Selection ratio",
    "A group's share of events on the favourable side of the threshold, over that of the most selected group.",
    "either",
    "0.05 from the reference's ratio",
)
_GAPS = tuple(
    Metric(name, title, f"A group's {what}, less that of the largest group.", "either", unit="share")
    for name, title, what in (
        ("false_positive_gap", "False positive gap", "share of negatives at or above the threshold"),
        ("false_negative_gap", "False negative gap", "share of positives below the threshold"),
        ("calibration_gap", "Calibration gap", "excess of observed over predicted rate"),
    )
)
MEASURES = (
    Measure("fairness", Stage.INPUTS, of_selection, (_SELECTION,), lambda m: bool(m.columns.protected)),
    Measure("fairness", Stage.OUTCOMES, of_errors, _GAPS, lambda m: binary(m) and bool(m.columns.protected)),
)
