"""Categories and ids, spelt the same whichever type they were stored in."""

import pyarrow as pa
import pyarrow.compute as pc

from governance.sources.cells import NULLS, is_number, plain, text


def levels(array: pa.Array) -> pa.DictionaryArray:
    """Return categories whose dictionary holds each level that occurs once, and no null."""
    raw = _encoded(array)
    names = pc.replace_substring(ids(raw.dictionary), "\N{NO-BREAK SPACE}", " ")
    lower = pc.ascii_lower(names)
    merged = pc.dictionary_encode(pc.if_else(pc.is_in(lower, pa.array(["true", "false"])), lower, names))
    indices = raw.indices if len(merged.dictionary) == len(names) else merged.indices.take(raw.indices)
    return pa.DictionaryArray.from_arrays(indices, merged.dictionary, safe=False)


def ids(array: pa.Array) -> pa.Array:
    """Return text in which 1, 1.0 and "1.0" are all "1", while "007" and "1.10" stay as they are."""
    cells = plain(array)
    if pa.types.is_integer(cells.type):
        return cells.cast(pa.string())
    if is_number(cells):
        return _spell_numbers(cells)
    names = text(cells, NULLS)
    if not pc.any(pc.ends_with(names, ".0")).as_py() and not pc.any(pc.ends_with(names, ".00")).as_py():
        return names
    return pc.replace_substring_regex(names, r"^(0|-?[1-9]\d*)\.00?$", r"\1")


def _encoded(array: pa.Array) -> pa.DictionaryArray:
    """Find the distinct cells, so that each is spelt once."""
    if isinstance(array, pa.DictionaryArray):
        used = pc.dictionary_encode(array.indices)
        return pa.DictionaryArray.from_arrays(used.indices, array.dictionary.take(used.dictionary), safe=False)
    return pc.dictionary_encode(plain(array))


def _spell_numbers(cells: pa.Array) -> pa.Array:
    spelt = text(cells, NULLS)
    if pa.types.is_decimal(cells.type):
        return pc.replace_substring_regex(spelt, r"^(-?\d+)(?:\.0*|(\.\d*[1-9])0*)$", r"\1\2")
    # Arrow would write a long whole number with an exponent.
    values = cells.cast(pa.float64())
    whole = pc.and_(pc.equal(values, pc.floor(values)), pc.less(pc.abs(values), 2.0**63))
    return pc.coalesce(pc.if_else(whole, values, None).cast(pa.int64()).cast(pa.string()), spelt)
