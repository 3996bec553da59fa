"""Where events are read from."""

from datetime import date, datetime, tzinfo
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, field_serializer, model_validator

from governance.config.base import DatabaseUrl, FilePath, Section
from governance.config.variables import Query
from governance.windows import Window, instant


class SourceSpec(Section):
    url: DatabaseUrl | None = Field(None, exclude=True)  # a secret, and a new password or host changes no result
    table: str | None = None
    query: Query | None = None
    path: FilePath | None = None
    # These settle what a file or a text column leaves ambiguous.
    sheet: str | None = None
    decimal: Literal[".", ","] | None = None
    date_format: str | None = None

    @field_serializer("path")
    def _file_name(self, path: Path | None) -> str | None:
        """Moving the project's folder changes no result either."""
        return path.name if path else None

    @model_validator(mode="after")
    def _names_one_place(self) -> Self:
        if (self.url is None) == (self.path is None):
            raise ValueError("give either url, with a table or a query, or path")
        if self.url is not None and (self.table is None) == (self.query is None):
            raise ValueError("give url either a table or a query")
        if self.path is not None and (self.table or self.query):
            raise ValueError("table and query go with url, not with path")
        return self


class ReferenceSpec(Section):
    """A period of the model's own source, a source of its own, or a period of that."""

    start: datetime | date | None = None
    end: datetime | date | None = None
    source: SourceSpec | None = None
    reason: str | None = None  # why this reference was adopted, for the audit trail

    @model_validator(mode="before")
    @classmethod
    def _gather_source(cls, given: object) -> object:
        """The source's keys are written beside start and end."""
        if isinstance(given, dict) and (source := {k: v for k, v in given.items() if k in SourceSpec.model_fields}):
            return {key: value for key, value in given.items() if key not in source} | {"source": source}
        return given

    @model_validator(mode="after")
    def _names_events(self) -> Self:
        if (self.start is None) != (self.end is None) or (self.start is None and self.source is None):
            raise ValueError("give start and end, or a source of its own such as path = 'training.parquet'")
        return self

    def period(self, zone: tzinfo) -> Window | None:
        return Window(instant(self.start, zone), instant(self.end, zone)) if self.start and self.end else None
