"""A model's intervals and operating region, as its configuration asks for them."""

from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy.special import softmax

from governance.config import Model
from governance.config.uncertainty import UncertaintySpec
from governance.stats.base import Floats
from governance.stats.intervals import LEVEL, Intervals, Mask
from governance.summaries.classes import class_numbers
from governance.summaries.logged import column, logged, scaled, terms
from governance.uncertainty.conformal import Conformal, ConformalQuantiles, ConformalSets, Quantiles
from governance.uncertainty.design import Design
from governance.uncertainty.ensembles import Bootstrap, Ensemble
from governance.uncertainty.gaussian import GaussianProcess
from governance.uncertainty.logistic import Bayesian, Wald
from governance.uncertainty.method import Method, Scaler
from governance.uncertainty.region import Support
from governance.uncertainty.venn_abers import VennAbers

MOST_ROWS = 20_000  # that a stand-in or a support is fitted on
_MEMBERS = 100


class Fitted:
    """Fitted on events in a random order, all of them `usable`. Each part is fitted when it is first needed."""

    def __init__(self, model: Model, rows: pa.Table) -> None:
        self.model, self.rows, self.about = model, rows, terms(model)
        self.spec = model.uncertainty or UncertaintySpec()
        self.sample = rows.slice(0, MOST_ROWS)

    @cached_property
    def design(self) -> Design:
        return Design(self.sample, self.spec.inputs(self.model.columns), self.model.columns)

    @cached_property
    def method(self) -> Method | None:
        if self.about.method is None:
            return None
        return _fit(self.model, self.spec, self.inputs(self.rows), outcomes(self.rows, self.model))

    def inputs(self, events: pa.Table) -> Floats:
        return self._scaled(self.design(events)) if self.about.stand_in else _scores(events, self.model)

    def intervals(self, events: pa.Table) -> Intervals | None:
        """Return None if they are logged in a column that these events lack."""
        return self.method.intervals(self.inputs(events)) if self.method else logged(events, self.model)

    def supported(self, events: pa.Table) -> Mask:
        familiar = self.design.familiar(events)
        return familiar & self._support.holds(self.design.numbers(events)) if self.design.numeric else familiar

    @cached_property
    def _scaled(self) -> Scaler:
        return Scaler.of(self.design(self.sample))

    @cached_property
    def _support(self) -> Support:
        return Support(self.design.numbers(self.sample))


def usable(events: pa.Table, model: Model) -> Mask:
    """Mark the events that have all that a model's method is fitted on."""
    about = terms(model)
    if about.method is None:
        return np.ones(len(events), np.bool_)
    labelled = np.isfinite(outcomes(events, model))
    return labelled if about.stand_in else labelled & np.isfinite(_scores(events, model)).all(axis=1)


def outcomes(events: pa.Table, model: Model) -> Floats:
    """Return the labels, with classes by their numbers and NaN for any that is unknown."""
    if model.task != "multiclass" or model.columns.label not in events.schema.names:
        return column(events, model.columns.label)
    classes = class_numbers(events, model)
    return np.where(classes >= 0, classes, np.nan)


def _scores(events: pa.Table, model: Model) -> Floats:
    scores = np.column_stack([column(events, name) for name in model.columns.outputs])
    if model.task == "multiclass" and model.score_kind == "logit":
        return np.asarray(softmax(scores, axis=1))
    return scaled(scores, model)


def _fit(model: Model, spec: UncertaintySpec, x: Floats, y: Floats) -> Method:
    level, binary = model.interval_level or LEVEL, model.task == "binary"
    match spec.method:
        case "bayesian":
            return Bayesian(x, y, level, spec.prior_sd)
        case "bootstrap":
            from sklearn.linear_model import LinearRegression, LogisticRegression
            from sklearn.pipeline import make_pipeline
            from sklearn.preprocessing import FunctionTransformer

            # Tenfold inputs make the penalty a hundredth. Its own parameter is named differently in newer releases.
            logistic = make_pipeline(
                FunctionTransformer(lambda x: 10 * x), LogisticRegression(solver="newton-cholesky")
            )
            return Bootstrap(logistic if binary else LinearRegression(), x, y, level, _MEMBERS)
        case "ensemble":
            from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

            forest = RandomForestClassifier if binary else RandomForestRegressor
            leaf = int(np.sqrt(y.size))  # a leaf of one row would say only 0 or 1
            trees = forest(_MEMBERS, min_samples_leaf=leaf, max_features=0.7, random_state=0)
            return Ensemble(trees.fit(x, y), level, stand_in=True)
        case "gaussian_process":
            return GaussianProcess(x, y, level, binary=binary)
        case "conformal" if model.task == "multiclass":
            return ConformalSets(x, y, level)
    plain = {
        "wald": Wald,
        "quantile": Quantiles,
        "conformal_quantile": ConformalQuantiles,
        "conformal": Conformal,
        "venn_abers": VennAbers,
    }
    method: Method = plain[spec.method or ""](x, y, level)
    return method
