"""Load a model from its bytes, and ask it for scores and explanations."""

import hashlib
import re
from typing import TYPE_CHECKING, TypeAlias

import pyarrow as pa

from governance.errors import InputError
from governance.explain.records import Explanation, Floats, Format, Recipe
from governance.explain.worker import Worker

if TYPE_CHECKING:  # the model's process imports this package too, and has no use for the configuration
    from governance.config.explain import ModelFile
    from governance.config.model import Model

Events: TypeAlias = pa.Table | pa.RecordBatch

# Pickle's own mark, then those of joblib's compressors: zlib, gzip, bz2, xz, lzma and lz4.
_PICKLES = (b"\x80", b"\x78", b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x5d\x00", b"\x04\x22\x4d\x18")


class Predictor:
    """A loaded model. It lives in a process of its own, which ends when this is closed or dropped."""

    features: tuple[str, ...]  # the event columns that it reads
    output: str  # the scale of its explanations, such as log_odds, probability or value
    classes: tuple[str, ...]  # the outputs of a multiclass model, in order

    def __init__(self, recipe: Recipe) -> None:
        self.name = recipe.name
        self._worker = Worker(recipe.name)
        self.features, self.output, self.classes = self._worker.ask("load", recipe)

    def score(self, events: Events) -> Floats:
        """Return the real model's scores as they are logged, with NaN for an event that it cannot score."""
        scores: Floats = self._worker.ask("score", self._inputs(events))
        return scores

    def explain(self, events: Events, background: Events) -> Explanation:
        """Return interventional SHAP values against every row of the background."""
        explanation: Explanation = self._worker.ask("explain", self._inputs(events), self._inputs(background))
        return explanation

    def close(self) -> None:
        self._worker.close()

    def _inputs(self, events: Events) -> pa.Buffer:
        if absent := [name for name in self.features if name not in events.schema.names]:
            raise InputError(
                f"{self.name} needs the column {absent[0]!r}, which the events lack. Add it to the source."
            )
        # Pickling a slice of a table would send all of the table.
        inputs, sink = events.select(list(self.features)), pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, inputs.schema) as stream:
            stream.write(inputs)
        return sink.getvalue()


explain = Predictor.explain


def load(content: bytes, spec: "ModelFile", model: "Model") -> Predictor:
    """Load a model file's bytes, or else `spec.function`, for the columns, task and score of `model`."""
    return Predictor(recipe(content, spec, model))


def recipe(content: bytes, spec: "ModelFile", model: "Model") -> Recipe:
    name = spec.name or "The model file"
    return Recipe(
        content=content,
        format="function" if spec.function else _permitted_format(content, spec, name),
        name=name,
        numeric=model.columns.numeric,
        categorical=model.columns.categorical,
        task=model.task,
        score_kind=model.score_kind,
        positive=model.positive,
        classes=tuple(model.columns.scores),
        order=spec.features,
        categories=spec.categories,
        iterations=spec.iterations,
        trusted=spec.trusted,
    )


def _permitted_format(content: bytes, spec: "ModelFile", name: str) -> Format:
    """Tell the format from the content, as a file's name proves nothing."""
    digest = hashlib.sha256(content).hexdigest()
    if spec.sha256 and spec.sha256.lower() != digest:
        raise InputError(f"{name} has the SHA-256 {digest}, not that of explain.sha256. Restore the file, or pin it.")
    if re.match(rb"(\xef\xbb\xbf)?tree\r?\n", content):
        return "lightgbm"
    if re.match(rb"(\xef\xbb\xbf)?\s*\{", content):
        return "xgboost"
    if content.startswith(b"PK"):
        return "skops"
    if spec.allow_pickle and spec.sha256:
        return "pickle"
    if content.startswith(_PICKLES):
        raise InputError(
            f"{name} looks like a pickle or joblib file, which runs code when loaded. Save the model natively or "
            f'with skops. If you trust the file, set explain.allow_pickle = true and explain.sha256 = "{digest}".'
        )
    raise InputError(f"{name} is not a LightGBM text file, an XGBoost JSON or UBJSON file, or a skops file.")
