"""What a column holds, judged from its name and its first rows."""

import re
from collections.abc import Collection
from enum import Enum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from governance.config import SourceSpec
from governance.events import Layout
from governance.sources import coerce
from governance.sources.cells import matches, plain, text
from governance.sources.reading import BATCH_CELLS, spellings
from governance.sources.source import Source

_SAMPLE_ROWS = 20_000
_MOST_LEVELS = 1_000
_ID_WORDS = {"id", "uuid", "guid", "key", "pk", "ssn", "iban", "email", "phone", "rowid", "rownames"}
_COUNTER_WORDS = {"no", "nr", "num", "number", "ref", "index", "idx", "unnamed"}
_CODE_WORDS = {"zip", "zipcode", "postcode", "code", "mcc"}
_TIME_WORDS = {"time", "timestamp", "date", "datetime", "ts", "dt", "at", "on", "day", "epoch", "created"}


class Content(Enum):
    NUMERIC = "holds numbers"
    CATEGORICAL = "holds categories"
    ID = "looks like an id"
    TIME = "holds times"
    TEXT = "free text, or too many values"
    EMPTY = "empty in the first rows"


def infer_features(source: Source, exclude: Collection[str]) -> tuple[list[str], list[str]]:
    """Return the numeric and the categorical columns, without ids, times, free text and `exclude`."""
    head = sample(source)
    taken = set(spellings(exclude, head.column_names).values())
    contents = {name: content(name, head[name]) for name in head.column_names if name not in taken}
    # An empty column stays in, so that a feature that has gone missing is reported instead of overlooked.
    numeric = [name for name, held in contents.items() if held in (Content.NUMERIC, Content.EMPTY)]
    return numeric, [name for name, held in contents.items() if held is Content.CATEGORICAL]


def sample(source: Source) -> pa.Table:
    return source.peek(min(_SAMPLE_ROWS, BATCH_CELLS // max(len(source.columns()), 1)))


def words_of(name: str) -> list[str]:
    """Split customerID or "Customer ID" into ["customer", "id"]."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def content(name: str, array: pa.Array | pa.ChunkedArray) -> Content:
    cells = plain(array)
    if pa.types.is_temporal(cells.type):
        return Content.TIME
    known = text(coerce.ids(cells)).drop_null()
    if len(known) == 0:
        return Content.EMPTY
    words = words_of(name) or [""]
    distinct = known.unique()
    if _is_time(words, known.slice(0, 500)):
        return Content.TIME
    if words[-1] in _ID_WORDS or words[0] == "id":
        return Content.CATEGORICAL if len(distinct) <= min(50, len(known) / 10) else Content.ID
    values = coerce.numbers(known, lambda _: ".")
    coded = matches(distinct, r"0\d+").any() or words[-1] in _CODE_WORDS or matches(distinct, "(?i:true|false)").all()
    if not coded and np.isfinite(values).mean() >= 0.8:
        return Content.ID if _is_serial(words, values[np.isfinite(values)]) else Content.NUMERIC
    if len(distinct) <= _MOST_LEVELS and (len(distinct) <= 20 or len(distinct) <= len(known) / 2):
        wordy = len(distinct) > len(known) / 2 and pc.mean(pc.count_substring(distinct, " ")).as_py() >= 3
        return Content.TEXT if wordy else Content.CATEGORICAL
    return Content.ID if len(distinct) == len(known) and matches(distinct, r"\S+").all() else Content.TEXT


def _is_time(words: list[str], known: pa.Array) -> bool:
    if matches(known, r"\d\d?:\d\d(?::\d\d.*)?").mean() >= 0.8:
        return True
    # A number is a time only under a name that says so: an income of 45000 is also a spreadsheet's date.
    numeric = matches(known, r"-?[\d.,]+(?:[eE][+-]?\d+)?").mean() >= 0.5
    if numeric and not matches(known, r"\d+\.\d+\.\d{4}|\d\d\.\d\d\.\d\d").any():
        unit = words[-1] in ("s", "ms", "us", "ns", "utc") and len(words) > 1
        if words[-2 if unit else -1] not in _TIME_WORDS and words[0] not in ("date", "timestamp"):
            return False
    placed = coerce.times(known, Layout({}), SourceSpec.model_construct())
    return bool(placed.null_count <= 0.2 * len(known))


def _is_serial(words: list[str], values: NDArray[np.float64]) -> bool:
    """Whole numbers that never repeat are an id if they are named like one, or leave almost no gaps."""
    if (values != np.floor(values)).any() or len(np.unique(values)) < 0.99 * len(values):
        return False
    return (
        words[-1] in _COUNTER_WORDS
        or words[0] == "unnamed"
        or bool(len(values) >= 20 and np.ptp(values) < 1.1 * len(values))
    )
