"""scikit-learn's estimators, alone or inside Pipelines, searches and calibrated wrappers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from governance.explain import inputs
from governance.explain.models.base import RealModel, Term, columns
from governance.explain.models.cores import Core, core, is_a
from governance.explain.models.objects import frame
from governance.explain.records import Floats, Recipe


@dataclass(frozen=True)
class _Branch:
    """One final estimator, and the steps before it. A calibrated wrapper has one for each fold."""

    steps: tuple[Any, ...]
    estimator: Any
    calibrated: bool

    def transform(self, rows: Any) -> Any:
        return reduce(lambda done, step: step.transform(done), self.steps, rows)


def _branches(model: Any, steps: tuple[Any, ...] = (), calibrated: bool = False) -> Iterator[_Branch]:
    if is_a(model, "Pipeline"):
        # "passthrough" and resamplers have no part in a prediction.
        before = tuple(step for _, step in model.steps[:-1] if hasattr(step, "transform"))
        yield from _branches(model.steps[-1][1], steps + before, calibrated)
    elif is_a(model, "CalibratedClassifierCV"):
        for fold in model.calibrated_classifiers_:
            yield from _branches(fold.estimator, steps, calibrated=True)
    elif is_a(model, "FrozenEstimator"):
        yield from _branches(model.estimator, steps, calibrated)
    elif is_a(model, "BaseThresholdClassifier", "BaseSearchCV"):
        yield from _branches(getattr(model, "best_estimator_", None) or model.estimator_, steps, calibrated)
    else:
        yield _Branch(steps, model, calibrated)


def _levels(steps: Sequence[Any], names: Sequence[str]) -> dict[str, Sequence[Any]]:
    """Find the values that encoders saw in training, by following the columns until a step moves them."""
    for step in steps:
        if getattr(step, "n_features_in_", len(names)) != len(names):
            break
        if is_a(step, "Pipeline"):
            return _levels([inner for _, inner in step.steps], names)
        if is_a(step, "BaseHistGradientBoosting"):
            return _levels([step._preprocessor], names)
        if is_a(step, "ColumnTransformer"):
            found: dict[str, Sequence[Any]] = {}
            for label, inner, _ in step.transformers_:
                found |= _levels([inner], [names[i] for i in step._transformer_to_input_indices.get(label, ())])
            return found
        if hasattr(step, "categories_"):
            return {name: levels.tolist() for name, levels in zip(names, step.categories_, strict=True)}
    return {}


def _arriving(branch: _Branch, features: tuple[str, ...]) -> tuple[str, ...]:
    """Name the final estimator's columns, by the event's own names where the steps pass a column through."""
    if not branch.steps:
        return features
    names = list(getattr(branch.estimator, "feature_names_in_", ()))
    passed = inputs.find([name.split("__", 1)[-1] for name in names], features)
    return tuple(feature or name for feature, name in zip(passed, names, strict=True))


def _called(model: Any) -> Core:
    """Treat a model as a function of its inputs."""
    if hasattr(model, "predict_proba"):
        return Core("probability", partial(_probabilities, model))
    if hasattr(model, "decision_function"):
        return Core("margin", model.decision_function)
    return Core("value", model.predict)


def _probabilities(model: Any, rows: Any) -> Floats:
    shares = columns(model.predict_proba(rows))
    return shares[:, 1:] if shares.shape[1] == 2 else shares


def _encode(branch: _Branch, encode: Callable[[Any], Floats], rows: Any) -> Floats:
    return encode(branch.transform(rows))


def from_estimator(model: Any, recipe: Recipe) -> RealModel:
    branches, whole = list(_branches(model)), _called(model)
    cores = [found for branch in branches if (found := core(branch.estimator))]
    first = branches[0]
    names = getattr(model, "feature_names_in_", None)
    names = None if names is None or names[0] == "Column_0" else list(names)
    features = inputs.match(names, getattr(model, "n_features_in_", None), recipe)
    encoded = _levels([*first.steps, first.estimator], features)
    arriving = _arriving(first, features)
    stored = cores[0].levels(arriving, recipe.categorical) if cores and arriving else {}
    categories = {name: stored[name] for name in features if name in stored and name not in encoded}
    levels = encoded | categories
    coded = {name: listed for name, listed in recipe.categories.items() if name in features and name not in levels}

    def restore(events: pa.Table) -> pd.DataFrame:
        rows = frame(events, levels, categories)
        for name, listed in coded.items():
            rows[name] = inputs.as_codes(events[name], listed)
        return rows.set_axis(names or range(len(features)), axis=1)

    def predict(rows: pd.DataFrame) -> tuple[Floats, Floats]:
        prediction = columns(whole.raw(rows))
        raws = [columns(each.raw(branch.transform(rows))) for branch, each in zip(branches, cores, strict=False)]
        return np.mean(raws, axis=0) if raws else prediction, prediction

    def terms() -> list[Term]:
        return [
            replace(
                term,
                encode=partial(_encode, branch, term.encode),
                mixes=term.mixes or bool(branch.steps),
                weight=term.weight / len(branches),
            )
            for branch, each in zip(branches, cores, strict=False)
            for term in each.terms()
        ]

    output = ("uncalibrated_" * first.calibrated + cores[0].output) if cores else whole.output
    return RealModel(features, output, restore, predict, terms, tuple(getattr(model, "classes_", ())))
