"""Numbers, typed or written with either decimal mark."""

from collections import Counter
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from governance.events import INVALID, MISSING
from governance.sources.cells import is_number, matches, narrowed, plain, text

# Given a value such as 1,234, returns the decimal mark of its column.
Mark = Callable[[str], str]

_EXPONENT = r"(?:[eE][+-]?\d+)?"
_WRITTEN_WITH = {
    ".": rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:,\d{{2,3}})*,\d{{3}})(?:\.\d*)?|\.\d+){_EXPONENT}",
    ",": rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:\.\d{{3}})+)(?:,\d*)?|,\d+){_EXPONENT}",
}
_AMBIGUOUS = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"
_INFINITY = r"(?i:inf(?:inity)?|\x{221E})"
_DECORATIONS = (
    (r"\x{2212}", "-"),
    (r"^'|[\pZ]*(?:\p{Sc}|%)[\pZ]*", ""),
    (r"^\((.*)\)$", r"-\1"),  # as accountants write a loss
    (r"^([\d.,]+)-$", r"-\1"),
    (r"[\pZ'\x{2019}](\d{3})", r"\1"),
    (r"^(?i:true)$", "1"),
    (r"^(?i:false)$", "0"),
)


def numbers(array: pa.Array, mark: Mark, *, in_percent: bool = False) -> NDArray[np.float64]:
    """Return floats, MISSING where a cell is empty and INVALID where it is unreadable or infinite.

    "12%" is 0.12, or 12 in a column that is `in_percent`.
    """
    cells = plain(array)
    if pa.types.is_string(cells.type):
        values = _from_text(cells, mark, in_percent)
    elif pa.types.is_decimal(cells.type):
        values = _floats(cells.cast(pa.string()))  # Arrow's direct cast can miss the nearest float
    elif is_number(cells) or pa.types.is_boolean(cells.type):
        values = _floats(cells)
    else:
        values = np.where(cells.is_null(), MISSING, INVALID)
    negative_infinity = values == -np.inf
    return np.where(negative_infinity, INVALID, values) if negative_infinity.any() else values


def bounds(array: pa.Array, mark: Mark, *, in_percent: bool = False) -> NDArray[np.float64]:
    """Return the ends of intervals. An infinite one keeps its sign, so an unreadable one has to be MISSING."""
    values = numbers(array, mark, in_percent=in_percent).copy()
    odd = np.flatnonzero(values == INVALID)
    words = text(plain(array).take(odd))
    signs = [matches(words, rf"[-\x{{2212}}]{_INFINITY}"), matches(words, rf"\+?{_INFINITY}")]
    values[odd] = np.select(signs, [-np.inf, np.inf], MISSING)
    return values


def mark_votes(array: pa.Array) -> Counter[str]:
    """Count the cells that can be read with one decimal mark only."""
    cells = plain(array)
    if not pa.types.is_string(cells.type):
        return Counter()
    bare = _undecorated(narrowed(text(cells)))
    point, comma = (matches(bare, pattern) for pattern in _WRITTEN_WITH.values())
    return +Counter({".": int(np.sum(point & ~comma)), ",": int(np.sum(comma & ~point))})


def _floats(cells: pa.Array) -> NDArray[np.float64]:
    return np.asarray(cells.cast(pa.float64(), safe=False))


def _from_text(cells: pa.Array, mark: Mark, in_percent: bool) -> NDArray[np.float64]:
    lengths = np.asarray(pc.binary_length(cells).fill_null(0))
    try:
        values = _floats(cells if lengths.all() else pc.if_else(lengths > 0, cells, None))
    except pa.ArrowInvalid:
        return _from_any_text(cells, mark, in_percent)
    # Matching costs more than parsing, and only a cell of five to eight characters can be ambiguous.
    example = _ambiguous(cells.filter((lengths >= 5) & (lengths <= 8)))
    return _from_any_text(cells, mark, in_percent) if example and mark(example) == "," else values


def _from_any_text(cells: pa.Array, mark: Mark, in_percent: bool) -> NDArray[np.float64]:
    words = narrowed(text(cells))
    decorated = ~matches(words, r"[\d.,eE+-]*\d") & np.asarray(words.is_valid())
    bare = pc.replace_with_mask(words, decorated, _undecorated(words.filter(decorated)))
    example = _ambiguous(bare)
    first = mark(example) if example else "."
    values = np.where(words.is_null(), MISSING, INVALID)
    for decimal in (first, _other(first)):
        unread = np.flatnonzero(values == INVALID)
        fitting = unread[matches(bare.take(unread), _WRITTEN_WITH[decimal])]
        ungrouped = pc.replace_substring(bare.take(fitting), _other(decimal), "")
        values[fitting] = _floats(pc.replace_substring(ungrouped, ",", "."))
    if not in_percent:
        percent = np.asarray(pc.ends_with(words, "%").fill_null(False))
        values[percent] = np.round(values[percent] / 100, 15)  # so that 7.3% is the float that 0.073 is
    return values


def _undecorated(words: pa.Array) -> pa.Array:
    for pattern, replacement in _DECORATIONS:
        words = pc.replace_substring_regex(words, pattern, replacement)
    return words


def _ambiguous(words: pa.Array) -> str | None:
    found = words.filter(matches(words, _AMBIGUOUS))
    return found[0].as_py() if len(found) else None


def _other(mark: str) -> str:
    return "," if mark == "." else "."
