"""LightGBM and XGBoost."""

import json
import re
import sys
from codecs import BOM_UTF8
from importlib import import_module
from typing import Any

import numpy as np
import treelite

from governance.errors import InputError
from governance.explain import inputs, trees
from governance.explain.models.base import RealModel, Term, columns, dense
from governance.explain.records import Floats, Recipe

_OUTPUTS = {
    "log_odds": r"binary sigmoid:1|cross_entropy|multiclass .*|multiclassova .* sigmoid:1"
    r"|binary:logi.*|reg:logistic|multi:soft.*",
    "log_value": r"poisson|gamma|tweedie|count:poisson|reg:gamma|reg:tweedie",
    "value": r"regression|regression_l1|huber|fair|quantile|mape|reg:.*error",
}
_LIGHTGBM_ZERO = 1e-35


def _output(objective: str) -> str:
    return next((name for name, pattern in _OUTPUTS.items() if re.fullmatch(pattern, objective)), "margin")


def _logistic(raw: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -raw))


class LightGBM:
    def __init__(self, booster: Any) -> None:
        self._booster = booster
        self._text = booster.model_to_string()
        self._objective = self._find(r"^objective=(.*)$").strip()
        self.output = _output(self._objective)
        self.count = booster.num_feature()
        self.names = None if booster.feature_name()[0] == "Column_0" else booster.feature_name()
        # A random forest's raw score is the sum of its trees, though it predicts from their mean.
        self._weight = 1 / booster.current_iteration() if self._find(r"^(average_output)$") else 1.0

    def _find(self, pattern: str) -> str:
        return found[1] if (found := re.search(pattern, self._text, re.MULTILINE)) else ""

    def levels(self, features: tuple[str, ...], categorical: tuple[str, ...]) -> inputs.Levels:
        """The file lists the levels of each pandas category in order, without saying whose they are."""
        if not (listed := self._booster.pandas_categorical):
            return {}
        split = [features[int(i)] for i in re.findall(r"\d+", self._find(r"^\[categorical_feature: ([\d,]*)\]$"))]
        for owners in (split, [name for name in features if name in categorical], {*split, *categorical}):
            if len(ordered := [name for name in features if name in owners]) == len(listed):
                return dict(zip(ordered, listed, strict=True))
        raise InputError(f"The model was trained on {len(listed)} pandas categories. List them in columns.categorical.")

    def raw(self, rows: Any) -> Floats:
        return columns(self._booster.predict(rows, raw_score=True)) * self._weight

    def predict(self, rows: Floats) -> tuple[Floats, Floats]:
        raw = self.raw(rows)
        # Running the trees a second time would add a fifth to the time of a large explanation.
        return raw, _logistic(raw) if self._objective == "binary sigmoid:1" else columns(self._booster.predict(rows))

    def terms(self) -> list[Term]:
        if self._find(r"^(is_linear=1)$"):
            return []
        zero_is_missing = np.full(self.count, bool(self._find(r"^(\[zero_as_missing: 1\])$")))
        booster = self._with_nan_as_missing() if zero_is_missing.any() else self._booster
        grown = trees.read(treelite.frontend.from_lightgbm(booster))
        zero_is_missing[[tree.column[node] for tree in grown for node in tree.categories]] = False  # 0 is a level

        def encode(rows: Any) -> Floats:
            coded = self._coded(rows) if hasattr(rows, "iloc") else dense(rows)
            if not zero_is_missing.any():
                return coded
            return np.where(zero_is_missing & (np.abs(coded) <= _LIGHTGBM_ZERO), np.nan, coded)

        return [Term(grown, encode, weight=self._weight)]

    def _with_nan_as_missing(self) -> Any:
        """treelite ignores where a split sends missing zeros. A split's type has 4 for those, and 8 for NaN."""

        def retyped(line: re.Match[str]) -> str:
            return " ".join(str(kind + (kind & 4)) for kind in map(int, line[0].split()))

        text = re.sub(r"\ntree_sizes=.*", "", self._text)
        return type(self._booster)(model_str=re.sub(r"(?<=\ndecision_type=).*", retyped, text))

    def _coded(self, frame: Any) -> Floats:
        names = frame.select_dtypes("category").columns
        return _coded(frame, dict(zip(names, self._booster.pandas_categorical or (), strict=False)))


