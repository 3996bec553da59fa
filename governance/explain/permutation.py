"""SHAP values of a model that can only be called, through shap."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import numba
import numpy as np
import pandas as pd

from governance.explain.records import Floats

_COALITIONS = 512  # for each event; up to 9 features, that is all of them


def _uncompiled_shap() -> Any:
    """In every new process shap would spend seconds compiling loops that run as fast without."""
    before, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, True
    try:
        return import_module("shap")
    finally:
        numba.config.DISABLE_JIT = before


shap = _uncompiled_shap()


def permutation_values(raw: Callable[[Any], Floats], rows: Any, background: Any) -> Floats:
    """Return [rows, features, outputs]. An event's values do not depend on which others are explained with it."""
    both = pd.concat([pd.DataFrame(background), pd.DataFrame(rows)], ignore_index=True)
    width = both.shape[1]
    # shap mixes numbers only, and takes close ones as equal. So it mixes codes, which stand for cells of any type.
    distinct = [np.unique(pd.factorize(both[name])[0], return_index=True, return_inverse=True) for name in both]
    cells = {name: both[name].take(first) for name, (_, first, _) in zip(both, distinct, strict=True)}
    codes = np.column_stack([places for _, _, places in distinct]).astype(float)

    def call(mixed: Floats) -> Floats:
        picked = zip(cells.items(), mixed.T.astype(int), strict=True)
        frame = pd.DataFrame({name: cell.take(places).reset_index(drop=True) for (name, cell), places in picked})
        return raw(frame.to_numpy() if isinstance(rows, np.ndarray) else frame)

    # Without max_samples, shap would cut the background to 100 rows.
    masker = shap.maskers.Independent(codes[: len(background)], max_samples=len(background))

    def explain(row: Floats) -> Floats:
        if 2**width <= _COALITIONS:
            explainer = shap.ExactExplainer(call, masker)
        else:
            explainer = shap.PermutationExplainer(call, masker, seed=0)
        found = explainer(row[None], max_evals=max(_COALITIONS, 4 * (2 * width + 1)), silent=True)
        return np.reshape(found.values, (width, -1))

    return np.stack([explain(row) for row in codes[len(background) :]])
