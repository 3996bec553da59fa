"""JSON Lines. Python parses it, because Arrow's reader refuses a key whose type changes between lines."""

import io
import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from governance.errors import InputError
from governance.sources.cells import from_objects
from governance.sources.files.packing import unpacked
from governance.sources.header import MOST_COLUMNS

_BATCH_ROWS = 16_384


class JsonLines:
    def __init__(self, path: Path) -> None:
        self._path = path
        keys: dict[str, Any] = {}
        for record in self._records():  # a label's key may first appear on the last line
            keys |= record
            if len(keys) > MOST_COLUMNS:
                break
        self.names = list(keys)

    def batches(self, columns: list[str]) -> Iterator[pa.RecordBatch]:
        records = self._records()
        while chunk := list(islice(records, _BATCH_ROWS)):
            yield pa.record_batch({name: from_objects([record.get(name) for record in chunk]) for name in columns})

    def _records(self) -> Iterator[dict[str, Any]]:
        with io.TextIOWrapper(unpacked(self._path), encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, 1):
                if line.strip():
                    yield self._record(line, number)

    def _record(self, line: str, number: int) -> dict[str, Any]:
        with suppress(ValueError, RecursionError):
            if isinstance(record := json.loads(line), dict):
                return dict(_flattened(record)) if line.count("{") > 1 else record
        raise InputError(f"{self._path}: line {number} is not a JSON object. Write one whole object on each line.")


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
