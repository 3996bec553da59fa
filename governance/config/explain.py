"""How to load the model that made the scores, and how to put its decisions into words."""

from collections import Counter
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, field_serializer, model_validator

from governance.config.base import FilePath, Section, Text

Wording = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class ModelFile(Section):
    model: FilePath | None = None
    function: Annotated[str, Field(pattern=r"^[\w.]+:\w+$")] | None = None  # module:name, from a data frame to scores
    sha256: Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$")] | None = None
    allow_pickle: bool = False
    trusted: tuple[str, ...] = ()  # further types that a skops file may hold
    features: tuple[str, ...] = ()  # the model's inputs in order, for a file that does not name them
    categories: dict[str, tuple[Text, ...]] = Field(default_factory=dict)  # levels in the order of their codes
    iterations: Annotated[int, Field(ge=1)] | None = None  # how many of a booster file's rounds made the scores

    @field_serializer("model")
    def _file_name(self, path: Path | None) -> str | None:
        """Moving the project's folder changes no result."""
        return path.name if path else None

    @model_validator(mode="after")
    def _can_be_loaded(self) -> Self:
        if self.model and self.function:
            raise ValueError("give either model or function")
        if self.allow_pickle and not self.sha256:
            raise ValueError("allow_pickle needs sha256, the digest of the one file that may run code when loaded")
        return self

    @property
    def name(self) -> str:
        """Empty where neither a file nor a function is given."""
        return self.function or (self.model.name if self.model else "")


class Phrase(Section):
    """The approved wording of one reason, which may stand for several related columns."""

    features: Annotated[tuple[str, ...], Field(min_length=1)]
    text: Wording
    missing: Wording | None = None  # said instead when the column that weighed most was empty


class Decider(Section):
    by: Literal["model", "rule", "person"]
    text: Wording | None = None  # the approved reason, such as the rule that was not met


class DecidedBy(Section):
    column: str
    values: dict[str, Decider] = Field(default_factory=dict)  # "" is an empty cell; model, rule and person need none


class Outcome(Section):
    """The decision as it was logged."""

    column: str
    adverse: Annotated[tuple[Text, ...], Field(min_length=1)]


class PastThreshold(Section):
    until: datetime | date
    value: float


class Letter(Section):
    sender: str = ""
    title: Wording = "About our decision"
    adverse: Wording = "We were not able to give you the result you asked for."
    favourable: Wording = "The decision was in your favour."
    contest: Wording | None = None  # how to reach someone who can review the decision


class ExplainSpec(ModelFile):
    versions: dict[str, ModelFile] = Field(default_factory=dict)
    output: Literal["log_odds", "probability", "value", "log_value"] | None = None  # the scale of logged SHAP values
    base_value: float | None = None  # of logged SHAP values, where no column holds it
    sample: Annotated[int, Field(ge=30, le=200_000)] | None = None  # events explained in each window
    background: Annotated[int, Field(ge=10, le=10_000)] = 200
    baseline: Literal["reference", "threshold"] = "reference"
    tolerance: Annotated[float, Field(ge=0)] = 0.0  # of a replayed score, beyond rounding
    reasons: tuple[Phrase, ...] = ()
    most_reasons: Annotated[int, Field(ge=1)] = 4
    decided_by: DecidedBy | None = None
    decision: Outcome | None = None
    thresholds: tuple[PastThreshold, ...] = ()
    letter: Letter = Field(default_factory=Letter)
    keep: bool = False  # store the reasons for every adverse decision each night

    @model_validator(mode="after")
    def _one_reason_each(self) -> Self:
        uses = Counter(feature for phrase in self.reasons for feature in phrase.features)
        if repeated := [feature for feature, times in uses.items() if times > 1]:
            raise ValueError(f"reasons names {repeated[0]!r} twice; put it in one reason")
        return self

    @property
    def files(self) -> list[ModelFile]:
        """Every model that can be loaded."""
        return [each for each in (self, *self.versions.values()) if each.name]

    def file(self, version: str | None) -> ModelFile:
        return self if version is None else self.versions.get(version, self)
