"""How wide a model's intervals may be, and how to fit some if it logs none."""

from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from governance.config.base import Section
from governance.errors import suggest
from governance.stats.intervals import Target


class Way(NamedTuple):
    title: str
    targets: dict[str, Target]  # each task that it suits, and what its intervals are for there
    stand_in: bool = True  # it is fitted on the features; otherwise on the production model's scores


METHODS = {
    "wald": Way("logistic regression with Wald's intervals", {"binary": "probability"}),
    "bayesian": Way("Bayesian logistic regression", {"binary": "probability"}),
    "bootstrap": Way("bootstrap refits of a linear model", {"binary": "probability", "regression": "mean"}),
    "ensemble": Way("the spread of a random forest's trees", {"binary": "probability", "regression": "mean"}),
    "gaussian_process": Way("a Gaussian process", {"binary": "probability", "regression": "outcome"}),
    "quantile": Way("quantile regression", {"regression": "outcome"}),
    "conformal_quantile": Way("conformal prediction on quantiles", {"regression": "outcome"}),
    "conformal": Way("split conformal prediction", {"regression": "outcome", "multiclass": "class"}, stand_in=False),
    "venn_abers": Way("Venn-Abers calibration", {"binary": "probability"}, stand_in=False),
}


class UncertaintySpec(Section):
    method: str | None = None
    prior_sd: Annotated[float, Field(gt=0)] = 2.5
    interval_for: Literal["outcome", "mean"] = "outcome"  # of the intervals that a regressor logs
    max_width: Annotated[float, Field(gt=0)] | None = None
    features: tuple[str, ...] = ()  # that a stand-in and the region use; by default, all
    region: bool | None = None
    map: tuple[str, str] | None = None  # the two features that the region is drawn over

    @field_validator("method")
    @classmethod
    def _known(cls, method: str | None) -> str | None:
        if method is not None and method not in METHODS:
            raise ValueError(f"there is no method {method!r}. {suggest(method, METHODS)}")
        return method

    @model_validator(mode="after")
    def _used(self) -> Self:
        if "prior_sd" in self.model_fields_set and self.method != "bayesian":
            raise ValueError('prior_sd is for method = "bayesian"; set that, or remove it')
        return self

    @property
    def wants_region(self) -> bool:
        return bool(self.method or self.map) if self.region is None else self.region
