"""A regressor's errors, by the size of its predictions."""

from dataclasses import replace
from math import sqrt

from governance.reports.charts import Axis, Chart, Line, Mark, Points, Rule
from governance.reports.contents import WindowReport
from governance.reports.section import Section, Table
from governance.stats.regression import Bands, Errors
from governance.words import FEWEST_TO_NAME, counted, number

_HEIGHT = 270
_INTRO = (
    "An error is the outcome minus the prediction. Events are grouped by prediction into bands of about equal count. "
    "Above the diagonal, the model predicted too little; below it, too much. Intervals take events as independent."
)
_HEADS = ("Events", "Predicted", "Observed", "Bias", "MAE", "RMSE", "SD of errors")


def section(report: WindowReport) -> Section | None:
    charts, tables = [], []
    for version, summary in report.summaries.items():
        if not summary.residuals or summary.residuals.errors.n < FEWEST_TO_NAME:
            continue
        usual = report.usual(version).residuals
        bands = _bands(summary.residuals.errors)
        before = _bands(usual.errors) if usual and usual.errors.n >= FEWEST_TO_NAME else None
        charts += [replace(c, title=report.titled(c.title, version)) for c in (_means(bands), _sizes(bands, before))]
        tables.append(_table(report.titled("Errors by band of the prediction", version), bands))
    return Section("Prediction errors", [_INTRO], charts, tables) if charts else None


def _bands(errors: Errors) -> Bands:
    return errors.bands.into(min(errors.n // FEWEST_TO_NAME, 10))


def _means(bands: Bands) -> Chart:
    x = bands.centres.tolist()
    biases = [bands.error(place).estimate() for place in range(len(x))]
    y, lower, upper = (
        [centre + getattr(bias, end) for centre, bias in zip(x, biases, strict=True)]
        for end in ("value", "lower", "upper")
    )
    ends = [min(*x, *y), max(*x, *y)]
    return Chart(
        "Outcome against prediction",
        "The mean outcome against the mean prediction in each band. The table below gives the figures.",
        Axis("Mean prediction"),
        Axis("Mean outcome"),
        [Line("Calibrated", ends, ends, "reference"), Points("Bands, 95% interval", x, y, "main", lower, upper)],
        note=f"{counted(int(bands.counts.sum()), 'labelled event')}.",
        height=_HEIGHT,
    )


def _sizes(bands: Bands, before: Bands | None) -> Chart:
    def trace(of: Bands) -> tuple[list[float], list[float]]:
        return of.centres.tolist(), [of.error(place).sd for place in range(of.counts.size)]

    marks: list[Mark] = [Rule("", "y", 0.0, "reference")]
    if before:
        marks.append(Line("Reference", *trace(before), "reference"))
    return Chart(
        "Spread of errors",
        "The standard deviation of the errors in each band of the prediction.",
        Axis("Mean prediction"),
        Axis("SD of errors"),
        [*marks, Line("These events", *trace(bands)), Points("", *trace(bands))],
        note="Spread that grows with the prediction is no fault, but one margin of error will not suit every event.",
        height=_HEIGHT,
    )


def _table(title: str, bands: Bands) -> Table:
    rows = [(str(place + 1), *_cells(bands, place)) for place, n in enumerate(bands.counts) if n >= FEWEST_TO_NAME]
    note = f"Those with fewer than {FEWEST_TO_NAME} events are left out." if len(rows) < bands.counts.size else ""
    return Table(title, ("Band", *_HEADS), rows, figures=_HEADS, note=note, folded=True)


def _cells(bands: Bands, place: int) -> tuple[str, ...]:
    error, centre = bands.error(place), float(bands.centres[place])
    rmse = sqrt(bands.squared[place] / error.n)
    return f"{error.n:,}", *map(
        number, (centre, centre + error.mean, error.mean, bands.size(place).mean, rmse, error.sd)
    )
