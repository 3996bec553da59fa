"""Conditions that find a period's rows, for each way of storing a time.

Each compares the bare column with constants, so that an index on it serves. None misses a row, and few let in others.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from decimal import Decimal
from enum import Enum, auto
from typing import Any, Protocol

import sqlalchemy as sa

from governance.config import SourceSpec
from governance.events import Layout
from governance.sources import coerce
from governance.sources.cells import from_objects
from governance.windows import Window

Cell = sa.ColumnElement[Any]
Condition = sa.ColumnElement[bool]

_ORDINARY_YEARS = Window(datetime(1980, 1, 1, tzinfo=UTC), datetime(2100, 1, 1, tzinfo=UTC))
_WIDEST_OFFSET = timedelta(hours=14)
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d([.,]\d+)?)? ?(Z|UTC|GMT|[+-]\d\d(:?\d\d)?)?)?")


class Form(Protocol):
    """One way of storing a time."""

    def during(self, cell: Cell, period: Window, zone: tzinfo) -> Condition: ...


class Native(Enum):
    """The database's own dates and timestamps."""

    DATE = auto()
    CLOCK = auto()  # a reading in the model's zone
    UTC_CLOCK = auto()
    INSTANT = auto()

    def during(self, cell: Cell, period: Window, zone: tzinfo) -> Condition:
        if self is Native.INSTANT:
            return _between(cell, period.start, period.end)
        start, end = _on_the_wall(period, UTC if self is Native.UTC_CLOCK else zone)
        if self is Native.DATE:
            return _between(cell, start.date(), _midnight_from(end).date())
        return _between(cell, start, end)


@dataclass(frozen=True)
class Epoch:
    """A count of ticks since 1970."""

    per_second: int

    def during(self, cell: Cell, period: Window, zone: tzinfo) -> Condition:
        # The spare second covers a fraction that is rounded up into the period.
        start, end = int(period.start.timestamp()) - 1, int(period.end.timestamp()) + 1
        return _between(cell, start * self.per_second, end * self.per_second)


@dataclass(frozen=True)
class IsoText:
    """ISO 8601, where any row may carry an offset of its own.

    The index finds the clock readings that the period has anywhere on earth, and the text in the index rules out most
    of those rows before they are fetched.
    """

    def during(self, cell: Cell, period: Window, zone: tzinfo) -> Condition:
        local, utc = _on_the_wall(period, zone), _on_the_wall(period, UTC)
        anywhere = utc[0] - _WIDEST_OFFSET, utc[1] + _WIDEST_OFFSET
        whole_days = _midnight_from(max(local[0], utc[0])).date(), min(local[1], utc[1]).date()
        edges = period.start.astimezone(zone), period.end.astimezone(zone)
        own = {edge.isoformat()[-6:]: offset for edge in edges if (offset := edge.utcoffset())}
        with_offset = sa.case(
            (_ends_with(cell, "+00:00", "+0000", "+00"), _reads(cell, utc)),
            *((_ends_with(cell, name), _reads(cell, (utc[0] + by, utc[1] + by))) for name, by in own.items()),
            else_=_reads(cell, anywhere),
        )
        # The commonest cases come first, since this runs for every row.
        placed = sa.case(
            (_between(cell, *map(str, whole_days)), 1),
            (cell.like("________________:__"), _reads(cell, local)),
            (cell.like("___________%+%") | cell.like("___________%-%"), with_offset),
            (_ends_with(cell, "Z", "UTC", "GMT"), _reads(cell, utc)),
            else_=_reads(cell, local),
        )
        first, last = _spell(*anywhere)
        return _between(cell, first, last.replace(" ", "T")) & (placed == 1)  # a space sorts before a T


def doubtful(cell: Cell, forms: Iterable[Form], since: datetime | None) -> Condition:
    """Find the rows that may have no time. Text has to be read to be sure, which is done from `since` on."""
    outside = []
    for form in forms:
        sure: Any = form.during(cell, _ORDINARY_YEARS, UTC)
        if isinstance(form, IsoText):
            sure = _between(
                cell, *(str(edge.date()) for edge in (_ORDINARY_YEARS.start, since or _ORDINARY_YEARS.start))
            )
        outside.append(sa.or_(*(~bound for bound in sure.clauses)))  # an index cannot serve NOT (... AND ...)
    return cell.is_(None) | sa.and_(*outside)


def forms_among(cells: Iterable[object], layout: Layout, spec: SourceSpec) -> list[Form]:
    """Return the forms in which these cells store times, or none if there is one that SQL cannot search."""
    if spec.date_format and not spec.date_format.startswith("%Y-%m-%d"):
        return []
    sample = list(cells)
    # Whichever way 03/04/2026 is meant, it is a time that SQL cannot search.
    moments = coerce.times(from_objects(sample), layout, spec, lambda _: "day").to_pylist()
    forms = dict.fromkeys(_form_of(cell, moment) for cell, moment in zip(sample, moments, strict=True) if moment)
    return [] if None in forms else list(filter(None, forms))


def _form_of(cell: object, moment: datetime) -> Form | None:
    if isinstance(cell, str):
        return IsoText() if _ISO.fullmatch(cell) else None
    if isinstance(cell, datetime):
        return Native.INSTANT if cell.tzinfo else Native.CLOCK
    if isinstance(cell, date):
        return Native.DATE
    if isinstance(cell, int | float | Decimal):
        ticks = (n for n in (1, 10**3, 10**6, 10**9) if abs(float(cell) / n - moment.timestamp()) < 1)
        return next(map(Epoch, ticks), None)
    return None


def _between(cell: Cell, start: object, end: object) -> Condition:
    return (cell >= sa.literal(start)) & (cell < sa.literal(end))


def _reads(cell: Cell, span: tuple[datetime, datetime]) -> Cell:
    """Return 1 where the clock reading in a text lies in the span. Some databases have no boolean values."""
    spaced = _spell(*span)
    with_t = _between(cell, *(text.replace(" ", "T") for text in spaced))
    return sa.case((cell.like("__________T%"), sa.case((with_t, 1))), (_between(cell, *spaced), 1))


def _ends_with(cell: Cell, *endings: str) -> Condition:
    return sa.or_(*(cell.like(f"%{ending}") for ending in endings))


def _on_the_wall(period: Window, zone: tzinfo) -> tuple[datetime, datetime]:
    """Return the span of clock readings that may fall in the period.

    Close to a change of the clocks a reading is repeated or skipped, so the offsets on both sides are allowed for.
    """

    def readings(edge: datetime) -> list[datetime]:
        near = (edge + timedelta(hours=hours) for hours in (-2, 0, 2))
        return [edge.replace(tzinfo=None) + (moment.astimezone(zone).utcoffset() or timedelta()) for moment in near]

    return min(readings(period.start)), max(readings(period.end))


def _midnight_from(moment: datetime) -> datetime:
    return moment if moment.time() == time() else datetime.combine(moment.date(), time()) + timedelta(days=1)


def _spell(start: datetime, end: datetime) -> tuple[str, str]:
    """Write a span in whole minutes and midnight as a date, since a time that leaves out its zeros sorts first."""
    end += (datetime.combine(end, time()) - end) % timedelta(minutes=1)
    first, last = (moment.isoformat(" ", "minutes").removesuffix(" 00:00") for moment in (start, end))
    return first, last