class XGBoost:
    def __init__(self, booster: Any, iterations: int | None, missing: float = np.nan) -> None:
        learner = json.loads(booster.save_config())["learner"]
        self._linear = learner["gradient_booster"]["name"] == "gblinear"
        self._objective = learner["objective"]["name"]
        self._missing = missing
        self.output = _output(self._objective)
        self.count = booster.num_features()
        self.names = booster.feature_names
        self._levels = self._stored_levels(booster)
        self._booster = booster[:iterations] if iterations and not self._linear else booster

    @staticmethod
    def _stored_levels(booster: Any) -> dict[int, list[Any]]:
        """Files hold their categories from XGBoost 3.1."""
        if "c" not in (booster.feature_types or ()) or b'"cats":{"enc":[{' not in booster.save_raw("json"):
            return {}
        listed = booster.get_categories(export_to_arrow=True).to_arrow()
        return {place: levels.to_pylist() for place, (_, levels) in enumerate(listed) if levels is not None}

    def levels(self, features: tuple[str, ...], categorical: tuple[str, ...]) -> inputs.Levels:
        return {features[place]: levels for place, levels in self._levels.items()}

    def _run(self, rows: Floats, *, margin: bool) -> Floats:
        data = import_module("xgboost").DMatrix(
            rows, feature_types=self._booster.feature_types, enable_categorical=True
        )
        return columns(self._booster.predict(data, output_margin=margin, validate_features=False))

    def predict(self, rows: Floats) -> tuple[Floats, Floats]:
        raw = self._run(rows, margin=True)
        if self._objective == "multi:softmax":  # which would predict only the likeliest class
            return raw, np.exp(raw - np.logaddexp.reduce(raw, axis=1, keepdims=True))
        return raw, _logistic(raw) if self._objective == "binary:logitraw" else self._run(rows, margin=False)

    def terms(self) -> list[Term]:
        if self._linear:
            return []
        # treelite refuses a model that holds its levels. The trees split on their codes, which `_encode` supplies.
        text = re.sub(r'"cats":\{.*?"sorted_idx":\[[\d,]*\]\},', "", self._booster.save_raw("json").decode())
        return [Term(trees.read(treelite.frontend.from_xgboost_json(text)), self._encode)]

    def _encode(self, rows: Any) -> Floats:
        if hasattr(rows, "tocoo"):  # a cell that a sparse matrix leaves out is missing, not zero
            cells, rows = rows.tocoo(), np.full(rows.shape, np.nan)
            rows[cells.row, cells.col] = cells.data
        elif hasattr(rows, "iloc"):
            rows = _coded(rows, {rows.columns[place]: levels for place, levels in self._levels.items()})
        rounded = dense(rows, np.float32)
        return np.where(rounded == np.float32(self._missing), np.nan, rounded)


def _coded(frame: Any, levels: inputs.Levels) -> Floats:
    coded = frame.copy()
    for name in frame.select_dtypes("category"):
        codes = (frame[name].cat.set_categories(levels[name]) if name in levels else frame[name]).cat.codes
        coded[name] = codes.where(codes >= 0)
    return dense(coded)


def _import_alone(library: str) -> Any:
    """Import a booster without its optional wrappers, whose own imports take seconds."""
    hidden = [name for name in ("sklearn", "pandas", "matplotlib", "dask") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        return import_module(library)
    finally:
        for name in hidden:
            del sys.modules[name]


def read_booster(recipe: Recipe) -> RealModel:
    library, content = _import_alone(recipe.format), recipe.content.removeprefix(BOM_UTF8)
    if recipe.format == "xgboost":
        return from_booster(library.Booster(model_file=bytearray(content)), recipe)
    # The file gives each tree's length in bytes, so Windows line ends send its parser astray.
    return from_booster(library.Booster(model_str=content.decode().replace("\r\n", "\n")), recipe)


def from_booster(native: Any, recipe: Recipe) -> RealModel:
    booster: LightGBM | XGBoost
    light = hasattr(native, "model_to_string")
    if (recipe.iterations or 0) > (rounds := native.current_iteration() if light else native.num_boosted_rounds()):
        raise InputError(f"{recipe.name} holds only {rounds} rounds. Lower explain.iterations, or remove it.")
    if light:
        if recipe.iterations:
            native = type(native)(model_str=native.model_to_string(num_iteration=recipe.iterations))
        booster = LightGBM(native)
    else:
        # After early stopping a plain booster predicts with every tree, and scikit-learn's wrapper stops at the best.
        best = native.attr("best_iteration") if native.attr("scikit_learn") else None
        booster = XGBoost(native, recipe.iterations or (int(best) + 1 if best else None))
    features = inputs.match(booster.names, booster.count, recipe)
    levels = {**recipe.categories, **booster.levels(features, recipe.categorical)}
    return RealModel(
        features,
        booster.output,
        lambda events: inputs.matrix(events, levels, recipe.name),
        booster.predict,
        booster.terms,
    )
