"""64-bit hashes of cells and rows. They find duplicates, pick samples and digest data, whatever the row order.

Stored references and digests hold these values, so the arithmetic is part of the store's format.
"""

from collections.abc import Iterable
from hashlib import sha256

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]

_ODD = np.uint64(0x9E3779B97F4A7C15)
_LOW_BYTES = np.array([(1 << 8 * size) - 1 for size in range(9)], dtype=np.uint64)


def of_text(text: pa.StringArray) -> Hashes:
    """Hash each string, eight bytes at a time. A null hashes to 0."""
    _, offsets, data = text.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(text) + 1, 4 * text.offset)
    padded = np.concatenate([np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]], np.zeros(8, np.uint8)])
    word_at = np.ndarray(padded.size - 7, "<u8", padded, strides=(1,))
    starts, sizes = bounds[:-1] - bounds[0], np.diff(bounds)
    hashes = _mix(sizes.astype(np.uint64), _ODD)
    rows = np.arange(len(text))
    while rows.size:
        hashes[rows] = _mix(hashes[rows], word_at[starts] & _LOW_BYTES[np.minimum(sizes, 8)])
        longer = sizes > 8
        rows, starts, sizes = rows[longer], starts[longer] + 8, sizes[longer] - 8
    if text.null_count:
        hashes[np.asarray(text.is_null())] = 0
    return hashes


def of_column(column: pa.Array) -> Hashes:
    if pa.types.is_dictionary(column.type):
        by_level = np.append(of_text(column.dictionary), np.uint64(0))
        return np.take(by_level, np.asarray(column.indices.fill_null(len(column.dictionary))))
    if pa.types.is_string(column.type):
        return of_text(column)
    return np.asarray(column).view(np.uint64)


def of_rows(columns: Iterable[pa.Array], seed: Hashes) -> Hashes:
    """Fold more columns into each row's hash."""
    hashes, shifted = seed.copy(), np.empty_like(seed)
    for column in columns:
        hashes ^= of_column(column)
        hashes ^= np.right_shift(hashes, np.uint64(32), out=shifted)
        hashes *= _ODD
    return _mix(hashes, _ODD)


def digest(hashes: Iterable[Hashes]) -> str:
    """Return one SHA-256 for a set of rows."""
    return sha256(np.sort(np.concatenate([np.empty(0, np.uint64), *hashes])).astype("<u8").data).hexdigest()


def _mix(hashes: Hashes, words: Hashes | np.uint64) -> Hashes:
    hashes ^= words
    hashes ^= hashes >> np.uint64(32)
    hashes *= _ODD
    hashes ^= hashes >> np.uint64(29)
    return hashes
