"""How wide a model's intervals may be, and how to fit some if it logs none."""

from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from governance.config.base import Section
from governance.config.columns import Columns
from governance.errors import suggest
from governance.stats.choices import MASS_LEVEL, TOP, Policy, Ranking, Target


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
    policy: Policy = "point"
    mass_level: Annotated[float, Field(gt=0, le=1)] = MASS_LEVEL
    rank: Ranking = "z"
    baseline: float | None = None  # that a queue is ranked against; by default, the threshold
    top: Annotated[int, Field(ge=1)] = TOP  # how many of a window's events can be reviewed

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
        if self.map and (self.region is False or self.map[0] == self.map[1]):
            raise ValueError("map draws the region over two different features; name two, and remove region = false")
        return self

    def suit(self, task: str, columns: Columns) -> None:
        """Raise unless a model like this has what these settings, and the intervals that it logs, need."""
        if columns.spreads and task == "multiclass":
            raise ValueError("a multiclass model has no interval to log; remove lower, upper, std and draws")
        if len(columns.draws) == 1:
            raise ValueError("columns.draws needs a column for each draw, and at least two")
        if columns.std and not columns.score:
            raise ValueError("a standard deviation needs the score that it is of; name that column too")
        if self.method:
            self._suit_method(self.method, task, columns)
        elif self.model_fields_set and not columns.spreads:
            raise ValueError("uncertainty needs intervals; set its method, or name the columns that log them")
        for key, names, known in (
            ("features", self.features, columns.features),
            ("map", self.map or (), [name for name in self.inputs(columns) if name in columns.numeric]),
        ):
            for name in (name for name in names if name not in known):
                raise ValueError(f"uncertainty.{key} cannot use {name!r}. {suggest(name, known)}")

    def _suit_method(self, method: str, task: str, columns: Columns) -> None:
        if task not in METHODS[method].targets:
            others = ", ".join(name for name, way in METHODS.items() if task in way.targets)
            raise ValueError(f"uncertainty.method {method!r} does not suit a {task} model; choose from {others}")
        if columns.spreads:
            raise ValueError("uncertainty.method is for a model that logs no intervals; remove it, or their columns")
        if not columns.label:
            raise ValueError("uncertainty.method is fitted on outcomes; name columns.label")
        if METHODS[method].stand_in and not columns.features:
            raise ValueError(f"uncertainty.method {method!r} is fitted on features; name some in columns.numeric")

    def inputs(self, columns: Columns) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.features)) or columns.features

    @property
    def wants_region(self) -> bool:
        return bool(self.method or self.map) if self.region is None else self.region
