"""Score events with the real model, choose a route to their SHAP values, and check the values against the model."""

from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from governance.errors import InputError, suggest
from governance.explain import inputs, models
from governance.explain.exact import exact_values, prepare
from governance.explain.models.base import Term
from governance.explain.records import Explanation, Floats, Method, Recipe
from governance.explain.trees import Ints

TOLERANCE = 1e-5  # of the output's size, as XGBoost adds up its trees in single precision
_MOST_RETRIES = 5_000


class Engine:
    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self._model = models.read(recipe)
        self.features, self.output = self._model.features, self._model.output
        self.classes = self._configured_classes() if recipe.task == "multiclass" else ()
        self._flipped = self._positive_is_first()

    def _configured_classes(self) -> tuple[str, ...]:
        """Return the configuration's name for each output. A booster knows its classes only as 0, 1, 2 and so on."""
        named = self._recipe.classes
        own = self._model.classes or tuple(range(len(named)))
        places = [inputs.position(label, named) for label in own]
        if None not in places:
            return tuple(named[place] for place in places if place is not None)
        if own == tuple(range(len(named))):
            return named
        raise InputError(
            f"{self._recipe.name} has the classes {', '.join(map(str, own))}. Name them in columns.scores."
        )

    def _positive_is_first(self) -> bool:
        recipe, classes = self._recipe, self._model.classes
        if recipe.task != "binary" or recipe.positive is None or len(classes) != 2:
            return False
        place = inputs.position(recipe.positive, classes)
        if place is None and isinstance(classes[0], str):
            hint = suggest(recipe.positive, map(str, classes))
            raise InputError(f"{recipe.name} has no class {recipe.positive!r}, which is set as positive. {hint}")
        return place == 0

    @cached_property
    def _terms(self) -> list[Term]:
        return list(self._model.terms())

    def score(self, events: pa.Table) -> Floats:
        kept, _, raw, prediction = self._run(events)
        return _spread(self._logged(raw, prediction), kept, events.num_rows)

    def explain(self, events: pa.Table, background: pa.Table) -> Explanation:
        usable, others, their_raw, _ = self._run(background)
        if not len(usable):
            raise InputError(
                f"{self._recipe.name} can score none of the {background.num_rows:,} background events. "
                "Check that the columns hold what it was trained on."
            )
        with ThreadPoolExecutor(1) as pool:  # Numba starts on one core, while the model predicts without the GIL
            pool.submit(prepare, self._terms, events.num_rows)
            kept, rows, raw, prediction = self._run(events)
        raw, prediction = (part.reshape(-1, their_raw.shape[1]) for part in (raw, prediction))
        method, values = self._values(rows, others, (len(kept), len(self.features), raw.shape[1]))
        base = their_raw.mean(axis=0)
        size = np.maximum(np.abs(raw), np.abs(their_raw).max(axis=0))
        adds_up = (np.abs(base + values.sum(axis=1) - raw) <= TOLERANCE * size + 1e-12).all(axis=1)
        values[~adds_up] = np.nan
        count = events.num_rows
        return Explanation(
            features=self.features,
            output=self.output,
            method=method,
            values=_spread(-values if self._flipped else values, kept, count),
            base_value=self._oriented(base),
            raw=_spread(self._oriented(raw), kept, count),
            score=_spread(self._logged(raw, prediction), kept, count),
            verified=np.isin(np.arange(count), kept[adds_up]),
            background_rows=len(usable),
        )

    def _values(self, rows: Any, background: Any, shape: tuple[int, int, int]) -> tuple[Method, Floats]:
        if not len(rows):
            return "permutation", np.zeros(shape)
        if self._terms and (values := exact_values(self._terms, rows, background, shape)) is not None:
            return "linear" if isinstance(self._terms[0].structure, np.ndarray) else "trees", values
        from governance.explain.permutation import permutation_values

        return "permutation", permutation_values(lambda mixed: self._model.predict(mixed)[0], rows, background)

    def _run(self, events: pa.Table) -> tuple[Ints, Any, Floats, Floats]:
        """Return the places of the events that the model can score, with their inputs, raw outputs and predictions."""
        rows = self._model.inputs(events)
        raw, prediction = self._accepted(rows, np.flatnonzero(inputs.readable(events)))
        if raw.shape[1] != (expected := len(self.classes) or 1):
            raise InputError(
                f"{self._recipe.name} has {raw.shape[1]} output(s), but the configuration names {expected}. "
                "Correct task or columns.scores."
            )
        kept = np.flatnonzero(np.isfinite(raw).all(axis=1))
        return kept, _take(rows, kept), raw[kept], prediction[kept]

    def _accepted(self, rows: Any, places: Ints) -> Floats:
        """Predict, without letting one missing value or unseen level that the model refuses cost the other rows."""
        results, groups = None, [places] if len(places) else []
        for tries, group in enumerate(groups):
            try:
                outputs = np.stack(self._model.predict(_take(rows, group)))
            except ValueError:
                groups += _divided(rows, group) if tries < _MOST_RETRIES else []
                continue
            results = np.full((2, len(rows), outputs.shape[2]), np.nan) if results is None else results
            results[:, group] = outputs
        return np.full((2, len(rows), len(self.classes) or 1), np.nan) if results is None else results

    def _oriented(self, raw: Floats) -> Floats:
        """Turn the second class's output into the positive class's."""
        return float(self.output.endswith("probability")) - raw if self._flipped else raw

    def _logged(self, raw: Floats, prediction: Floats) -> Floats:
        kind, raw = self._recipe.score_kind, self._oriented(raw)
        if self._recipe.task == "regression" or self._recipe.format == "function":
            scores = prediction
        elif kind in ("logit", "raw") and self.output in ("log_odds", "margin"):
            scores = raw
        else:
            scores = 1 - prediction if self._flipped else prediction
            with np.errstate(divide="ignore"):
                scores = (
                    np.log(scores / (1 - scores)) if kind == "logit" else scores * (100 if kind == "percent" else 1)
                )
        return scores if self._recipe.task == "multiclass" else scores[:, 0]


def _take(rows: Any, places: Ints) -> Any:
    return rows if len(places) == len(rows) else rows.take(places, axis=0)


def _divided(rows: Any, group: Ints) -> list[Ints]:
    """Divide refused rows by which inputs they lack, or else in half."""
    taken = _take(rows, group)
    gaps = np.asarray(taken.isna() if hasattr(taken, "isna") else np.isnan(taken))
    for lacking in gaps.T:
        if lacking.any() and not lacking.all():
            return [group[~lacking], group[lacking]]
    return np.array_split(group, 2) if len(group) > 1 else []


def _spread(values: Floats, places: Ints, count: int) -> Floats:
    if len(places) == count:
        return values
    spread = np.full((count, *values.shape[1:]), np.nan)
    spread[places] = values
    return spread
