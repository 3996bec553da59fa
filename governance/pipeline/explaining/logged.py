"""SHAP values that were logged with each score. Adding them up is their replay."""

import numpy as np
import pyarrow as pa

from governance.cases import Origin
from governance.config import Model
from governance.config.explain import ExplainSpec
from governance.errors import InputError
from governance.events import numbers
from governance.pipeline.explaining.replay import Replay, agree, logged_scores, rounding
from governance.stats.base import Floats


def replay(events: pa.Table, model: Model, spec: ExplainSpec) -> Replay:
    columns = model.columns
    if absent := [name for name in columns.contributions if name not in events.schema.names]:
        raise InputError(f"The events have no column {absent[0]!r}, which should hold logged SHAP values.")
    base = numbers(events, columns.shap_base) if columns.shap_base else np.full(events.num_rows, spec.base_value)
    terms = np.column_stack([base, *(numbers(events, name) for name in columns.shap.values())])
    whole = np.asarray(np.isfinite(terms).all(axis=1))
    terms[~whole] = np.nan
    raw = terms.sum(axis=1, keepdims=True)
    slack = terms.shape[1] * rounding(terms[:, 1:]).min(axis=1, keepdims=True)
    scores, replayed = logged_scores(events, model), _as_logged(raw, model, spec)
    agrees = agree(scores, replayed, spec.tolerance + np.nan_to_num(_as_logged(raw + slack, model, spec) - replayed))
    origin = Origin("the logged SHAP values", "", spec.output or "", "logged", "the logged base value", "")
    return Replay(origin, tuple(columns.shap), terms[:, 1:, None], terms[:, :1], scores, replayed, whole, agrees, True)


def _as_logged(raw: Floats, model: Model, spec: ExplainSpec) -> Floats:
    with np.errstate(all="ignore"):
        if model.task == "regression" or model.score_kind == "raw":
            return np.exp(raw) if spec.output == "log_value" else raw
        if model.score_kind == "logit":
            return np.log(raw / (1 - raw)) if spec.output == "probability" else raw
        probability = 1 / (1 + np.exp(-raw)) if spec.output == "log_odds" else raw
        return probability * (100 if model.score_kind == "percent" else 1)
