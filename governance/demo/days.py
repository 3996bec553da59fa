"""The demo's calendar, and how one day's traffic differs from another's."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
from numpy.typing import NDArray

from governance.stats.base import Counts, Floats

# The dates are fixed, so that everyone who runs the demo sees the same reports.
START = date(2026, 1, 5)
REFERENCE_END = START + timedelta(days=56)
END = date(2026, 6, 1)

_DAY = 86_400


@dataclass(frozen=True)
class Traffic:
    """The arrival times of events, in order."""

    start: date
    seconds: Counts  # since the start

    @classmethod
    def draw(cls, rng: np.random.Generator, start: date, end: date, *, weekday: int, weekend: int) -> "Traffic":
        """Draw about this many events for each day, most of them in the afternoon."""
        days = np.arange((end - start).days)
        usual = np.where(_is_weekend(start, days), weekend, weekday)
        day = days.repeat(rng.poisson(usual * rng.lognormal(0, 0.04, days.size)))
        return cls(start, np.sort(day * _DAY + (rng.beta(4, 3, day.size) * _DAY).astype(np.int64)))

    @property
    def size(self) -> int:
        return self.seconds.size

    @property
    def times(self) -> NDArray[np.datetime64]:
        return np.datetime64(self.start, "s") + self.seconds

    @property
    def weekend(self) -> NDArray[np.bool_]:
        return _is_weekend(self.start, self.seconds // _DAY)

    def since(self, day: date) -> NDArray[np.bool_]:
        return self.seconds >= (day - self.start).days * _DAY

    def normal(self, rng: np.random.Generator) -> Floats:
        """Draw a standard normal for each event, with the harmless wobble that a whole day's events share."""
        day = self.seconds // _DAY
        return rng.normal(0, 0.03, int(day[-1]) + 1)[day] + rng.standard_normal(self.size)


def _is_weekend(start: date, days: Counts) -> NDArray[np.bool_]:
    return (start.weekday() + days) % 7 >= 5
