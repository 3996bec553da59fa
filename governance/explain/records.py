"""What passes between the service and the process that holds a model."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Format = Literal["lightgbm", "xgboost", "skops", "pickle", "function"]
Method = Literal["trees", "linear", "permutation"]


@dataclass(frozen=True)
class Recipe:
    """A model, with what the configuration says about it."""

    content: bytes
    format: Format
    name: str  # of the file or function
    numeric: tuple[str, ...]
    categorical: tuple[str, ...] = ()
    task: str = "binary"
    score_kind: str = "probability"
    positive: str | None = None
    classes: tuple[str, ...] = ()
    order: tuple[str, ...] = ()
    categories: dict[str, tuple[str, ...]] = field(default_factory=dict)
    iterations: int | None = None
    trusted: tuple[str, ...] = ()


@dataclass(frozen=True)
class Explanation:
    """Interventional SHAP values. There is one output, or one for each class of a multiclass model."""

    features: tuple[str, ...]
    output: str  # the scale of values, base_value and raw
    method: Method  # only "permutation" is an estimate
    values: Floats  # [rows, features, outputs]; NaN in a row that is not verified
    base_value: Floats  # [outputs]: the real model's mean output over the background
    raw: Floats  # [rows, outputs]: the real model's output
    score: Floats  # [rows], or [rows, classes]: as it is logged; NaN where the model cannot score the row
    verified: NDArray[np.bool_]  # [rows]: base_value and values add up to raw
    background_rows: int  # those that the model could score

    def problem(self, row: int) -> str | None:
        """Say why a row has no values."""
        if self.verified[row]:
            return None
        if np.isnan(self.raw[row]).any():
            return "The model cannot score this event: an input is unreadable, or is a value that the model refuses."
        return "The contributions do not add up to the model's own output."
