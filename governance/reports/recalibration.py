"""The page and the JSON record of a proposed calibration map."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from governance.findings import Status
from governance.reports import formulas
from governance.reports.charts import Axis, Chart, Line
from governance.reports.proposal import Proposal, figures_of
from governance.reports.section import Section, Table
from governance.reports.sections import reliability
from governance.reports.story import Point
from governance.reports.study import Study
from governance.stats import calibration
from governance.stats.recalibration import Knots, Map
from governance.stats.tally import Tally
from governance.words import counted, interval, number

_METHODS = {"none": "No map", "intercept": "Intercept only", "platt": "Platt", "isotonic": "Isotonic"}
_MEASURES = {
    "brier": "Brier score",
    "log_loss": "Log loss",
    "ece": "ECE",
    "ece_floor": "ECE of a calibrated model, by chance",
    "auc": "AUC",
    "observed_expected": "Observed over expected",
}


def record(proposal: Proposal) -> dict[str, Any]:
    p, gain = proposal, proposal.gain
    parts = {"fitted_on": (p.fitted, p.earlier), "judged_on": (p.judged, p.later)}
    return {
        "model": p.model.name,
        "model_version": p.version,
        "score": p.model.columns.score,
        "score_kind": p.model.score_kind,
        "recommended": p.worthwhile,
        "summary": headline(p),
        "method": p.choice.method,
        "map": formulas.as_json(p.map) if p.map and p.worthwhile else None,
        "sql": p.sql,
        "before": p.before and figures_of(p.before),
        "after": p.after and figures_of(p.after),
        "log_loss_gain": {"value": gain.value, "lower": gain.lower, "upper": gain.upper},
        "cross_validation": p.choice.losses,
        **{
            name: {"first": first.isoformat(), "last": last.isoformat(), "n": tally.n, "positives": tally.n_positive}
            for name, ((first, last), tally) in parts.items()
        },
    }


def headline(p: Proposal) -> str:
    if p.after is None:
        return "Nothing is gained: in cross-validation no map does clearly better than the scores as they are."
    name, later = _METHODS[p.choice.method], f"on {counted(p.later.n, 'later event')}"
    if not p.worthwhile:
        return f"Nothing is gained: the best map ({name}) does not lower the log loss clearly {later}."
    if p.before is None:
        return f"A map ({name}) turns these scores into probabilities, with an ECE of {_ece(p.after)} {later}."
    return f"A map ({name}) would cut the ECE from {_ece(p.before)} to {_ece(p.after)} {later}."


def study(p: Proposal) -> Study:
    zone = p.model.timezone
    spans = {"Fitted on": (p.fitted, p.earlier), "Judged on": (p.judged, p.later)}
    facts = {
        name: f"{first.astimezone(zone).date()} to {last.astimezone(zone).date()}, {counted(tally.n, 'event')}"
        for name, ((first, last), tally) in spans.items()
    }
    facts |= {"Version": p.version} if p.version else {}
    sections = [_comparison(p), _choice(p)]
    return Study("Recalibration", p.model, facts, Status.INFO, headline(p), list(_points(p)), sections)


def _points(p: Proposal) -> Iterator[Point]:
    if p.after:
        against = "" if p.before else ", against giving every event the average rate"
        yield Point(Status.INFO, "Gain", f"The log loss falls by {number(p.gain.value)} ({interval(p.gain)}){against}.")
    if p.changed:
        day = p.changed.astimezone(p.model.timezone).date()
        yield Point(Status.INFO, "Period", f"Calibration changed around {day}, so earlier events are left out.")
    if p.worthwhile and p.map and (threshold := p.model.threshold) is not None:
        moved = number(float(p.map(np.array([threshold]))[0]))
        yield Point(Status.INFO, "Threshold", f"A score of {number(threshold)} becomes a probability of {moved}.")
    left = p.after if p.worthwhile else p.before
    if left and calibration.kuiper(left).p_value < 0.001 and calibration.ece(left) > 2 * calibration.ece_floor(left):
        ratio = number(figures_of(left)["observed_expected"])
        text = (
            f"The later events stay miscalibrated (observed over expected {ratio}): they differ from the earlier ones."
        )
        yield Point(Status.WARN, "What remains", text)
    yield Point(Status.INFO, "Production", "Nothing was changed. This is only a proposal.")


def _comparison(p: Proposal) -> Section:
    sides = {name: tally for name, tally in (("Before", p.before), ("After", p.after)) if tally}
    figures = [figures_of(tally) for tally in sides.values()]
    rows = [(title, *(number(each[key], 4) for each in figures)) for key, title in _MEASURES.items()]
    charts = [replace(reliability.diagram(tally), title=name) for name, tally in sides.items()]
    intro = "These events came after all those that the map was chosen and fitted on."
    return Section("Before and after", [intro], charts, [Table("Figures", ("Measure", *sides), rows, list(sides))])


def _choice(p: Proposal) -> Section:
    intro = (
        "Each method was fitted on the events up to a point in time and tried on those that followed, up to five times "
        "over. The simplest method within a standard error of the best was chosen."
    )
    rows = [
        (_METHODS[name], number(loss, 5), "Chosen" if name == p.choice.method else "")
        for name, loss in p.choice.losses.items()
    ]
    tables = [Table("Cross-validation", ("Method", "Log loss", "Choice"), rows, ["Log loss"])]
    if not (p.map and p.worthwhile):
        return Section("The choice", [intro], tables=tables)
    scores = np.linspace(p.later.scores[0], p.later.scores[-1], 120)
    chart = Chart(
        "The map",
        "The proposed probability for each score.",
        Axis("Score as logged"),
        Axis("Probability", percent=True),
        [Line("", scores.tolist(), p.map(scores).tolist())],
        note=_formula(p.map),
    )
    return Section("The choice", [intro], [chart], tables)


def _formula(mapping: Map) -> str:
    if isinstance(mapping, Knots):
        return f"Straight lines through {counted(mapping.scores.size, 'point')}."
    of = "the score" if mapping.kind == "raw" else "the score's log-odds"
    if mapping.slope == 1:
        return f"Every score's odds are multiplied by {number(math.exp(mapping.intercept))}."
    return f"The log-odds are {number(mapping.intercept)} plus {number(mapping.slope)} times {of}."


def _ece(tally: Tally) -> str:
    return number(calibration.ece(tally), 2)
