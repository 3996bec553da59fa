"""The groups of a window's events that are also checked apart."""

from collections.abc import Iterator, Mapping
from typing import TypeVar

import numpy as np
import pyarrow as pa

from governance.config import Model
from governance.words import FEWEST_TO_NAME

T = TypeVar("T")

MOST_GROUPS = 100  # of one column, in one window
MISSING = "(missing)"


def columns(model: Model) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*model.columns.segments, *model.columns.protected]))


def split(events: pa.Table, model: Model) -> dict[str, pa.Table]:
    """Return the events of each segment, by a name such as "channel=web"."""
    present = [column for column in columns(model) if column in events.schema.names]
    return {f"{column}={level}": part for column in present for level, part in groups(events, column)}


def of_column(segments: Mapping[str, T], column: str) -> dict[str, T]:
    """Pick one column's segments from anything that is keyed by their names."""
    return {name: part for name, part in segments.items() if name.startswith(f"{column}=")}


def groups(events: pa.Table, column: str) -> Iterator[tuple[str, pa.Table]]:
    """Yield a column's largest groups in order of name, but none so small that it could point to a person."""
    if events.num_rows < FEWEST_TO_NAME:
        return
    levels = events[column].combine_chunks()
    codes = np.asarray(levels.indices.fill_null(len(levels.dictionary)))
    counts = np.bincount(codes)
    common = np.flatnonzero(counts >= FEWEST_TO_NAME)
    names = dict(zip(common.tolist(), _names(levels.dictionary, common), strict=True))
    largest = sorted(names, key=lambda code: (-counts[code], names[code]))[:MOST_GROUPS]
    kept = sorted(largest, key=names.__getitem__)
    places = np.full(counts.size, len(kept), np.uint8)  # bytes sort in linear time
    places[kept] = np.arange(len(kept))
    ordered = events.take(np.argsort(places[codes], kind="stable")[: counts[kept].sum()])
    for code, end in zip(kept, np.cumsum(counts[kept]), strict=True):
        yield names[code], ordered.slice(end - counts[code], counts[code])


def _names(dictionary: pa.Array, codes: np.ndarray) -> list[str]:
    """The code after the dictionary's last stands for an empty cell."""
    return list(pa.concat_arrays([dictionary, pa.array([MISSING], dictionary.type)]).take(codes).to_pylist())
