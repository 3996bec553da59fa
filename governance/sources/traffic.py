"""How many events arrive, and the window and reference that suit that."""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import takewhile

import numpy as np

from governance.errors import InputError
from governance.events import Kind, Layout
from governance.sources.reading import read
from governance.sources.source import Source
from governance.windows import Calendar, Length, Window

ENOUGH_EVENTS = 100
_ENOUGH_WINDOWS = 3
# How many windows of each length show a model's ordinary movement.
_REFERENCE_WINDOWS = {"1d": 56, "1w": 26, "1mo": 24, "3mo": 8, "1y": 5, "1h": 48}


@dataclass(frozen=True)
class Schedule:
    length: Length
    events_per_window: int  # the median
    reference: Window
    reference_windows: int
    later_windows: int


@dataclass(frozen=True)
class Traffic:
    hourly: Counter[datetime]
    last_event: datetime

    @classmethod
    def of(cls, source: Source, time: str) -> "Traffic":
        hourly: Counter[datetime] = Counter()
        latest: list[datetime] = []
        for batch in read(source, Layout({time: Kind.TIME}, time)):
            moments = np.asarray(batch[time].drop_null())
            hours, counts = np.unique(moments.astype("datetime64[h]"), return_counts=True)
            hourly.update({h.replace(tzinfo=UTC): n for h, n in zip(hours.tolist(), counts.tolist(), strict=True)})
            latest += [moments.max().item()] if len(moments) else []
        if not latest:
            raise InputError(f"Column {time!r} of {source.name} holds no times. Use --time, or give --date-format.")
        return cls(hourly, max(latest).replace(tzinfo=UTC))

    def schedule(self) -> Schedule:
        """Choose the shortest window, from a day up, that has enough events. Hours serve a very short history."""
        usable = []
        for length in ("1d", "1w", "1mo", "3mo", "1y"):
            schedule = self._schedule(length)
            if schedule.reference_windows + schedule.later_windows < _ENOUGH_WINDOWS:
                break
            if schedule.events_per_window >= ENOUGH_EVENTS:
                return schedule
            usable.append(schedule)
        if usable:
            return usable[-1]
        hourly = self._schedule("1h")
        return hourly if hourly.later_windows and hourly.events_per_window >= ENOUGH_EVENTS else self._schedule("1d")

    def _schedule(self, length: str) -> Schedule:
        calendar = Calendar(Length.parse(length), UTC)
        windows, counts = self._counts(calendar)
        # A first window that is only partly filled would pass for a quiet one.
        if len(windows) > _ENOUGH_WINDOWS and counts[0] < 0.75 * np.median(counts):
            windows, counts = windows[1:], counts[1:]
        size = max(1, min(_REFERENCE_WINDOWS[length], len(windows) * 2 // 3))
        if calendar.length.nominal == timedelta(days=1) and size > 7:
            size -= size % 7  # each weekday weighs the same
        reference = Window(windows[0].start, windows[size - 1].end)
        return Schedule(calendar.length, int(np.median(counts)), reference, size, len(windows) - size)

    def _counts(self, calendar: Calendar) -> tuple[list[Window], list[int]]:
        hours = sorted(self.hourly)
        totals = np.cumsum([0, *(self.hourly[hour] for hour in hours)])
        # A few stray times, such as 1970, must not stretch the history.
        first, last = (hours[np.searchsorted(totals, share * totals[-1]) - 1] for share in (0.001, 0.999))
        windows = list(takewhile(lambda window: window.start <= last, calendar.since(first)))
        return windows, [int(totals[bisect_left(hours, w.end)] - totals[bisect_left(hours, w.start)]) for w in windows]
