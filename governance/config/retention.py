"""How long personal data is kept, and what may not be removed."""

from typing import Annotated

from pydantic import Field, field_validator

from governance.config.base import Duration, Section, Text
from governance.windows import Length


class Hold(Section):
    """A legal hold. What it covers is neither expired nor erased."""

    reason: Annotated[str, Field(min_length=1)]
    model: str
    events: Annotated[tuple[Text, ...], Field(min_length=1)] | None = None  # all of the model's, unless named


class RetentionSpec(Section):
    personal_data: Duration | None = None  # counted from the event; nothing expires unless this is set
    holds: tuple[Hold, ...] = ()

    @field_validator("personal_data")
    @classmethod
    def _is_meant(cls, length: Length | None) -> Length | None:
        if length and not Length(1, "d").nominal <= length.nominal <= Length(100, "y").nominal:
            raise ValueError("this must lie from 1d to 100y; months are written as in 25mo")
        return length
