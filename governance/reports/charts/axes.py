"""Axes: what range to show, where its ticks go, and where a value lands."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from itertools import takewhile
from typing import Literal

from governance.windows import Calendar, Length

_LARGEST = 1e300  # beyond it, the distance between two values could overflow
_TIME_STEPS = ("1h", "3h", "6h", "1d", "2d", "1w", "2w", "1mo", "3mo", "6mo", "1y", "2y", "5y", "10y", "50y")
_TIME_FORMATS = {"h": "{0.day} {0:%b %H:%M}", "d": "{0.day} {0:%b}", "w": "{0.day} {0:%b}", "mo": "{0:%b %Y}"}
_LONGEST_LABEL = 20


@dataclass(frozen=True)
class Axis:
    title: str = ""
    kind: Literal["linear", "log", "time", "category"] = "linear"  # times are POSIX seconds
    percent: bool = False  # values are shares
    span: tuple[float, float] | None = None  # by default, enough for every mark
    categories: Sequence[str] = ()  # at 0, 1, 2 and so on
    zone: tzinfo = UTC


@dataclass(frozen=True)
class Scale:
    """An axis that has been fitted to its marks."""

    low: float
    high: float
    ticks: dict[float, str]
    log: bool = False

    def share(self, value: float) -> float:
        """Return how far along the axis a value lies. One beyond an end is drawn at that end."""
        value = min(max(value, self.low), self.high)
        if self.log:
            return (math.log(value) - math.log(self.low)) / (math.log(self.high) - math.log(self.low))
        return (value - self.low) / (self.high - self.low)


def fit(axis: Axis, values: Iterable[float]) -> Scale:
    if axis.kind == "category":
        names = {float(place): _shortened(name) for place, name in enumerate(axis.categories)}
        return Scale(-0.5, max(len(names), 1) - 0.5, names)
    usable = [v for v in axis.span or values if abs(v) < _LARGEST and (v > 1 / _LARGEST or axis.kind != "log")]
    low, high = min(usable, default=1.0), max(usable, default=1.0)
    if axis.kind == "time":
        return _time(low, max(high, low + 3_600), axis.zone)
    return _log(low, high, axis) if axis.kind == "log" else _linear(low, high, axis)


def round_step(least: float) -> float:
    """Return the smallest of 1, 2 and 5 times a power of ten that is at least this large."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(times * power for times in (1, 2, 5, 10) if times * power >= least * (1 - 1e-9))


def _linear(low: float, high: float, axis: Axis) -> Scale:
    if high - low <= max(abs(high) * 1e-12, 1 / _LARGEST):
        margin = abs(high) / 10 if abs(high) > 1 / _LARGEST else 0.01
        low, high = (low - margin if low else 0.0), high + margin
    step = round_step((high - low) / 6)
    if axis.span is None:
        low, high = math.floor(low / step + 1e-9) * step, math.ceil(high / step - 1e-9) * step
    ticks = [place * step for place in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]
    return Scale(low, high, {tick: _label(tick, axis, largest=max(-low, high)) for tick in ticks})


def _log(low: float, high: float, axis: Axis) -> Scale:
    first = math.floor(math.log10(low))
    last = max(math.ceil(math.log10(high)), first + 1)
    ticks = [10.0**power for power in range(last, first - 1, -math.ceil((last - first) / 5))]
    return Scale(10.0**first, 10.0**last, {tick: _label(tick, axis, largest=tick) for tick in ticks}, log=True)


def _time(low: float, high: float, zone: tzinfo) -> Scale:
    lengths = [Length.parse(step) for step in _TIME_STEPS]
    step = next((each for each in lengths if (high - low) / each.nominal.total_seconds() <= 5), lengths[-1])
    starts = (window.start for window in Calendar(step, zone).since(datetime.fromtimestamp(low, UTC)))
    ticks = [start for start in takewhile(lambda start: start.timestamp() <= high, starts) if start.timestamp() >= low]
    written = _TIME_FORMATS.get(step.unit, "{0:%Y}")
    return Scale(low, high, {tick.timestamp(): written.format(tick.astimezone(zone)) for tick in ticks})


def _label(tick: float, axis: Axis, *, largest: float) -> str:
    if axis.percent:
        return f"{100 * tick:.10g}%"
    for size, suffix in ((1e9, "bn"), (1e6, "m"), (1e3, "k")):
        if tick and 10 * size <= largest < 1e13:
            return f"{tick / size:,.12g}{suffix}"
    return f"{tick:,.12g}"


def _shortened(name: str) -> str:
    """Cut from the middle, since long names often differ only at the end."""
    return name if len(name) <= _LONGEST_LABEL else f"{name[: _LONGEST_LABEL - 8]}…{name[-7:]}"
