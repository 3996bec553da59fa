"""Cells of any origin as plain Arrow arrays, before they are given a meaning."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

# What programs write for an empty cell. No person calls a category by one of these.
NULLS = ("", "null", "nan", "\\n", "<na>", "#n/a", "(null)")
# What people write too. These are missing numbers, but real categories: NA is also Namibia.
NOT_KNOWN = (*NULLS, "na", "n/a", "n.a.", "none", "nil", "nat", "missing", "-", "--", "\u2013", "\u2014", "?", ".")


def plain(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Take off chunks, dictionaries and extension types, and hold all text and binary as `string`."""
    if isinstance(array, pa.ChunkedArray):
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    kind = array.type
    if pa.types.is_dictionary(kind):
        return plain(array.dictionary).take(array.indices)
    if isinstance(kind, pa.BaseExtensionType):
        return plain(array.storage)
    if pa.types.is_large_string(kind) or pa.types.is_string_view(kind) or pa.types.is_null(kind):
        return array.cast(pa.string())
    if pa.types.is_nested(kind) or "binary" in str(kind):
        return pa.array(map(_spell, array.to_pylist()), pa.string())
    return array


def is_number(array: pa.Array) -> bool:
    return bool(pa.types.is_integer(array.type) or pa.types.is_floating(array.type) or pa.types.is_decimal(array.type))


def text(array: pa.Array, empty: Sequence[str] = NOT_KNOWN) -> pa.Array:
    """Return trimmed text, null where a cell holds one of the `empty` spellings."""
    trimmed = pc.utf8_trim_whitespace(plain(array).cast(pa.string()))
    return pc.if_else(pc.is_in(pc.ascii_lower(trimmed), pa.array(empty)), None, trimmed)


def narrowed(words: pa.Array) -> pa.Array:
    """Write the full-width digits and signs of East Asian keyboards as ASCII."""
    wide = ~np.asarray(pc.string_is_ascii(words).fill_null(True))
    if not wide.any():
        return words
    # NFKC on any other text would make 102 of 10 squared.
    wide[wide] = matches(words.filter(wide), r"[ -~\pZ\p{Sc}\x{2212}\x{FF01}-\x{FF5E}]*")
    return pc.replace_with_mask(words, wide, pc.utf8_normalize(words.filter(wide), "NFKC"))


def matches(words: pa.Array, pattern: str) -> NDArray[np.bool_]:
    """Say which cells match a regular expression from end to end."""
    return np.asarray(pc.match_substring_regex(words, f"^(?:{pattern})$").fill_null(False))


def from_objects(values: Sequence[Any]) -> pa.Array:
    """Return Python values as an array: typed if they are of one sort, else as text that loses nothing."""
    sorts = set(map(type, values)) - {type(None)}
    if sorts <= {int, float} or sorts in ({str}, {bool}, {date}):
        with suppress(pa.ArrowException, OverflowError):
            return pa.array(values)
    return pa.array(map(_spell, values), pa.string())


def _spell(value: object) -> str | None:
    if isinstance(value, bytes):
        if value.isascii() and value.decode().isprintable():
            return value.decode()
        if len(value) == 1:  # MySQL's BIT(1)
            return str(value[0])
        return str(UUID(bytes=value)) if len(value) == 16 else value.hex()
    if isinstance(value, float | np.floating | Decimal):
        # A fourth decimal keeps a true 1.234 from being read as text with a thousands mark.
        return re.sub(r"^-?[1-9]\d{0,2}\.\d{3}$", r"\g<0>0", str(value))
    return None if value is None else str(value)
