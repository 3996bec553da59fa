"""Events in a file."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Protocol
from zipfile import BadZipFile

import pyarrow as pa

from governance.config import SourceSpec
from governance.errors import InputError
from governance.events import Layout
from governance.sources.files.delimited import Delimited
from governance.sources.files.json_lines import JsonLines
from governance.sources.files.packing import inner_suffix
from governance.sources.files.parquet import Parquet
from governance.sources.files.workbook import Workbook
from governance.sources.header import check_names
from governance.sources.reading import count_unplaceable
from governance.windows import Window

# A run reads its source once for each window, so a file up to this size is parsed once and kept.
KEPT_BYTES = 32_000_000


class Format(Protocol):
    names: list[str]

    def batches(self, columns: list[str]) -> Iterator[pa.RecordBatch]: ...


class FileSource:
    def __init__(self, spec: SourceSpec, path: Path) -> None:
        self.name = path.name
        self.spec = spec
        self._path = path

    def columns(self) -> list[str]:
        return [name for name in self._format.names if name]  # one without a name is a saved row number, or empty

    def peek(self, rows: int) -> pa.Table:
        head: list[pa.Table] = []
        for batch in self._batches(self.columns()):
            head.append(pa.table(batch.slice(0, rows - sum(map(len, head)))))
            if sum(map(len, head)) == rows:
                break
        if not head:
            return pa.table({name: pa.array([], pa.string()) for name in self.columns()})
        return pa.concat_tables(table for table in head if table.schema == head[0].schema)

    def batches(self, layout: Layout, period: Window | None) -> Iterator[pa.RecordBatch]:
        return self._batches(list(layout.kinds))

    def unplaceable(self, layout: Layout, since: datetime | None = None) -> int:
        return count_unplaceable(self, layout)

    def statement(self, layout: Layout, period: Window | None) -> str:
        return self.name

    def _batches(self, columns: list[str]) -> Iterator[pa.RecordBatch]:
        with self._explained():
            if self._kept is None:
                yield from self._format.batches(columns)
            else:
                yield from (batch.select(columns) for batch in self._kept)

    @cached_property
    def _kept(self) -> list[pa.RecordBatch] | None:
        if self._path.stat().st_size > KEPT_BYTES:
            return None
        kept, size = [], 0
        for batch in self._format.batches(self.columns()):
            kept.append(batch)
            if (size := size + batch.nbytes) > 4 * KEPT_BYTES:  # it was tightly compressed
                return None
        return kept

    @cached_property
    def _format(self) -> Format:
        with self._explained():
            opened = self._open()
        check_names(opened.names, str(self._path))
        return opened

    def _open(self) -> Format:
        path = self._path
        if not path.is_file():
            problem = "is a folder, not a file" if path.is_dir() else "does not exist"
            raise InputError(f"{path} {problem}. Check the path.")
        suffix = inner_suffix(path)
        if suffix in (".csv", ".tsv", ".tab", ".txt") or path.stat().st_size == 0:
            return Delimited(path)
        if suffix in (".jsonl", ".ndjson", ".json"):
            return JsonLines(path)
        if suffix in (".parquet", ".pq"):
            return Parquet(path)
        if suffix in (".xlsx", ".xlsm", ".xls", ".ods"):
            return Workbook(path, self.spec.sheet)
        if suffix in (".db", ".sqlite", ".sqlite3"):
            raise InputError(f"{path} is a database. Name it by its URL, sqlite:///{path}, with a table.")
        raise InputError(f"{path} is not a known kind of file. Save it as .csv, .tsv, .parquet, .jsonl or .xlsx.")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, UnicodeError, BadZipFile, pa.ArrowException) as error:
            if isinstance(error, UnicodeError) or "invalid UTF8" in str(error):
                raise InputError(f'{self._path} is not UTF-8 text. Save it as UTF-8 ("CSV UTF-8" in Excel).') from None
            reason = str(error).partition("\n")[0][:200].rstrip(".")
            raise InputError(f"{self._path} cannot be read: {reason}. Check it, or export it again.") from None
