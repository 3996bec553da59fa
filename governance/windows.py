"""Half-open periods of time, aligned to the calendar of a model's time zone."""

import re
from calendar import monthrange
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import count, pairwise

from governance.errors import InputError

_SECONDS = {"s": 1, "min": 60, "h": 3_600, "d": 86_400, "w": 604_800, "mo": 2_629_800, "y": 31_557_600}
_MONTHS = {"mo": 1, "y": 12}
# A Monday and a first of January, so that weeks, quarters and years start where people expect.
_ORIGIN = datetime.combine(date(2001, 1, 1), time())


@dataclass(frozen=True, order=True)
class Window:
    """The instants from `start` up to, but not including, `end`. Both are in UTC."""

    start: datetime
    end: datetime


@dataclass(frozen=True)
class Length:
    """A calendar length such as 6h, 1d or 3mo."""

    count: int
    unit: str

    @classmethod
    def parse(cls, text: str) -> "Length":
        match = re.fullmatch(r"(\d{1,4}) ?([a-z]+)", text.strip().lower())
        if not match or match[2] not in _SECONDS:
            raise ValueError(f"{text!r} is not a length of time; write one such as 30min, 1h, 1d, 1w, 1mo or 1y")
        return cls(int(match[1]), match[2])

    def __str__(self) -> str:
        return f"{self.count}{self.unit}"

    @property
    def nominal(self) -> timedelta:
        """The average length, whatever the calendar does."""
        return timedelta(seconds=self.count * _SECONDS[self.unit])

    def after(self, moment: datetime, times: int = 1) -> datetime:
        """Return the wall-clock time that lies this length, `times` over, after `moment`."""
        if self.unit not in _MONTHS:
            return moment + times * self.nominal
        year, month = divmod(moment.year * 12 + moment.month - 1 + times * self.count * _MONTHS[self.unit], 12)
        return moment.replace(year=year, month=month + 1, day=min(moment.day, monthrange(year, month + 1)[1]))


@dataclass(frozen=True)
class Calendar:
    """Cuts time into windows of one length."""

    length: Length
    zone: tzinfo

    @property
    def per_year(self) -> float:
        return _SECONDS["y"] / self.length.nominal.total_seconds()

    def since(self, moment: datetime) -> Iterator[Window]:
        """Yield the window that holds `moment` and every later one."""
        return (Window(start, end) for start, end in pairwise(self._edges(moment)) if end > moment)

    def holding(self, moment: datetime) -> Window:
        return next(self.since(moment))

    def within(self, start: datetime, end: datetime) -> Iterator[Window]:
        """Yield the whole windows that lie between two instants."""
        for window in self.since(start):
            if window.end > end:
                return
            if window.start >= start:
                yield window

    def seasons(self, window: Window) -> dict[str, int]:
        """Name each cycle that traffic may follow at this length, with the window's place in it."""
        local = window.start.astimezone(self.zone)
        weekend = int(local.weekday() >= 5)
        if self.length.nominal < timedelta(days=1):
            return {"hour": local.hour, "hour and weekend": local.hour + 24 * weekend}
        if self.length.nominal == timedelta(days=1):
            return {"weekend": weekend, "weekday": local.weekday()}
        return {"month": local.month} if self.length.unit == "mo" else {}

    def _edges(self, before: datetime) -> Iterator[datetime]:
        first = (before.astimezone(self.zone).replace(tzinfo=None) - _ORIGIN) // self.length.nominal - 2
        # When clocks go back an hour happens twice. It is two hourly windows, but one part of a longer window.
        folds = (0, 1) if self.length.nominal == timedelta(hours=1) else (0,)
        latest = datetime.min.replace(tzinfo=UTC)
        for step in count(first):
            wall = self.length.after(_ORIGIN, step)
            for edge in sorted(wall.replace(tzinfo=self.zone, fold=fold).astimezone(UTC) for fold in folds):
                if edge > latest:
                    latest = edge
                    yield edge


def instant(when: date | datetime, zone: tzinfo) -> datetime:
    """Return a date or a time in UTC. One that names no zone is read in `zone`."""
    moment = when if isinstance(when, datetime) else datetime.combine(when, time())
    utc = (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)
    return datetime.combine(utc.date(), utc.time(), UTC)  # pandas and Airflow pass subclasses, which cannot be stored


def parse_time(text: str, option: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise InputError(
            f"{option} must be a date or time such as 2026-03-01 or 2026-03-01T06:00, not {text!r}."
        ) from None
    if not 1900 <= moment.year < 3000:  # near the calendar's ends, a zone's offset or the next window overflows
        raise InputError(f"{option} must lie in the years 1900 to 2999, and {text!r} does not.")
    return moment


def parse_instant(text: str | None, option: str, zone: tzinfo) -> datetime | None:
    """Read an option that may have been left out, as an instant in UTC."""
    return instant(parse_time(text, option), zone) if text else None
