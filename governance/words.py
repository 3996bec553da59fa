"""Numbers and names as they are written in a sentence."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from governance.stats.base import Estimate

# A category value that fewer events share could point to a person, so it is never printed.
FEWEST_TO_NAME = 10


def number(value: float, digits: int = 3) -> str:
    """Round to significant digits, but keep a whole part entire: 0.0467, 12.3, 48,210."""
    if not math.isfinite(value):
        return "undefined" if math.isnan(value) else ("infinite" if value > 0 else "minus infinity")
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e12 else f"{value + 0.0:.{digits}g}"


def signed(value: float) -> str:
    return f"{'+' if value > 0 else ''}{number(value)}"


def percent(share: float) -> str:
    """Write a share so that a few never read as none, nor nearly all as all."""
    if 0 < share < 0.0001:
        return "under 0.01%"
    if 0.999 < share < 1:
        return "over 99.9%"
    return f"{100 * share:.{2 if abs(share) < 0.1 else 3}g}%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], most: int = 4) -> str:
    """Join names as "a, b and c", or as "a, b, c, d and 7 more"."""
    shown = [*names[:most], f"{len(names) - most} more"] if len(names) > most else list(names)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def quoted(value: str) -> str:
    """Quote a value from the data, short and on one line."""
    return repr(value if len(value) <= 60 else value[:57] + "...")


def in_utc(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def interval(estimate: "Estimate") -> str:
    return f"95% interval {number(estimate.lower)} to {number(estimate.upper)}"


def times(ratio: "Estimate") -> str:
    """Write a ratio with its interval, and never as "1 times"."""
    value = number(ratio.value)
    return f"{'1.00' if value == '1' else value} times; {interval(ratio)}"
