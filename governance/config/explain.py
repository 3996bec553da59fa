"""How to load the model that made the scores, so that they can be explained."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, field_serializer, model_validator

from governance.config.base import FilePath, Section, Text


class ExplainSpec(Section):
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
