"""The one step from cells as a source holds them to the types of `governance.events`."""

from governance.sources.coerce.level import ids, levels
from governance.sources.coerce.number import numbers
from governance.sources.coerce.time import times

__all__ = ["ids", "levels", "numbers", "times"]
