"""The summary of how a regressor's predictions turned out."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from governance.config import Model
from governance.events import numbers
from governance.stats.regression import Errors, Spread

_LARGEST = 1e45  # errors are raised to the sixth power, which must not overflow


@dataclass(frozen=True)
class Residuals:
    errors: Errors  # of the events with a valid prediction and outcome
    standardised: Spread  # the squares of those errors, each over its event's stated SD, where that is above zero

    @classmethod
    def of(cls, events: pa.Table, model: Model) -> "Residuals | None":
        if model.task != "regression":
            return None
        columns = model.columns
        predictions, outcomes = numbers(events, columns.score or ""), numbers(events, columns.label or "")
        usable = np.isfinite(predictions) & np.isfinite(outcomes)
        predictions, outcomes = (values[usable].clip(-_LARGEST, _LARGEST) for values in (predictions, outcomes))
        standardised = Spread()
        if columns.std and columns.std in events.schema.names:
            stated = numbers(events, columns.std)[usable]
            valid = np.isfinite(stated) & (stated > 1 / _LARGEST)
            ratios = (outcomes - predictions)[valid] / stated[valid]
            standardised = Spread.of(ratios.clip(-_LARGEST, _LARGEST) ** 2)
        return cls(Errors.of(outcomes, predictions), standardised)
