"""How each outcome's scores are spread, the ROC curve under its hull, and how the most extreme scores turned out."""

from collections.abc import Iterator
from dataclasses import replace
from math import nan

import numpy as np

from governance.checks.catalogue import metric
from governance.checks.reversal import Direction
from governance.checks.tallies import outcome_name
from governance.checks.variance import unbounded
from governance.config import Model
from governance.findings import Status
from governance.reports import labels
from governance.reports.charts import Axis, Band, Chart, Line, Mark, Points, Rule
from governance.reports.contents import WindowReport
from governance.reports.section import Section, Table
from governance.stats import reversal, spread
from governance.stats.tally import Tally
from governance.summaries.summary import Version
from governance.words import FEWEST_TO_NAME, listed, number, percent

_HEIGHT = 250
_INTRO = (
    "When one outcome's scores are much more spread out, it can turn up at both ends of the scale: the densities "
    "cross twice, and the ROC curve dips under its convex hull. Unequal spread alone is no fault, so only a reversal "
    "that the outcomes demonstrate is a breach."
)
_HEADS = ("Scores", "Surprise", "Events", "Surprises", "Rate", "Rate in the rest of the half")
_LARGEST_BAND = 500
_VISIBLE = 0.02  # of a gap under the hull
_SPREADS = ("mean_positive", "mean_negative", "sd_positive", "sd_negative", "sd_ratio", "brown_forsythe")


def section(report: WindowReport) -> Section | None:
    charts, tables = [], []
    for version, summary in report.summaries.items():
        tally = summary.outcomes.tally if summary.outcomes else None
        if tally is None or min(tally.n_positive, tally.n_negative) < FEWEST_TO_NAME:
            continue
        own = (f for f in report.findings if (f.metric, f.model_version) == ("rank_reversal", version))
        reverses = any(finding.status is Status.BREACH for finding in own)
        direction = Direction.of(tally, report.model)
        drawn = [*_densities(tally, report.model), _roc(tally, direction, reverses=reverses)]
        charts += [replace(chart, title=report.titled(chart.title, version)) for chart in drawn]
        tables.append(_spreads(report, version, folded=not reverses))
        if rows := _extremes(tally, direction):
            title = report.titled("Outcomes of the most extreme scores", version)
            tables.append(Table(title, _HEADS, rows, figures=_HEADS[2:], folded=not reverses))
    return Section("Variance", [_INTRO], charts, tables) if charts else None


def _spreads(report: WindowReport, version: Version, *, folded: bool) -> Table:
    found = {f.metric: f for f in report.findings if (f.check, f.model_version) == ("variance", version)}
    rows = [
        (metric(f.check, name).title, labels.value(f, f.value), labels.interval(f), f"{f.n or 0:,}")
        for name in _SPREADS
        if (f := found.get(name))
    ]
    heads = ("Measure", "Value", "95% interval", "Events")
    note = f"Positives turned out {outcome_name(report.model, positive=True)}. " if report.model.positive else ""
    note += "" if report.model.score_kind == "raw" else "Scores are on the log-odds scale."
    return Table(report.titled("Spread by outcome", version), heads, rows, heads[1:], note, folded)


def _densities(tally: Tally, model: Model) -> Iterator[Chart]:
    tally = unbounded(tally, model)
    if min(np.count_nonzero(tally.positives), np.count_nonzero(tally.negatives)) < 2:
        return
    found = spread.densities(tally)
    x, axis = found.scores.tolist(), Axis("Score" if model.score_kind == "raw" else "Log-odds of the score")
    crossings = [Rule("Crossing", "x", at) for at in found.crossings]
    crossed = f"They clearly cross at {listed([number(at, 2) for at in found.crossings])}."
    floor = max(found.positives.max(), found.negatives.max()) / 3_000

    def lines(least: float) -> list[Mark]:
        negatives, positives = (np.where(y >= least, y, nan).tolist() for y in (found.negatives, found.positives))
        names = [f"Turned out {outcome_name(model, positive=positive)}" for positive in (False, True)]
        return [Line(names[0], x, negatives, "ink"), Line(names[1], x, positives), *crossings]

    about = "The smoothed density of each outcome's scores"
    note = f"Each curve has an area of one. {crossed if crossings else 'They do not clearly cross.'}"
    yield Chart("Densities by outcome", f"{about}.", axis, Axis("Density"), lines(0), note, height=_HEIGHT)
    note = "The same curves, with their tails made visible."
    log = Axis("Density, log scale", "log")
    yield Chart("Log densities", f"{about}, on a log scale.", axis, log, lines(floor), note, height=_HEIGHT)


def _roc(tally: Tally, direction: Direction, *, reverses: bool) -> Chart:
    rising = direction.rising(tally)
    curve = reversal.roc(rising)
    points = np.array([curve.false_positives, curve.true_positives, curve.hull])
    x, y, hull = _thinned(points)
    marks: list[Mark] = [Line("", [0, 1], [0, 1], "reference"), Line("Convex hull", x, hull, "ink"), Line("ROC", x, y)]
    note = "Lower scores count as positive. " if direction.sign < 0 else ""
    if reverses and curve.gap > 0:
        marks.insert(0, Band("No threshold should sit here", *_thinned(points[:, curve.stretch]), tone="breach"))
        note += f"The shaded stretch is that of scores {direction.between(curve.scores)}."
    elif curve.gap >= _VISIBLE:
        note += f"The deepest dip is at scores {direction.between(curve.scores)}. Chance alone gives some dip."
    else:
        note += "The curve keeps close to its hull."
    if direction.threshold is not None:
        flagged = np.count_nonzero(rising.scores >= direction.threshold)
        marks.append(Points("Threshold", [points[0, flagged]], [points[1, flagged]], "warn", symbol="diamond"))
    return Chart(
        "ROC curve and its hull",
        "The share of positives against the share of negatives that each threshold flags.",
        Axis("False positive rate", percent=True, span=(0, 1)),
        Axis("True positive rate", percent=True, span=(0, 1)),
        marks,
        note,
        height=_HEIGHT,
    )


def _thinned(points: np.ndarray) -> tuple[list[float], list[float], list[float]]:
    """Keep a point for about each pixel that the curve travels, and the last."""
    x, y, hull = points[:, np.diff(np.floor(150 * (points[0] + points[1])), prepend=-1) != 0]
    return [*x, points[0, -1]], [*y, points[1, -1]], [*hull, points[2, -1]]


def _extremes(tally: Tally, direction: Direction) -> list[tuple[str, ...]]:
    bands = reversal.bands(direction.rising(tally))
    shown = [band for band in bands if band.n <= max(_LARGEST_BAND, tally.n / 20)]
    return [
        (
            direction.beyond(band),
            outcome_name(direction.model, positive=not band.high),
            f"{band.n:,}",
            f"{band.surprises:,}",
            percent(band.rate),
            percent(band.rest_rate),
        )
        for band in shown
    ]
