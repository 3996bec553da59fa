"""Where labels come from, when they are not simply a column of the events."""

from typing import Self

from pydantic import model_validator

from governance.config.base import Section
from governance.config.source import SourceSpec
from governance.config.variables import Query


class LabelsSpec(Section):
    source: SourceSpec | None = None
    table: str | None = None  # in the events' own database, like `query`
    query: Query | None = None
    id: str | None = None  # the column that holds the event's id, if the events call theirs something else
    time: str | None = None  # when each row was recorded; of an event's several rows, the latest counts
    positives_only: bool = False

    @model_validator(mode="before")
    @classmethod
    def _gather_source(cls, given: object) -> object:
        """A source of their own has its keys written beside the others."""
        if isinstance(given, dict) and given.keys() & {"url", "path"}:
            source = {key: value for key, value in given.items() if key in SourceSpec.model_fields}
            return {key: value for key, value in given.items() if key not in source} | {"source": source}
        return given

    @model_validator(mode="after")
    def _names_one_place(self) -> Self:
        places = sum(place is not None for place in (self.source, self.table, self.query))
        if places > 1:
            raise ValueError("give the labels one place: a table, a query or a path")
        if not places and (self.id or self.time):
            raise ValueError("id and time are columns of the labels' own table; give that table, a query or a path")
        return self

    def located(self, events: SourceSpec) -> SourceSpec | None:
        """Return the labels' own source, if they have one."""
        if self.table or self.query:
            return events.model_copy(update={"table": self.table, "query": self.query})
        return self.source
