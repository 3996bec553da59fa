"""SHAP values that were logged with each score."""

import numpy as np
import pyarrow as pa

from governance.config import Model
from governance.config.explain import ExplainSpec
from governance.errors import InputError
from governance.events import numbers
from governance.explain import Explanation
from governance.stats.base import Floats


def explanation(events: pa.Table, model: Model, spec: ExplainSpec) -> tuple[Explanation, Floats]:
    """Return the logged values with the score that they add up to, and each event's base value."""
    columns = model.columns
    if absent := [name for name in columns.contributions if name not in events.schema.names]:
        raise InputError(f"The events have no column {absent[0]!r}, which should hold logged SHAP values.")
    values = np.column_stack([numbers(events, name) for name in columns.shap.values()])
    base = numbers(events, columns.shap_base) if columns.shap_base else np.full(events.num_rows, spec.base_value)
    whole = np.isfinite(values).all(axis=1) & np.isfinite(base)
    values = np.where(whole[:, None], values, np.nan)
    raw = base + values.sum(axis=1)
    found = Explanation(
        features=tuple(columns.shap),
        output=spec.output or "",
        method="trees",
        values=values[:, :, None],
        base_value=np.zeros(1),
        raw=raw[:, None],
        score=_as_logged(raw, model, spec),
        verified=whole,
        background_rows=0,
    )
    return found, base[:, None]


def _as_logged(raw: Floats, model: Model, spec: ExplainSpec) -> Floats:
    with np.errstate(all="ignore"):
        if model.task == "regression" or model.score_kind == "raw":
            return np.exp(raw) if spec.output == "log_value" else raw
        if model.score_kind == "logit":
            return np.log(raw / (1 - raw)) if spec.output == "probability" else raw
        probability = 1 / (1 + np.exp(-raw)) if spec.output == "log_odds" else raw
        return probability * (100 if model.score_kind == "percent" else 1)
