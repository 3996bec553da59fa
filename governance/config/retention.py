"""How long personal data is kept."""

from pydantic import field_validator

from governance.config.base import Duration, Section
from governance.windows import Length


class RetentionSpec(Section):
    personal_data: Duration | None = None  # counted from the event; nothing expires unless this is set

    @field_validator("personal_data")
    @classmethod
    def _is_meant(cls, length: Length | None) -> Length | None:
        if length and not Length(1, "d").nominal <= length.nominal <= Length(100, "y").nominal:
            raise ValueError("this must lie from 1d to 100y; months are written as in 25mo")
        return length
