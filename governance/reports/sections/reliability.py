"""The reliability diagram, and where the scores behind it lie."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from governance.findings import FLAGS
from governance.reports import binning
from governance.reports.charts import Axis, Band, Boxes, Chart, Line, Mark, Points, Rule
from governance.reports.charts.axes import Scale, fit
from governance.reports.contents import WindowReport
from governance.reports.section import Section, Table
from governance.stats import calibration
from governance.stats.proportions import share
from governance.stats.tally import Tally
from governance.summaries.outcomes import Grade, Labels, Outcomes, coarse, threshold_of
from governance.words import FEWEST_TO_NAME, counted, number, percent

_RARE = 0.02  # a median score below this would crowd the deciles into one corner of a linear axis
_BINS = 25
_HEIGHT = 270
_INTRO = (
    "A calibrated model follows the diagonal. Above it, outcomes happened more often than predicted; below it, less "
    "often. The curve is the best rising fit to the outcomes (CORP). At any one score, a calibrated model's curve "
    "stays in the band 95% of the time."
)
_JEFFREYS = (
    "A small Jeffreys p means that the predicted rate is too low, and one near 1 that it is too high. The test takes "
    "outcomes to be independent, so it is reported and not judged."
)
_FIGURES = ("Events", "Positives", "Predicted", "Observed", "95% interval", "Jeffreys p")


def section(report: WindowReport) -> Section | None:
    if report.model.score_kind == "raw":
        return None
    charts, tables = [], []
    for version, summary in report.summaries.items():
        if summary.outcomes and (tally := summary.outcomes.tally).n >= FEWEST_TO_NAME:
            bins = calibration.deciles(tally)
            axis = _axis(tally, bins)
            drawn = (
                _diagram(tally, bins, axis, summary.labels),
                _scores(tally, axis, threshold_of(report.model)),
            )
            charts += [replace(chart, title=report.titled(chart.title, version)) for chart in drawn]
            by = report.model.columns.grade if summary.outcomes.grades else "decile of the score"
            tables.append(_table(report.titled(f"Outcomes by {by}", version), summary.outcomes, bins))
    return Section("Reliability", [_INTRO, *_diagnoses(report)], charts, tables) if charts else None


def _diagnoses(report: WindowReport) -> Iterator[str]:
    found = [finding for finding in report.findings if finding.check == "calibration" and finding.segment is None]
    flagged = {finding.model_version for finding in found if finding.status in FLAGS}
    for finding in found:
        if finding.metric == "diagnosis" and finding.model_version in flagged:
            yield f"{report.titled('Diagnosis', finding.model_version)}: {finding.reason}"


def diagram(tally: Tally) -> Chart:
    """Return the reliability diagram on an axis of its own."""
    bins = calibration.deciles(tally)
    return _diagram(tally, bins, _axis(tally, bins), None)


def _axis(tally: Tally, bins: calibration.Bins) -> Axis:
    """Span the deciles and all but the very highest scores."""
    median, high = tally.scores[np.searchsorted(np.cumsum(tally.counts), [0.5 * tally.n, 0.995 * tally.n])].tolist()
    top = max(high, *(rate.upper for rate in bins.rates))
    axis = Axis("Predicted probability", "log" if 0 < median < _RARE else "linear", percent=True)
    scale = fit(axis, [max(float(bins.scores[0]), 1e-6) if axis.kind == "log" else 0.0, top])
    return replace(axis, span=(scale.low, scale.high))


def _diagram(tally: Tally, bins: calibration.Bins, axis: Axis, labels: Labels | None) -> Chart:
    rates, scale = bins.rates, fit(axis, [])
    ends = [scale.low, scale.high]
    lower, upper = [rate.lower for rate in rates], [rate.upper for rate in rates]
    note = f"{counted(tally.n, 'labelled event')}, {tally.n_positive:,} of them positive."
    if labels and labels.unknown:
        note += f" Another {labels.unknown:,} have no label yet, and may differ."
    if labels and labels.invalid:
        note += f" Left out: {counted(labels.invalid, 'event')} whose label is neither outcome."
    note += f" ECE is {number(calibration.ece(tally))}; chance alone would give {number(calibration.ece_floor(tally))}."
    if axis.kind == "log":
        note += " Both axes are logarithmic, and a rate of zero is drawn at the foot."
    return Chart(
        "Reliability diagram",
        "The observed rate of positives against the predicted probability.",
        axis,
        replace(axis, title="Observed rate"),
        [
            _band(tally, scale),
            Line("Calibrated", ends, ends, "reference"),
            _curve(tally, scale.high),
            Points("Deciles, 95% interval", bins.scores.tolist(), [r.value for r in rates], "ink", lower, upper),
        ],
        note=note,
        height=_HEIGHT,
    )


def _band(tally: Tally, scale: Scale) -> Band:
    """The draws are seeded, so that a report is the same each time it is drawn."""
    tally = coarse(tally)
    lower, upper = calibration.consistency_band(tally, np.random.default_rng(0))
    steps = (np.geomspace if scale.log else np.linspace)(scale.low, scale.high, 3 * _BINS)
    shown = np.unique(tally.scores.searchsorted(steps).clip(max=tally.scores.size - 1))
    shown = shown[tally.scores[shown] <= scale.high]
    return Band("Consistency band", tally.scores[shown].tolist(), lower[shown].tolist(), upper[shown].tolist(), "ink")


def _curve(tally: Tally, top: float) -> Line:
    """Keep the ends of each level stretch, so that the size does not follow the number of scores."""
    fitted = calibration.corp(tally).fitted
    shown = (tally.scores <= top) & (fitted <= top)
    scores, fitted = tally.scores[shown], fitted[shown]
    level = np.floor(np.sqrt(fitted / top) * 1_000)  # finer than a pixel
    corners = (np.diff(level, prepend=-1) != 0) | (np.diff(level, append=-1) != 0)
    return Line("CORP curve", scores[corners].tolist(), fitted[corners].tolist())


def _scores(tally: Tally, axis: Axis, threshold: float | None) -> Chart:
    scale = fit(axis, [])
    x = (np.geomspace if scale.log else np.linspace)(scale.low, scale.high, _BINS + 1).tolist()
    negatives, positives = (
        (binning.binned(tally.scores, counts, np.array(x)) / max(counts.sum(), 1)).tolist()
        for counts in (tally.negatives, tally.positives)
    )
    marks: list[Mark] = [
        Boxes(f"Negatives (n = {tally.n_negative:,})", x[:-1], x[1:], [0.0] * _BINS, negatives, "reference"),
        Line(f"Positives (n = {tally.n_positive:,})", [x[0], *x], [0.0, *positives, 0.0], steps=True),
    ]
    if threshold is not None and scale.low <= threshold <= scale.high:
        marks.append(Rule("Threshold", "x", threshold))
    return Chart(
        "Scores by outcome",
        "Histograms of the scores of negative and of positive events.",
        axis,
        Axis("Share of each outcome", percent=True),
        marks,
        note="The less the two overlap, the better the model tells them apart.",
        height=_HEIGHT,
    )


def _table(title: str, outcomes: Outcomes, bins: calibration.Bins) -> Table:
    """Tabulate the declared grades, from the safest, or else the deciles."""
    counted_bins = zip(bins.counts.tolist(), bins.positives.tolist(), (bins.counts * bins.scores).tolist(), strict=True)
    grades = outcomes.grades or {str(place): Grade(*each) for place, each in enumerate(counted_bins, start=1)}
    rows = [_row(*each) for each in sorted(grades.items(), key=lambda each: each[1].expected / each[1].n)]
    heads = ("Grade" if outcomes.grades else "Decile", *_FIGURES)
    return Table(title, heads, rows, figures=_FIGURES, note=_JEFFREYS, folded=not outcomes.grades)


def _row(name: str, grade: Grade) -> tuple[str, ...]:
    rate, predicted = share(grade.positives, grade.n), grade.expected / grade.n
    p = calibration.jeffreys(grade.positives, grade.n, predicted)
    return (
        name,
        f"{grade.n:,}",
        f"{grade.positives:,}",
        percent(predicted),
        percent(rate.value),
        f"{percent(rate.lower)} to {percent(rate.upper)}",
        "under 0.0001" if p < 0.0001 else "over 0.9999" if p > 0.9999 else f"{p:.4f}",
    )
