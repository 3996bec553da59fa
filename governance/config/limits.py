"""Fixed limits, as a policy sets them in advance."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from governance.config.base import Section


class Limit(Section):
    metric: str
    check: str | None = None  # needed only to choose between checks that share a metric's name
    columns: tuple[str, ...] = ()  # all of them, if none is named
    segments: bool = False  # whether it also holds within each segment
    warn_above: float | None = None
    breach_above: float | None = None
    warn_below: float | None = None
    breach_below: float | None = None
    min_events: Annotated[int, Field(ge=0)] = 100

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        bounds = self.breach_below, self.warn_below, self.warn_above, self.breach_above
        given = [bound for bound in bounds if bound is not None]
        if not given:
            raise ValueError("give at least one of warn_above, breach_above, warn_below and breach_below")
        if given != sorted(given):
            raise ValueError("the bounds must rise in the order breach_below, warn_below, warn_above, breach_above")
        return self
