"""Times as counts of microseconds: from wall clocks, and from the numbers that databases keep them as."""

from datetime import UTC, datetime, timedelta, tzinfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Micros = NDArray[np.int64]

SECOND = 1_000_000
DAY = 86_400 * SECOND
UNPLACED = np.iinfo(np.int64).min  # NumPy's NaT
_QUARTER_HOUR = 900 * SECOND
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EARLIEST, _LATEST = np.array(["1800", "2200"], "datetime64[us]").view(np.int64)
_SPREADSHEET_EPOCH = 25_569
_JULIAN_EPOCH = 2_440_587.5


def micros(stamps: pa.Array) -> Micros:
    """Return Arrow dates or timestamps as they stand, whatever their zone."""
    return np.asarray(stamps).astype("datetime64[us]", copy=False).view(np.int64)


def plausible(moments: Micros) -> NDArray[np.bool_]:
    """0001-01-01 and 9999-12-31 are how some systems say that there is no time."""
    return np.asarray((moments >= _EARLIEST) & (moments < _LATEST))


def from_wall(wall: Micros, zone: tzinfo) -> Micros:
    """Place wall-clock times as `windows.instant` does: a repeated one at its first showing."""
    if zone.utcoffset(None) == timedelta(0):
        return wall
    known = plausible(wall)
    # Clocks change on the quarter hour, so one look-up serves each. Arrow's own needs the system's zone files.
    quarters, which = np.unique(wall[known] // _QUARTER_HOUR, return_inverse=True)
    starts = (_EPOCH + timedelta(minutes=15 * quarter) for quarter in quarters.tolist())
    offsets = [(start.replace(tzinfo=zone).utcoffset() or timedelta()).total_seconds() for start in starts]
    moments = np.full(len(wall), UNPLACED)
    moments[known] = wall[known] - np.array(offsets, np.int64)[which] * SECOND
    return moments


def from_numbers(values: NDArray[np.float64] | Micros, zone: tzinfo) -> Micros:
    """Read each number by its size, which tells the forms apart for any time since 1973."""
    moments = np.full(len(values), UNPLACED)

    def between(low: float, high: float) -> NDArray[np.bool_]:
        return (values >= low) & (values < high)

    for low, scale in ((1e8, SECOND), (1e11, 1_000), (1e14, 1)):
        chosen = between(low, low * 1_000)
        scaled = values[chosen] * scale
        moments[chosen] = np.rint(scaled) if values.dtype.kind == "f" else scaled
    chosen = between(1e17, 9e18)
    moments[chosen] = values[chosen] // 1_000
    chosen = between(2.4e6, 2.5e6)
    moments[chosen] = _from_days(values[chosen] - _JULIAN_EPOCH)
    chosen = between(20_000, 80_000)
    moments[chosen] = from_wall(_from_days(values[chosen] - float(_SPREADSHEET_EPOCH)), zone)
    for scale in (1, 1_000_000):  # 20260131 and 20260131235959
        chosen = between(19e6 * scale, 22e6 * scale)
        moments[chosen] = from_wall(_from_digits(values[chosen].astype(np.int64) * (1_000_000 // scale)), zone)
    return moments


def _from_days(days: NDArray[np.floating]) -> Micros:
    return np.rint(days * 86_400_000).astype(np.int64) * 1_000  # a float's days are good to a millisecond


def _from_digits(digits: Micros) -> Micros:
    written = pa.array(digits).cast(pa.string())
    stamps = pc.strptime(written, "%Y%m%d%H%M%S", "s", error_is_null=True)
    same_day = pc.equal(pc.day(stamps), pa.array(digits // 1_000_000 % 100))  # strptime rolls 31 February over
    return micros(pc.if_else(same_day, stamps, None))
