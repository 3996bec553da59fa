"""What the engine needs of a model, whatever its library."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from governance.explain.records import Floats
from governance.explain.trees import Tree


def unchanged(inputs: Any) -> Any:
    return inputs


@dataclass(frozen=True)
class Term:
    """Trees or coefficients whose output, times `weight`, is a term of the model's raw output."""

    structure: Sequence[Tree] | Floats  # coefficients are [columns, outputs]
    encode: Callable[[Any], Floats] = unchanged  # from the model's inputs to the columns that the structure reads
    mixes: bool = False  # whether those columns may be other than the features, one for one
    weight: float = 1.0


@dataclass(frozen=True)
class RealModel:
    features: tuple[str, ...]
    output: str
    inputs: Callable[[pa.Table], Any]  # a matrix or a data frame
    predict: Callable[[Any], tuple[Floats, Floats]]  # raw output and prediction; one column, or one for each class
    terms: Callable[[], Sequence[Term]] = tuple  # none, if the model can only be called
    classes: tuple[Any, ...] = ()


def columns(output: Any) -> Floats:
    values = np.asarray(output, dtype=float)
    return values.reshape(len(values), -1)


def dense(inputs: Any, dtype: type[np.floating[Any]] = np.float64) -> Floats:
    """Return numbers rounded as the library rounds them before it compares."""
    return np.asarray(inputs.toarray() if hasattr(inputs, "toarray") else inputs, dtype).astype(float, copy=False)
