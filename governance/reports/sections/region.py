"""The operating region over two features, and what resampling does to a fit."""

from collections.abc import Iterator
from itertools import pairwise, product
from math import nan

import numpy as np

from governance.reports.charts import Axis, Band, Chart, Line, Mark, Tone
from governance.reports.section import Table
from governance.stats.base import Floats
from governance.summaries.logged import Terms
from governance.summaries.region import Map, Region, Resampled
from governance.words import counted, number, percent

_CORNERS = ((0, 0), (0, 1), (1, 1), (1, 0), (0, 0))  # once round a cell
_HEADS = ("Rows", "Positives", "Median width", "SE of log-odds", "Mean score", "Observed / expected", "Brier")
_RESAMPLING = (
    "A logistic stand-in, fitted three ways and judged on the rows as they are. Copying the rarer outcome shrinks the "
    "standard errors without adding information, and dropping the commoner one widens them. Both move the scores away "
    "from the event rate, which changes the widths too."
)


def parts(region: Region, about: Terms) -> Iterator[Chart | Table]:
    if region.fit.map:
        yield _chart(region.fit.map, region, about)
    if region.fit.resampled:
        rows = [(name.capitalize(), *_cells(fit)) for name, fit in region.fit.resampled.items()]
        yield Table("Balancing the rare outcome", ("Data", *_HEADS), rows, _HEADS, _RESAMPLING)


def boundary(x: Floats, y: Floats, heights: np.ndarray) -> tuple[list[float], list[float]]:
    """Trace where heights on a grid pass nil, as short lines with NaN between them."""
    table, points = heights.astype(np.float64), []
    for row, column in product(range(y.size - 1), range(x.size - 1)):
        corners = [(x[column + right], y[row + up], table[row + up, column + right]) for up, right in _CORNERS]
        crossings = [
            (float(x0 + (x1 - x0) * h0 / (h0 - h1)), float(y0 + (y1 - y0) * h0 / (h0 - h1)))
            for (x0, y0, h0), (x1, y1, h1) in pairwise(corners)
            if h0 < 0 <= h1 or h1 < 0 <= h0
        ]
        for start, end in zip(crossings[::2], crossings[1::2], strict=False):
            points += [start, end, (nan, nan)]
    return [across for across, _ in points], [up for _, up in points]


def _chart(drawn: Map, region: Region, about: Terms) -> Chart:
    wide = f"Wider than {number(about.max_width)}" if about.max_width else "No bounded interval"
    marks: list[Mark] = [
        _area("Operating region", drawn, drawn.supported & drawn.narrow, "ok"),
        _area(wide, drawn, drawn.supported & ~drawn.narrow, "warn"),
        _area("Unfamiliar inputs", drawn, ~drawn.supported, "reference"),
    ]
    if drawn.past is not None:
        name = "Even odds" if about.threshold is None else "Decision boundary"
        marks.append(Line(name, *boundary(drawn.x, drawn.y, drawn.past)))
    outside = f"{percent(region.outside / region.n)} of {counted(region.n, 'event')} lay outside. " if region.n else ""
    return Chart(
        "Operating region",
        "Where intervals are narrow enough and inputs are like those that were fitted, over two features.",
        Axis(drawn.features[0], span=(float(drawn.x[0]), float(drawn.x[-1]))),
        Axis(drawn.features[1], span=(float(drawn.y[0]), float(drawn.y[-1]))),
        marks,
        note=f"{outside}Drawn from {counted(region.fit.rows, 'row')}. {drawn.note}".strip(),
        height=300,
    )


def _area(name: str, drawn: Map, cells: np.ndarray, tone: Tone) -> Band:
    """Fill some cells, with one box for each run of them along a row."""
    across, up = (drawn.x[1] - drawn.x[0]) / 2, (drawn.y[1] - drawn.y[0]) / 2
    rows, edges = np.nonzero(np.diff(cells, axis=1, prepend=False, append=False))
    left, right, middle = drawn.x[edges[::2]] - across, drawn.x[edges[1::2] - 1] + across, drawn.y[rows[::2]]
    x = np.column_stack([left, right, np.full(left.size, nan)]).ravel()
    return Band(name, x.tolist(), np.repeat(middle - up, 3).tolist(), np.repeat(middle + up, 3).tolist(), tone)


def _cells(fit: Resampled) -> tuple[str, ...]:
    widths = map(number, (fit.width_median, fit.log_odds_error))
    calibration = percent(fit.mean_score), number(fit.observed_expected.value), number(fit.brier)
    return f"{fit.rows:,}", f"{fit.positives:,}", *widths, *calibration
