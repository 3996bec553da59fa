"""A chart, and its layout."""

from collections.abc import Sequence
from dataclasses import dataclass

from governance.findings import Status
from governance.reports.charts import axes
from governance.reports.charts.axes import Axis
from governance.reports.charts.marks import Mark, Trace

_WIDTH = 360  # about a phone's, so that text is never scaled down far
_LETTER = 6.2  # the width of an average one
_LINE = 15


@dataclass(frozen=True)
class Chart:
    title: str
    description: str  # what it shows, for those who cannot see it
    x: Axis
    y: Axis
    marks: Sequence[Mark]  # from the back to the front
    note: str = ""  # printed beneath
    status: Status | None = None
    height: int = 190


@dataclass(frozen=True)
class Drawing:
    """A chart in SVG's coordinates. `left`, `right`, `top` and `bottom` bound the plot."""

    width: int
    height: int
    left: int
    right: int
    top: int
    bottom: int
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    traces: list[Trace]
    legend: dict[str, str]  # from a name to its style


def draw(chart: Chart) -> Drawing:
    extents = [mark.extent() for mark in chart.marks]
    x = axes.fit(chart.x, (value for across, _ in extents for value in across))
    y = axes.fit(chart.y, (value for _, up in extents for value in up))
    left = max(round(10 + _LETTER * max(map(len, y.ticks.values()), default=0)), 30)
    right, top = _WIDTH - 18, 24 if chart.y.title else 8
    bottom = chart.height - 6 - _LINE * (2 if chart.x.title else 1)
    start, end = (top, bottom) if chart.y.kind == "category" else (bottom, top)  # names are read downwards

    def across(value: float) -> float:
        return round(left + x.share(value) * (right - left), 1)

    def up(value: float) -> float:
        return round(start + y.share(value) * (end - start), 1)

    traced = [
        (mark.name, trace)
        for mark in chart.marks
        for trace in mark.traces(lambda a, b: f"{across(a):g} {up(b):g}")
        if trace.path
    ]
    x_ticks = _thinned([(across(tick), label) for tick, label in x.ticks.items()], right - left)
    y_ticks = [(up(tick), label) for tick, label in y.ticks.items()]
    legend: dict[str, str] = {}
    for name, trace in traced:
        if name:
            legend.setdefault(name, trace.style)
    traces = [trace for _, trace in traced]
    return Drawing(_WIDTH, chart.height, left, right, top, bottom, x_ticks, y_ticks, traces, legend)


def _thinned(ticks: list[tuple[float, str]], room: float) -> list[tuple[float, str]]:
    """Drop labels evenly until the rest do not touch."""
    needed = sum(_LETTER * len(label) + 4 for _, label in ticks)
    return ticks[:: int(needed // room) + 1]
