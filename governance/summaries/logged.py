"""What a model's intervals are, and how to read those that it logs."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from governance.config import Model
from governance.config.uncertainty import METHODS, UncertaintySpec
from governance.events import numbers
from governance.stats.base import Floats
from governance.stats.choices import Target
from governance.stats.intervals import LEVEL, Intervals, reachable
from governance.summaries.outcomes import as_probability
from governance.words import percent

_WIDE_PROBABILITY = 0.25
_LARGEST = 1e30  # beyond it a number stands for infinite or missing, and its powers would overflow
_TARGETS: dict[Target, str] = {
    "probability": "the probability",
    "mean": "the expected value",
    "outcome": "the outcome",
    "class": "the class",
}


@dataclass(frozen=True)
class Terms:
    of: Target
    level: float | None  # None for bounds that state none
    method: str | None  # None for logged intervals
    max_width: float | None
    threshold: float | None  # on the scale of the intervals
    baseline: float | None  # likewise

    @property
    def stand_in(self) -> bool:
        return self.method is not None and METHODS[self.method].stand_in

    @property
    def label(self) -> str:
        """Say what the intervals are for, where they come from and which model they describe."""
        kind = "prediction sets" if self.of == "class" else "intervals"
        what = f"{percent(self.level)} {kind}" if self.level else kind
        how = f"from {METHODS[self.method].title}" if self.method else "as logged"
        whose = "a stand-in, not the production model" if self.stand_in else "the production model"
        return f"These are {what} for {_TARGETS[self.of]}, {how}. They describe {whose}."


def logs_intervals(model: Model) -> bool:
    return bool(model.columns.spreads)


def fits_intervals(model: Model) -> bool:
    return bool(model.uncertainty and model.uncertainty.method)


def needs_fit(model: Model) -> bool:
    return fits_intervals(model) or bool(model.uncertainty and model.uncertainty.wants_region)


def terms(model: Model) -> Terms:
    spec, columns, level = model.uncertainty or UncertaintySpec(), model.columns, model.interval_level
    of: Target = spec.interval_for if model.task == "regression" else "probability"
    threshold, baseline = (
        None if score is None else float(scaled(np.array(score), model)) for score in (model.threshold, spec.baseline)
    )
    raw = model.task == "binary" and model.score_kind == "raw"
    if spec.method:
        of, level = METHODS[spec.method].targets[model.task], None if spec.method == "venn_abers" else level or LEVEL
        if raw:  # a raw score says nothing of where a probability should be cut
            threshold = baseline = None
    else:
        of = "mean" if raw else of
        if not (columns.lower or columns.upper):
            level = reachable(level or LEVEL, len(columns.draws)) if columns.draws else level or LEVEL
    max_width = spec.max_width or (_WIDE_PROBABILITY if of == "probability" else None)
    return Terms(of, level, spec.method, max_width, threshold, baseline)


def scaled(values: Floats, model: Model) -> Floats:
    """Put scores, or what is logged in their units, on the scale of the intervals."""
    return values if model.task == "regression" else as_probability(values, model)


def column(events: pa.Table, name: str | None) -> Floats:
    """Return a column's finite numbers, with NaN for the rest, and for all if there is no such column."""
    if name is None or name not in events.schema.names:
        return np.full(events.num_rows, np.nan)
    values = numbers(events, name)
    return np.where(np.abs(values) < _LARGEST, values, np.nan)


def scores_of(events: pa.Table, model: Model) -> Floats:
    return scaled(column(events, model.columns.score), model)


def logged(events: pa.Table, model: Model) -> Intervals | None:
    """Read the bounds, or else the draws, or else the SD. Return None if the source lacks one of their columns."""
    columns, about = model.columns, terms(model)
    if not set(columns.spreads) <= set(events.schema.names):
        return None
    level, score = about.level or LEVEL, column(events, columns.score)
    if columns.lower or columns.upper:
        lower, upper = (
            scaled(_bounds(numbers(events, name)) if name else np.full(events.num_rows, end), model)
            for name, end in ((columns.lower, -np.inf), (columns.upper, np.inf))
        )
        return Intervals(scaled(score, model), lower, upper, level, about.of)
    if columns.draws:
        draws = np.stack([scaled(column(events, name), model) for name in columns.draws])
        return Intervals.drawn(np.ascontiguousarray(draws.T), level, about.of)
    if about.of == "probability" and model.score_kind == "logit":
        return Intervals.log_odds(score, column(events, columns.std), level)
    return Intervals.normal(scaled(score, model), scaled(column(events, columns.std), model), level, about.of)


def _bounds(values: Floats) -> Floats:
    return np.where(np.abs(values) >= _LARGEST, np.copysign(np.inf, values), values)
