"""Models that are Python objects: those of skops and pickle files, and prediction functions."""

import io
from collections.abc import Collection
from importlib import import_module
from typing import Any

import pandas as pd
import pyarrow as pa

from governance.errors import InputError
from governance.explain import inputs
from governance.explain.models.base import RealModel, columns
from governance.explain.records import Floats, Recipe

# What the supported models hold beyond skops's own list. Damaged trees can crash their process, but no other.
_TRUSTED = {
    "collections.OrderedDict",
    "functools.partial",
    "lightgbm.basic.Booster",
    "lightgbm.sklearn.LGBMClassifier",
    "lightgbm.sklearn.LGBMRegressor",
    "numpy.dtype",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.calibration._TemperatureScaling",
    "sklearn.compose._column_transformer._RemainderColsList",
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.binning._BinMapper",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.model_selection._split.KFold",
    "sklearn.model_selection._split.StratifiedKFold",
    "sklearn.tree._tree.Tree",
    "sklearn.utils.validation.check_array",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
    "xgboost.sklearn.XGBRegressor",
}


def frame(events: pa.Table, levels: inputs.Levels, categories: Collection[str] = ()) -> pd.DataFrame:
    """Return events with their levels as in training, and `categories` as pandas categories."""

    def restored(name: str, column: pa.ChunkedArray) -> Any:
        if name in categories:
            codes = pd.Series(inputs.as_codes(column, levels[name])).fillna(-1).astype(int)
            return pd.Categorical.from_codes(codes, pd.Index(levels[name]))
        if name in levels or pa.types.is_dictionary(column.type):
            values = inputs.as_values(column, levels.get(name, ()))
            return pd.Series(values, dtype=values.dtype)
        return inputs.as_numbers(column)

    return pd.DataFrame({name: restored(name, events[name]) for name in events.column_names})


def read_function(recipe: Recipe) -> RealModel:
    module, _, name = recipe.name.partition(":")
    if not callable(function := getattr(import_module(module), name, None)):
        raise InputError(f"Module {module!r} has no function {name!r}. Correct explain.function.")

    def predict(rows: pd.DataFrame) -> tuple[Floats, Floats]:
        scores = columns(function(rows))
        scores = scores[:, -1:] if recipe.task == "binary" else scores
        return scores, scores

    scales = {"probability": "probability", "logit": "log_odds"}
    output = "value" if recipe.task == "regression" else scales.get(recipe.score_kind, "score")
    return RealModel(inputs.match(None, None, recipe), output, lambda events: frame(events, recipe.categories), predict)


def read_estimator(recipe: Recipe) -> RealModel:
    from governance.explain.models.boosters import from_booster
    from governance.explain.models.estimators import from_estimator

    model = (
        _from_skops(recipe) if recipe.format == "skops" else import_module("joblib").load(io.BytesIO(recipe.content))
    )
    if not hasattr(model, "predict"):
        raise InputError(f"{recipe.name} holds a {type(model).__name__}, which cannot predict. Save the model alone.")
    if type(model).__name__ == "Booster":
        return from_booster(model, recipe)
    return from_estimator(model, recipe)


def _from_skops(recipe: Recipe) -> Any:
    import skops.io

    held = skops.io.get_untrusted_types(data=recipe.content)
    if unknown := sorted(set(held) - _TRUSTED - set(recipe.trusted)):
        raise InputError(
            f"{recipe.name} holds types that could run code: {', '.join(unknown)}. "
            "If you trust them, list them in explain.trusted."
        )
    return skops.io.loads(recipe.content, trusted=held)
