"""Whether a replayed score is the one that was logged."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from governance.cases import Origin
from governance.config import Model
from governance.events import numbers
from governance.stats.base import Floats

Mask = NDArray[np.bool_]

_RELATIVE, _ABSOLUTE = 1e-5, 1e-6  # what single precision can cost a sum of trees
_DECIMALS = range(6, 2, -1)


@dataclass(frozen=True)
class Replay:
    """Some events, explained by one model. All arrays have a last axis of outputs."""

    origin: Origin
    features: tuple[str, ...]
    values: Floats  # [rows, features, outputs]
    base: Floats  # [rows, outputs]
    logged: Floats  # likewise; NaN where no valid score was logged
    replayed: Floats  # likewise; NaN where the model cannot score the event
    adds_up: Mask
    agrees: Mask
    configured: bool  # the model is the one that the configuration names, and not one kept from before

    @property
    def compared(self) -> Mask:
        return np.asarray(np.isfinite(self.logged).all(axis=1) & np.isfinite(self.replayed).all(axis=1))

    def problem(self, row: int) -> str:
        """Say why an event must not be explained by this model, if there is a reason."""
        name, logged, replayed = self.origin.name, self.logged[row], self.replayed[row]
        if self.agrees[row]:
            return "" if self.adds_up[row] else f"The contributions do not add up to the output of {name}."
        if not np.isfinite(logged).all():
            return "The event has no valid logged score to check a replay against."
        if not np.isfinite(replayed).all():
            if self.origin.method == "logged":
                return "One of the event's logged SHAP values is missing or unreadable."
            return f"{name} cannot score the event: an input is unreadable, or is a value that the model refuses."
        worst = int(np.argmax(np.abs(logged - replayed)))
        scores = f"The logged score is {logged[worst]:.8g}, but"
        if self.origin.method == "logged":
            return f"{scores} the logged SHAP values add up to {replayed[worst]:.8g}."
        return (
            f"{scores} the replay with {name} gives {replayed[worst]:.8g}. "
            "Another model made the score, or the event's inputs have changed since."
        )


def logged_scores(events: pa.Table, model: Model) -> Floats:
    """Training data may have none."""
    absent = np.full(events.num_rows, np.nan)
    columns = [numbers(events, name) if name in events.schema.names else absent for name in model.columns.outputs]
    return np.where(np.isfinite(scores := np.column_stack(columns)), scores, np.nan)


def agree(logged: Floats, replayed: Floats, tolerance: Floats | float) -> Mask:
    allowed = _ABSOLUTE + _RELATIVE * np.abs(logged) + rounding(logged) + tolerance
    return np.asarray((np.abs(logged - replayed) <= allowed).all(axis=1))


def rounding(logged: Floats) -> Floats:
    """Return what each number may have lost, if it looks rounded. None is taken to have under three decimals."""
    lost = np.zeros(logged.shape)
    for decimals in _DECIMALS:
        lost[np.isclose(logged, logged.round(decimals), rtol=1e-7, atol=0)] = 0.5 * 10.0**-decimals
    return lost
