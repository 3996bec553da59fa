"""Whether a model's [explain] table fits the rest of its configuration."""

from collections.abc import Iterator

from governance.config import Monitored
from governance.config.explain import ExplainSpec
from governance.errors import InputError, suggest


def spec_of(model: Monitored) -> ExplainSpec:
    """Return a model's [explain] table, or say what is wrong with it."""
    if model.explain is None:
        raise InputError(
            f"Model {model.name!r} has no explanations set up. "
            f'Add a table [models.{model.name}.explain] that names its file, as in model = "{model.name}.txt".'
        )
    for key, problem in (*_of_values(model, model.explain), *_of_reasons(model, model.explain)):
        raise InputError(f"models.{model.name}.{key}: {problem}")
    return model.explain


def _of_values(model: Monitored, spec: ExplainSpec) -> Iterator[tuple[str, str]]:
    columns = model.columns
    if spec.versions and not columns.version:
        yield "explain.versions", "this needs columns.version, the column that says which version scored an event"
    if spec.sample and spec.sample > model.sample:
        yield "explain.sample", f"only {model.sample:,} whole rows of a window are kept; raise the model's sample too"
    if spec.baseline == "threshold" and model.threshold is None:
        yield "explain.baseline", "events near the threshold cannot be drawn until threshold is set"
    if not columns.shap:
        if not spec.files:
            yield "explain", "give model or function, or name logged SHAP values in columns.shap"
        return
    if spec.files or model.task == "multiclass":
        yield "columns.shap", "logged values stand in for a binary or regression model's file; give one or the other"
    if spec.output is None:
        yield "explain.output", "say what scale the logged values are on: log_odds, probability, value or log_value"
    if (columns.shap_base is None) == (spec.base_value is None):
        yield (
            "columns.shap_base",
            "give either this or explain.base_value, to check the logged values against the score",
        )


def _of_reasons(model: Monitored, spec: ExplainSpec) -> Iterator[tuple[str, str]]:
    features = list(model.columns.shap) or model.columns.features
    for name in (name for phrase in spec.reasons for name in phrase.features if name not in features):
        yield "explain.reasons", f"{name!r} is not one of the features. {suggest(name, features)}"
    if spec.keep and (model.threshold is None or model.adverse is None or model.columns.id is None):
        yield "explain.keep", "this needs threshold, adverse and columns.id, to tell which decisions were adverse"
    for key, declared in (("decided_by", spec.decided_by), ("decision", spec.decision)):
        columns = model.columns
        if declared and declared.column in (columns.id, columns.time, *columns.outputs, *columns.numeric):
            yield f"explain.{key}", f"column {declared.column!r} has another role; name the one that holds this"
