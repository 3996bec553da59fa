"""Intervals from the disagreement of several scikit-learn models. They are for a probability or a mean."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from governance.errors import InputError
from governance.stats.base import Floats
from governance.stats.intervals import LEVEL, Intervals
from governance.uncertainty.method import Method, examples, matrix


class Ensemble(Method):
    """The spread of a fitted forest's or bagged model's members, or of a list of fitted models."""

    def __init__(self, ensemble: Any, level: float = LEVEL, *, stand_in: bool = False) -> None:
        members = getattr(ensemble, "estimators_", ensemble)
        if not isinstance(members, Sequence) or len(members) < 2 or hasattr(ensemble, "learning_rate"):
            raise InputError("Give a fitted forest, a bagged model or a list of models. A booster's stages are none.")
        self._members, self.level, self._stand_in = members, level, stand_in
        self._columns = getattr(ensemble, "estimators_features_", [slice(None)] * len(members))
        self._classes = max(len(getattr(member, "classes_", ())) for member in members)
        if self._classes > 2:
            raise InputError("An ensemble's spread needs two classes. For more, use ConformalSets.")

    def intervals(self, x: ArrayLike) -> Intervals:
        x = matrix(x)
        members = zip(self._members, self._columns, strict=True)
        draws = np.column_stack([self._predict(member, x[:, columns]) for member, columns in members])
        return Intervals.drawn(draws, self.level, "probability" if self._classes else "mean", self._stand_in)

    def _predict(self, member: Any, x: Floats) -> Floats:
        if not self._classes:
            return np.asarray(member.predict(x))
        if len(member.classes_) == 1:  # its sample held one class
            return np.full(len(x), float(member.classes_[0] == 1))
        return np.asarray(member.predict_proba(x)[:, 1])


class Bootstrap(Ensemble):
    """Copies of an estimator, each fitted on rows drawn with replacement. Percentile intervals."""

    def __init__(
        self, estimator: Any, x: ArrayLike, y: ArrayLike, level: float = LEVEL, refits: int = 200, seed: int = 0
    ) -> None:
        from sklearn.base import clone, is_classifier

        classifies, rng = is_classifier(estimator), np.random.default_rng(seed)
        x, y = examples(x, y, level, binary=classifies)
        members: list[Any] = []
        while len(members) < refits:
            rows = rng.integers(y.size, size=y.size)
            if not classifies or np.ptp(y[rows]):  # few classifiers can be fitted to one class
                members.append(clone(estimator).fit(x[rows], y[rows]))
        super().__init__(members, level, stand_in=True)
