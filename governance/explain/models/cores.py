"""The final estimators whose raw output is a sum of trees or of columns, and so has exact SHAP values."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import treelite

from governance.explain import trees
from governance.explain.inputs import Levels
from governance.explain.models.base import Term, columns, dense
from governance.explain.models.boosters import LightGBM, XGBoost
from governance.explain.records import Floats

_LINKS = {"IdentityLink": "value", "LogLink": "log_value", "LogitLink": "log_odds", "MultinomialLogit": "log_odds"}
_single = partial(dense, dtype=np.float32)


@dataclass(frozen=True)
class Core:
    output: str
    raw: Callable[[Any], Any]
    terms: Callable[[], Sequence[Term]] = tuple
    levels: Callable[[tuple[str, ...], tuple[str, ...]], Levels] = lambda features, categorical: {}


def is_a(model: Any, *names: str) -> bool:
    """Test a type by name, which spares importing every library and estimator."""
    return any(kind.__name__ in names for kind in type(model).__mro__)


def core(model: Any) -> Core | None:
    if is_a(model, "LGBMModel"):
        lightgbm = LightGBM(model.booster_)
        return Core(lightgbm.output, lightgbm.raw, lightgbm.terms, lightgbm.levels)
    if is_a(model, "XGBModel"):
        best = getattr(model, "best_iteration", None)
        xgboost = XGBoost(model.get_booster(), None if best is None else best + 1, model.missing)
        return Core(xgboost.output, partial(model.predict, output_margin=True), xgboost.terms, xgboost.levels)
    if is_a(model, "BaseHistGradientBoosting"):
        return Core(_link(model._loss), model._raw_predict, partial(_histogram_terms, model))
    if is_a(model, "BaseGradientBoosting") and model.init in (None, "zero"):
        raw = getattr(model, "decision_function", model.predict)
        return Core(_link(model._loss), raw, lambda: [Term(_imported(model), _single)])
    if is_a(model, "BaseDecisionTree", "ForestClassifier", "ForestRegressor"):
        return _forest(model)
    if is_a(model, "LinearClassifierMixin"):
        logistic = is_a(model, "LogisticRegression") or getattr(model, "loss", None) == "log_loss"
        return _linear(model, "log_odds" if logistic else "margin", model.decision_function)
    if is_a(model, "_GeneralizedLinearRegressor"):
        return _linear(model, _link(model._base_loss), model._linear_predictor)
    return _linear(model, "value", model.predict) if is_a(model, "LinearModel", "BaseSGDRegressor") else None


def _link(loss: Any) -> str:
    return _LINKS.get(type(loss.link).__name__, "margin")


def _imported(model: Any) -> list[trees.Tree]:
    return trees.read(treelite.sklearn.import_model(model))


def _linear(model: Any, output: str, raw: Callable[[Any], Any]) -> Core:
    return Core(output, raw, lambda: [Term(np.atleast_2d(dense(model.coef_)).T, dense)])


def _forest(model: Any) -> Core:
    members = getattr(model, "estimators_", [model])
    classifies = hasattr(model, "classes_")
    skipped = int(classifies and len(model.classes_) == 2)  # of two classes, the second says it all

    def raw(rows: Any) -> Floats:
        return columns((model.predict_proba if classifies else model.predict)(rows))[:, skipped:]

    def terms() -> list[Term]:
        grown = [tree for member in members for tree in trees.from_arrays(member.tree_, skipped)]
        return [Term(grown, _single, weight=1 / len(members))]

    return Core("probability" if classifies else "value", raw, terms)


def _histogram_terms(model: Any) -> list[Term]:
    """Read the trees as they split the model's own ordinal codes, as treelite cannot map text to those."""
    bare = copy(model)
    bare._preprocessor = None
    encode = partial(model._preprocess_X, reset=False)
    return [Term(_imported(bare), lambda rows: dense(encode(rows)), mixes=model._preprocessor is not None)]
