"""The dots of the beeswarm and dependence charts, made while the events are still at hand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from governance.events import numbers
from governance.stats.base import Floats
from governance.stats.swarm import Mask, bunches, ranks, strongest_interaction, typical
from governance.words import FEWEST_TO_NAME, number

MOST_FEATURES = 12
_MOST_CURVES, _MOST_PARTNERS, _MOST_LEVELS = 6, 30, 8
_SWARM_DOTS, _CURVE_DOTS = 80, 30


@dataclass(frozen=True)
class Series:
    """A feature's values against its contributions, for some of the events."""

    name: str
    values: list[float]  # for a category, places among its levels
    contributions: list[float]


@dataclass(frozen=True)
class Curve:
    levels: list[str]  # empty for a number
    partner: str | None  # the feature that interacts with it most
    series: list[Series]
    missing: float | None  # the contribution where the feature is empty


@dataclass(frozen=True)
class Dots:
    swarms: dict[str, Series]  # the most important first; values are ranks, or NaN for a category
    curves: dict[str, Curve]

    @classmethod
    def of(cls, events: pa.Table, features: Sequence[str], contributions: Floats, *, curves: bool) -> "Dots":
        sizes = np.abs(contributions).mean(axis=0)
        leading = {features[i]: contributions[:, i] for i in np.argsort(-sizes, kind="stable") if sizes[i] > 0}
        columns = {name: _Column.of(events, name) for name in list(leading)[:_MOST_PARTNERS]}
        swarms = {name: _swarm(columns[name], leading[name]) for name in list(leading)[:MOST_FEATURES]}
        drawn = {name: _curve(name, columns, leading[name]) for name in list(leading)[: _MOST_CURVES * curves]}
        return cls(swarms, {name: curve for name, curve in drawn.items() if curve.series})


@dataclass(frozen=True)
class _Column:
    values: Floats  # NaN for a level that is too rare to name
    empty: Mask
    levels: list[str] | None

    @classmethod
    def of(cls, events: pa.Table, name: str) -> "_Column":
        if name not in events.schema.names:  # a logged contribution may be of something that is not logged
            return cls(np.full(events.num_rows, np.nan), np.zeros(events.num_rows, np.bool_), [])
        if not pa.types.is_dictionary(events[name].type):
            return cls(numbers(events, name), np.isnan(numbers(events, name)), None)
        column = events[name].combine_chunks()
        names, codes = column.dictionary.to_pylist(), np.asarray(column.indices.fill_null(-1))
        counts = np.bincount(codes[codes >= 0], minlength=len(names))
        named = sorted(np.flatnonzero(counts >= FEWEST_TO_NAME), key=lambda code: (-counts[code], names[code]))
        shown = sorted(named[:_MOST_LEVELS], key=names.__getitem__)
        places = np.full(len(names) + 1, np.nan)
        places[shown] = np.arange(len(shown))
        return cls(places[codes], codes < 0, [names[code] for code in shown])

    def splits(self, name: str) -> Iterator[tuple[str, Mask]]:
        """Yield each way of parting the events in two, with the name of one side."""
        for place, level in enumerate(self.levels or ()):
            yield f"{name} is {level}", self.values == place
        known = self.values[np.isfinite(self.values)]
        if self.levels is None and known.size >= 2 * FEWEST_TO_NAME:
            for cut in sorted({float(f"{quartile:.4g}") for quartile in np.quantile(known, [0.25, 0.5, 0.75])}):
                yield f"{name} above {number(cut, 4)}", self.values > cut


def _swarm(column: _Column, contributions: Floats) -> Series:
    shades = ranks(column.values) if column.levels is None else np.full(contributions.size, np.nan)
    groups = bunches(contributions, np.ones(contributions.size, np.bool_), FEWEST_TO_NAME, _SWARM_DOTS)
    known = [shades[group][np.isfinite(shades[group])] for group in groups]
    values = [float(each.mean()) if each.size >= FEWEST_TO_NAME else np.nan for each in known]
    return Series("", values, [typical(contributions[group]) for group in groups])


def _curve(name: str, columns: dict[str, _Column], contributions: Floats) -> Curve:
    column = columns[name]
    splits = {(other, side): mask for other in columns if other != name for side, mask in columns[other].splits(other)}
    even = {key: mask for key, mask in splits.items() if 0.05 < mask.mean() < 0.95}
    best = strongest_interaction(column.values, contributions, even.items())
    sides = {"Other events": ~even[best], best[1]: even[best]} if best else {"": np.ones(contributions.size, np.bool_)}
    series = [_series(side, column, contributions, mask) for side, mask in sides.items()]
    missing = typical(contributions[column.empty]) if column.empty.sum() >= FEWEST_TO_NAME else None
    return Curve(column.levels or [], best and best[0], series if any(each.values for each in series) else [], missing)


def _series(name: str, column: _Column, contributions: Floats, among: Mask) -> Series:
    values = column.values
    known = among & np.isfinite(values)
    distinct = np.unique(values[np.isfinite(values)])
    if distinct.size <= _CURVE_DOTS:  # a dot between two levels would stand for neither
        parts = (bunches(contributions, known & (values == each), FEWEST_TO_NAME, 3) for each in distinct)
        groups = [group for part in parts for group in part]
    else:
        groups = bunches(values, known, FEWEST_TO_NAME, _CURVE_DOTS)
    return Series(name, [typical(values[g]) for g in groups], [typical(contributions[g]) for g in groups])
