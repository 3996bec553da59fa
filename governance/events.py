"""What a batch of events looks like once it has been read, whatever its source.

A batch is an Arrow record batch. Its columns carry the names that the configuration gives them, and each has
the one type of its kind. A column that the source lacks is left out.
"""

from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from enum import Enum

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

MISSING = np.nan
INVALID = np.inf


class Kind(Enum):
    NUMBER = "number"  # float64 without nulls: MISSING for an empty cell, INVALID for an unreadable or infinite one
    LABEL = "label"  # a binary outcome, as a NUMBER that is 1, 0, MISSING or INVALID
    LEVEL = "level"  # dictionary<int32, string>, null for an empty cell; 1, 1.0 and "1" are the same level
    ID = "id"  # string, null for an empty cell; spelt like a level
    TIME = "time"  # timestamp[us, UTC], null for an empty or unreadable cell


@dataclass(frozen=True)
class Layout:
    """Which columns to read, and how to understand them."""

    kinds: dict[str, Kind]
    time: str | None = None  # the column that places an event in a window
    zone: tzinfo = UTC  # of times that name no zone
    positive: str | None = None
    negative: str | None = None
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)  # a number outside its range is INVALID
    open_ended: frozenset[str] = frozenset()  # NUMBERs that keep -inf and inf, and are MISSING where unreadable


def numbers(events: pa.RecordBatch | pa.Table, column: str) -> NDArray[np.float64]:
    """Return a NUMBER or LABEL column, without a copy where Arrow allows."""
    return np.asarray(events[column])
