"""Where the reading and counting is done."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from governance.config.base import Section


class WorkersSpec(Section):
    count: Annotated[int, Field(ge=1, le=256)] = 1  # processes on this machine
    scheduler: str | None = None  # or the address of a Dask scheduler

    @model_validator(mode="after")
    def _one_or_the_other(self) -> Self:
        if self.scheduler and self.count > 1:
            raise ValueError("give either a count of workers or a scheduler, which has its own")
        return self
