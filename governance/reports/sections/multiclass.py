"""A multiclass model's reliability, class by class, and which classes it confuses."""

from dataclasses import replace

from governance.reports.charts import Axis, Chart, Line, Points
from governance.reports.contents import WindowReport
from governance.reports.section import Section, Table
from governance.stats import calibration
from governance.stats.tally import Tally
from governance.summaries.classes import Classes
from governance.words import counted, number, percent, quoted

_MOST_DRAWN = 8
_WIDEST_MATRIX = 12
_MOST_PAIRS = 30
_INTRO = (
    "The first choice is the class with the highest score. In each diagram a calibrated model follows the diagonal: "
    "above it the class happened more often than predicted, and below it less often."
)


def section(report: WindowReport) -> Section | None:
    charts, tables = [], []
    for version, summary in report.summaries.items():
        if (classes := summary.classes) and classes.top.tally.n:
            drawn = [] if report.model.score_kind == "raw" else _diagrams(classes)
            charts += [replace(chart, title=report.titled(chart.title, version)) for chart in drawn]
            table = _matrix(classes) if len(classes.each) <= _WIDEST_MATRIX else _pairs(classes)
            tables.append(replace(table, title=report.titled(table.title, version)))
    return Section("Classes", [_INTRO], charts, tables) if tables else None


def _diagrams(classes: Classes) -> list[Chart]:
    """Draw the first choice, and then the classes that are furthest from calibrated."""
    tallies = {name: each.tally for name, each in classes.each.items()}
    worst = sorted(tallies, key=lambda name: -calibration.ece(tallies[name]))[:_MOST_DRAWN]
    each = [_diagram(f"Class {quoted(name)}", tally) for name, tally in tallies.items() if name in worst]
    return [_diagram("First choice", classes.top.tally), *each]


def _diagram(title: str, tally: Tally) -> Chart:
    bins = calibration.deciles(tally)
    rates = bins.rates
    lower, upper = [rate.lower for rate in rates], [rate.upper for rate in rates]
    ends = [0.0, max(*upper, float(bins.scores[-1]))]
    return Chart(
        title,
        "How often it happened against the probability that it was given, by decile of that probability.",
        Axis("Predicted probability", percent=True),
        Axis("Observed rate", percent=True),
        [
            Line("Calibrated", ends, ends, "reference"),
            Points("Deciles, 95% interval", bins.scores.tolist(), [rate.value for rate in rates], "main", lower, upper),
        ],
        note=f"Expected {number(float(bins.counts @ bins.scores))} times in {counted(tally.n, 'event')}, "
        f"and happened {counted(tally.n_positive, 'time')}.",
        height=230,
    )


def _matrix(classes: Classes) -> Table:
    def rate(name: str, n: int) -> str:
        return percent(classes.count(name, name) / n) if n else ""

    names = list(classes.each)
    heads = ("What happened", *(f"Predicted {name}" for name in names), "Recall")
    rows = [
        (actual, *(f"{classes.count(actual, name):,}" for name in names), rate(actual, each.tally.n_positive))
        for actual, each in classes.each.items()
    ]
    precision = ("Precision", *(rate(name, classes.predicted(name)) for name in names), "")
    return Table("Confusion matrix", heads, [*rows, precision], figures=heads[1:])


def _pairs(classes: Classes) -> Table:
    cells = [
        (n, actual, name) for actual, row in classes.confusion.items() for name, n in row.items() if name != actual
    ]
    rows = [
        (actual, predicted, f"{n:,}", percent(n / classes.each[actual].tally.n_positive))
        for n, actual, predicted in sorted(cells, reverse=True)[:_MOST_PAIRS]
    ]
    heads = ("What happened", "Predicted", "Events", "Share of what happened")
    return Table("The commonest confusions", heads, rows, figures=heads[2:])
