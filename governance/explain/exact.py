"""Exact SHAP values of sums of trees and of columns, with the event's own columns as the players."""

from collections.abc import Iterator, Sequence
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from governance.explain import walk
from governance.explain.models.base import Term
from governance.explain.records import Floats
from governance.explain.trees import Bools, Ints, Tree

_PROBES = 200
_FEATURES_A_CALL = 25
PYTHON_LEAVES = 100_000  # rows times leaves that plain Python walks in about the time that Numba takes to start


def exact_values(terms: Sequence[Term], rows: Any, background: Any, shape: tuple[int, int, int]) -> Floats | None:
    """Return [rows, features, outputs], or None if a Pipeline makes one column out of several features."""
    total = np.zeros(shape[::-1])
    for term in terms:
        ours, theirs = term.encode(rows), term.encode(background)
        owners = _owners(term, (background, rows), np.vstack([theirs, ours])) if term.mixes else np.arange(shape[1])
        if owners is None:
            return None
        if isinstance(term.structure, np.ndarray):
            moves = (ours - theirs.mean(axis=0)).T * term.weight
            for output, coefficients in zip(total, term.structure.T, strict=True):
                np.add.at(output, owners, moves * coefficients[:, None])
        else:
            route = _compiled() if _worth_compiling(term.structure, len(ours)) else walk
            route.add_values(term.structure, term.weight, owners, ours, theirs, total)
    return total.T


def prepare(terms: Sequence[Term], rows: int) -> None:
    """Start Numba, if this many rows will need it."""
    for term in terms:
        if not isinstance(term.structure, np.ndarray) and _worth_compiling(term.structure, rows):
            _compiled().warm_up(term.structure, rows)


def _worth_compiling(trees: Sequence[Tree], rows: int) -> bool:
    return rows * sum(tree.leaves for tree in trees) > PYTHON_LEAVES


def _compiled() -> ModuleType:
    return import_module("governance.explain.compiled")


def _same(first: Floats, second: Floats) -> Bools:
    return np.isclose(first, second, rtol=1e-12, atol=0, equal_nan=True)


def _owners(term: Term, frames: tuple[Any, Any], encoded: Floats) -> Ints | None:
    """Find the feature behind each encoded column, by shifting one feature at a time down the rows.

    A column that moves with a feature, row for row, is made from it alone. This needs no knowledge of the steps.
    """
    import pandas as pd

    varying = ~_same(encoded, encoded[0])
    places = np.union1d(np.arange(min(_PROBES, len(encoded))), varying.argmax(axis=0))
    probes, before = pd.concat(frames).take(places).reset_index(drop=True), encoded[places]
    shift = np.roll(np.arange(len(places)), 1)
    owners = np.zeros(encoded.shape[1], np.int64)  # a constant column contributes nothing, whoever owns it
    unowned = np.asarray(varying.any(axis=0))
    for feature, after in enumerate(_each_shifted(term, probes, shift)):
        moved = ~_same(after, before).all(axis=0)
        if not _same(after[:, moved], before[shift][:, moved]).all():
            return None
        owners[moved], unowned[moved] = feature, False
    return None if unowned.any() else owners


def _each_shifted(term: Term, probes: Any, shift: Ints) -> Iterator[Floats]:
    """Encode the probes once for each feature, with that one shifted. A call costs more than its rows do."""
    rows = np.arange(len(probes))
    for start in range(0, probes.shape[1], _FEATURES_A_CALL):
        names = probes.columns[start : start + _FEATURES_A_CALL]
        stacked = probes.take(np.tile(rows, len(names))).reset_index(drop=True)
        for name in names:
            stacked[name] = probes[name].array.take(np.concatenate([shift if n == name else rows for n in names]))
        yield from np.split(term.encode(stacked), len(names))
