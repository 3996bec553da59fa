"""Times, typed or written, as instants in UTC."""

import re
from collections import Counter
from contextlib import suppress
from datetime import tzinfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from governance.config import SourceSpec
from governance.errors import InputError
from governance.events import Layout
from governance.sources.cells import is_number, matches, narrowed, plain, text
from governance.sources.coerce.clock import SECOND, UNPLACED, Micros, from_numbers, from_wall, micros, plausible
from governance.sources.coerce.day import Order, day, evident_order

INSTANT = pa.timestamp("us", "UTC")
_PARTS = (
    r"(?i)^(?P<day>.*?)(?:(?:T|_|,?\pZ+(?:at )?)(?P<hour>[01]?\d|2[0-3])(?::(?P<minute>[0-5]\d))"
    r"(?::(?P<second>[0-5]\d(?:[.,]\d+)?))?\pZ*(?:(?P<half>[ap])\.?m\.?)?"
    r"\pZ*(?P<zone>Z|UTC|GMT|(?:UTC|GMT)?[+-]\d\d?(?::?\d\d)?)?(?: UTC|\[.*\])?)?$"
)


def times(array: pa.Array, layout: Layout, spec: SourceSpec, order: Order = lambda _: "day") -> pa.Array:
    """Return instants, null where a cell is empty or unreadable.

    03/04/2026 is settled by `spec.date_format`, else by `order`. It is a date either way, so a caller that only
    asks which cells are times may leave `order` out.
    """
    cells = plain(array)
    if pa.types.is_timestamp(cells.type) and cells.type.tz:
        moments = micros(cells)
    elif pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        moments = from_wall(micros(cells), layout.zone)
    elif spec.date_format:
        moments = _by_format(text(cells), spec.date_format, layout.zone)
    elif pa.types.is_integer(cells.type):
        moments = from_numbers(np.asarray(cells.cast(pa.int64(), safe=False).fill_null(0)), layout.zone)
    elif is_number(cells):
        moments = from_numbers(np.asarray(cells.cast(pa.float64())), layout.zone)
    else:
        moments = _from_text(cells, layout.zone, order)
    return pa.array(moments, INSTANT, mask=~plausible(moments))


def order_votes(array: pa.Array) -> Counter[str]:
    """Count the dates that show whether the day or the month comes first."""
    days = pc.extract_regex(narrowed(text(array)), _PARTS).drop_null().field("day").unique()
    return Counter(filter(None, map(evident_order, days.to_pylist())))


def settle_order(votes: Counter[str], example: str, where: str) -> str:
    if len(votes) == 1:
        return next(iter(votes))
    day_first = re.sub(r"\d+(\D+)\d+(\D+)(\d+)", lambda m: f"%d{m[1]}%m{m[2]}%{'yY'[len(m[3]) > 2]}", example)
    month_first = re.sub(r"%d(.*)%m", r"%m\1%d", day_first)
    raise InputError(
        f"{where} holds {example!r}, which may start with the day or with the month. "
        f'Set date_format to "{day_first}" or "{month_first}" (--date-format on the command line).'
    )


def _by_format(words: pa.Array, form: str, zone: tzinfo) -> Micros:
    import pandas as pd  # Arrow's strptime knows no fractions of a second, and accepts 31 February

    try:
        parsed = micros(pa.array(pd.to_datetime(words.to_pandas(), format=form, errors="coerce", utc=True)))
    except (ValueError, re.error) as error:
        raise InputError(f'date_format {form!r} cannot be used: {error}. Write one such as "%d/%m/%Y".') from None
    moments = (parsed if "%z" in form.lower() else from_wall(parsed, zone)).copy()
    # A format that gives only the date still settles the order for cells that go on to the time of day.
    rest = moments == UNPLACED
    moments[rest] = _from_text(words.filter(rest), zone, lambda _: "day" if re.search("%d.*%m", form) else "month")
    return moments


def _from_text(cells: pa.Array, zone: tzinfo, order: Order) -> Micros:
    with suppress(pa.ArrowException):
        return from_wall(micros(cells.cast(pa.timestamp("us"))), zone)
    with suppress(pa.ArrowException):
        return micros(cells.cast(INSTANT))
    words = narrowed(text(cells)).fill_null("")
    moments = np.empty(len(words), np.int64)
    whole, fraction = matches(words, r"\d{1,18}|[1-8]\d{18}"), matches(words, r"\d+[.,]\d+(?:[eE]\+?\d+)?")
    moments[whole] = from_numbers(np.asarray(words.filter(whole).cast(pa.int64())), zone)
    moments[fraction] = from_numbers(_floats(words.filter(fraction)), zone)
    moments[~whole & ~fraction] = _from_words(words.filter(~whole & ~fraction), zone, order)
    return moments


def _from_words(words: pa.Array, zone: tzinfo, order: Order) -> Micros:
    words = pc.replace_substring_regex(words, r"^(\d{8})T(\d\d)(\d\d)(\d\d)", r"\1T\2:\3:\4")
    written, hour, minute, second, half, named = (
        part.fill_null("") for part in pc.extract_regex(words, _PARTS).flatten()
    )
    days = written.dictionary_encode()
    midnight = micros(pa.array([day(each, order) for each in days.dictionary.to_pylist()], pa.date32()))[days.indices]
    hours = np.where(matches(half, ""), _floats(hour), _floats(hour) % 12 + 12 * matches(half, "[pP]"))
    # Rounding up could carry the last instant of a day into the next.
    elapsed = (hours * 60 + _floats(minute)) * 60 * SECOND + np.floor(_floats(second) * SECOND + 1e-4)
    wall = np.where(midnight == UNPLACED, UNPLACED, midnight + elapsed.astype(np.int64))
    zones = named.dictionary_encode()
    offsets = np.array([_offset(each) for each in zones.dictionary.to_pylist()], np.int64)[zones.indices]
    return np.where(matches(named, "") | (wall == UNPLACED), from_wall(wall, zone), wall - offsets)


def _floats(digits: pa.Array) -> NDArray[np.float64]:
    written = pc.if_else(pc.equal(digits, ""), "0", pc.replace_substring(digits, ",", "."))
    return np.asarray(written.cast(pa.float64()))


def _offset(zone: str) -> int:
    match = re.search(r"([+-])(\d\d?):?(\d\d)?$", zone)
    return int(f"{match[1]}1") * (int(match[2]) * 60 + int(match[3] or 0)) * 60 * SECOND if match else 0
