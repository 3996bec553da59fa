"""What a chart can show. Each mark knows its extent and traces itself as SVG paths. NaN leaves a gap."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import inf, isnan
from typing import Literal

Tone = Literal["main", "reference", "ink", "breach", "warn", "ok"]
Values = Sequence[float]
Place = Callable[[float, float], str]  # from data to a point of a path
Extent = tuple[Values, Values]

_SHADES = 7  # as many as the style sheet has
_SYMBOLS = {
    "dot": "m-2.2 0a2.2 2.2 0 1 0 4.4 0a2.2 2.2 0 1 0-4.4 0",
    "diamond": "m0-3.2l3.2 3.2-3.2 3.2-3.2-3.2z",
    "triangle": "m0-3.3l3.1 5.4h-6.2z",
}


@dataclass(frozen=True)
class Trace:
    style: str  # CSS classes
    path: str


@dataclass(frozen=True)
class Line:
    name: str  # for the legend, which leaves out a mark that has none
    x: Values
    y: Values
    tone: Tone = "main"
    steps: bool = False  # each y holds until the next x

    def extent(self) -> Extent:
        return self.x, self.y

    def traces(self, place: Place) -> Iterator[Trace]:
        yield Trace(f"line {self.tone}", "".join(self._stretch(run, place) for run in _unbroken(self.x, self.y)))

    def _stretch(self, points: list[tuple[float, ...]], place: Place) -> str:
        if self.steps:
            corners = [(x, y) for (x, _), (_, y) in zip(points[1:], points, strict=False)]
            points = [points[0], *(point for pair in zip(corners, points[1:], strict=True) for point in pair)]
        return "M" + "L".join(place(*point) for point in points)


@dataclass(frozen=True)
class Band:
    name: str
    x: Values
    lower: Values
    upper: Values
    tone: Tone = "main"

    def extent(self) -> Extent:
        return self.x, [*self.lower, *self.upper]

    def traces(self, place: Place) -> Iterator[Trace]:
        outlines = (
            [place(x, lower) for x, lower, _ in run] + [place(x, upper) for x, _, upper in reversed(run)]
            for run in _unbroken(self.x, self.lower, self.upper)
        )
        yield Trace(f"band {self.tone}", "".join(f"M{'L'.join(outline)}z" for outline in outlines))


@dataclass(frozen=True)
class Points:
    name: str
    x: Values
    y: Values
    tone: Tone = "main"
    lower: Values = ()  # the ends of each point's error bar
    upper: Values = ()
    shades: Values = ()  # a colour value for each point, from 0 to 1
    symbol: Literal["dot", "diamond", "triangle"] = "dot"

    def extent(self) -> Extent:
        return self.x, [*self.y, *self.lower, *self.upper]

    def traces(self, place: Place) -> Iterator[Trace]:
        points = zip(self.x, self.y, strict=True)
        symbols = ["" if isnan(x) or isnan(y) else f"M{place(x, y)}{_SYMBOLS[self.symbol]}" for x, y in points]
        yield from _shaded(f"point {self.symbol} {self.tone}", symbols, self.shades)
        if self.lower:
            errors = (error for run in _unbroken(self.x, self.lower, self.upper) for error in run)
            yield Trace(f"whisker {self.tone}", "".join(f"M{place(x, a)}L{place(x, b)}" for x, a, b in errors))


@dataclass(frozen=True)
class Boxes:
    """Rectangles: the bars of a histogram, or the cells of a map."""

    name: str
    left: Values
    right: Values
    bottom: Values
    top: Values
    tone: Tone = "main"
    shades: Values = ()  # a colour value for each box, from 0 to 1

    def extent(self) -> Extent:
        return [*self.left, *self.right], [*self.bottom, *self.top]

    def traces(self, place: Place) -> Iterator[Trace]:
        boxes = [
            "" if any(map(isnan, (a, b, c, d))) else f"M{place(a, c)}L{place(b, c)} {place(b, d)} {place(a, d)}z"
            for a, b, c, d in zip(self.left, self.right, self.bottom, self.top, strict=True)
        ]
        return _shaded(f"box {self.tone}", boxes, self.shades)


@dataclass(frozen=True)
class Rule:
    """A dashed line across the whole chart, at one value of an axis."""

    name: str
    axis: Literal["x", "y"]
    at: float
    tone: Tone = "ink"

    def extent(self) -> Extent:
        return ([self.at], []) if self.axis == "x" else ([], [self.at])

    def traces(self, place: Place) -> Iterator[Trace]:
        ends = (place(self.at, end) if self.axis == "x" else place(end, self.at) for end in (-inf, inf))
        yield Trace(f"rule {self.tone}", "M" + "L".join(ends))


Mark = Line | Band | Points | Boxes | Rule


def bars(
    name: str,
    ends: Values,
    tone: Tone = "main",
    *,
    starts: Values = (),
    horizontal: bool = False,
    slot: tuple[int, int] = (0, 1),
) -> Boxes:
    """Return a bar for each place on a category axis. `starts` floats them; a `slot` of (0, 2) is the first of two."""
    width = 0.76 / slot[1]
    near = [place - 0.38 + slot[0] * width for place in range(len(ends))]
    far, starts = [edge + width for edge in near], starts or [0.0] * len(ends)
    return Boxes(name, starts, ends, near, far, tone) if horizontal else Boxes(name, near, far, starts, ends, tone)


def _unbroken(*columns: Values) -> Iterator[list[tuple[float, ...]]]:
    runs = groupby(zip(*columns, strict=True), key=lambda row: any(map(isnan, row)))
    return (list(rows) for is_gap, rows in runs if not is_gap)


def _shaded(style: str, paths: Iterable[str], shades: Values) -> Iterator[Trace]:
    """Join the shapes of one colour into one path, which keeps a chart of thousands small."""
    by_style = defaultdict(list)
    for place, path in enumerate(paths):
        shade = shades[place] if shades and not isnan(shades[place]) else None
        suffix = "" if shade is None else f" shade-{round(min(max(shade, 0), 1) * (_SHADES - 1))}"
        by_style[style + suffix].append(path)
    return (Trace(each, "".join(joined)) for each, joined in by_style.items())


def or_gap(value: float | None) -> float:
    return float("nan") if value is None else value
