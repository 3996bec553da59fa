"""Turn events back into what a model was trained on."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from governance.errors import InputError, suggest
from governance.explain.records import Floats, Recipe

Levels = Mapping[str, Sequence[Any]]  # for each categorical feature, its values in training


def match(names: Sequence[str] | None, count: int | None, recipe: Recipe) -> tuple[str, ...]:
    """Return the event column for each of the model's inputs: by name, or in order if it has no names."""
    columns = recipe.numeric + recipe.categorical
    if names is None:
        names = recipe.order or columns
        if count is not None and count != len(names):
            raise InputError(
                f"{recipe.name} takes {count} unnamed features, but {len(names)} are configured. "
                "List its inputs in order as explain.features."
            )
    found = find(names, columns)
    for name, column in zip(names, found, strict=True):
        if column is None:
            raise InputError(
                f"{recipe.name} needs the feature {name!r}, which is not in columns.numeric or columns.categorical. "
                + suggest(name, columns)
            )
    return tuple(filter(None, found))


def find(names: Sequence[str], columns: Sequence[str]) -> list[str | None]:
    """Return the column that each of a model's names stands for."""
    known = {_fold(column): column for column in columns} | {column: column for column in columns}
    return [known.get(name) or known.get(_fold(name)) for name in names]


def _fold(name: str) -> str:
    """LightGBM saves a space as an underscore, and databases change case."""
    return name.replace(" ", "_").casefold()


def _key(value: Any) -> Any:
    """Make 1, 1.0, "1" and True the same level."""
    if isinstance(value, str) and value.lower() in ("true", "false"):
        return float(value.lower() == "true")
    try:
        return number if math.isfinite(number := float(value)) and abs(number) < 2**53 else str(value)
    except (TypeError, ValueError):
        return str(value)


def position(value: Any, levels: Sequence[Any]) -> int | None:
    return _positions([value], levels)[0]


def _positions(values: Sequence[Any], levels: Sequence[Any]) -> list[int | None]:
    exact = {str(level): code for code, level in enumerate(levels)}
    alike = {_key(level): code for code, level in enumerate(levels)}
    return [exact.get(str(value), alike.get(_key(value))) for value in values]


def _view(array: pa.Array, dtype: type[np.generic]) -> NDArray[Any]:
    """Arrow's own conversion would import pandas, which takes longer than one explanation."""
    return np.frombuffer(array.buffers()[1] or b"", dtype, array.offset + len(array))[array.offset :]


def _nulls(array: pa.Array) -> NDArray[np.bool_]:
    return _view(array.is_null().cast(pa.uint8()), np.bool_)


def _distinct(column: pa.ChunkedArray) -> tuple[list[Any], NDArray[np.intp]]:
    """Return the values that occur, and each row's place among them; -1 where it is missing."""
    if not pa.types.is_dictionary(column.type):
        numbers = as_numbers(column)
        values, places = np.unique(numbers, return_inverse=True)
        return values[~np.isnan(values)].tolist(), np.where(np.isnan(numbers), -1, places)
    levels = column.combine_chunks()
    places = _view(levels.indices, np.int32).astype(np.intp)
    if levels.null_count:
        places[_nulls(levels)] = -1
    return levels.dictionary.to_pylist(), places


def as_numbers(column: pa.ChunkedArray) -> Floats:
    """Return numbers as they are, and levels as the numbers that they spell. Other text is invalid."""
    if not pa.types.is_dictionary(column.type):
        cells = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
        return (
            np.where(_nulls(cells), np.nan, _view(cells, np.float64)) if cells.null_count else _view(cells, np.float64)
        )
    values, places = _distinct(column)
    return np.array([*(key if isinstance(key, float) else np.inf for key in map(_key, values)), np.nan])[places]


def as_codes(column: pa.ChunkedArray, levels: Sequence[Any]) -> Floats:
    """Return each row's position among the training levels. As in pandas, an unseen level is missing."""
    values, places = _distinct(column)
    return np.array([*_positions(values, levels), None], dtype=float)[places]


def as_values(column: pa.ChunkedArray, levels: Sequence[Any]) -> NDArray[Any]:
    """Return each row's level in the type that it had in training, as far as that is known."""
    values, places = _distinct(column)
    known = [level for level in levels if level is not None and level == level]
    textual = any(isinstance(level, str) for level in known or map(_key, values))
    unseen = str if textual else _key
    found = zip(values, _positions(values, known), strict=True)
    restored = [unseen(value) if code is None else known[code] for value, code in found]
    restored.append(None if any(level is None for level in levels) else np.nan)
    return np.array(restored, dtype=object if any(isinstance(v, str) for v in restored) or textual else float)[places]


def matrix(events: pa.Table, levels: Levels, name: str) -> Floats:
    """Return a column for each feature, with codes for those that have levels."""
    inputs = np.empty((events.num_rows, events.num_columns), order="F")
    for place, (feature, column) in enumerate(zip(events.column_names, events.columns, strict=True)):
        inputs[:, place] = as_codes(column, levels[feature]) if feature in levels else as_numbers(column)
        if pa.types.is_dictionary(column.type) and np.isinf(inputs[:, place]).any():
            raise InputError(
                f"Column {feature!r} holds text, but {name} takes numbers and does not say how it was coded. "
                f"List its levels in the order of their codes as explain.categories.{feature}."
            )
    return inputs


def readable(events: pa.Table) -> NDArray[np.bool_]:
    """Mark the rows without an invalid number. What the model was given in its place is not known."""
    rows = np.ones(events.num_rows, bool)
    for column in events.columns:
        if not pa.types.is_dictionary(column.type):
            rows &= ~np.isinf(as_numbers(column))
    return rows
