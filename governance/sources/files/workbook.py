"""One sheet of a spreadsheet, held in memory."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from governance.errors import InputError, suggest
from governance.sources.cells import from_objects
from governance.sources.header import find_header, is_table, is_total, is_units
from governance.words import listed

MOST_BYTES = 100_000_000
_SAMPLE_ROWS = 200


class Workbook:
    def __init__(self, path: Path, sheet: str | None) -> None:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path} is over the {MOST_BYTES // 10**6} MB limit for a workbook. Save it as CSV.")
        try:
            with CalamineWorkbook.from_path(path) as book:
                rows = _rows(book, sheet, path)
        except CalamineError as error:
            raise InputError(f"{path} cannot be read as a workbook ({error}). Save it again, or as CSV.") from None
        sample = _sample(rows)
        header = find_header(sample, str(path))
        self.names = [] if header is None else [name.strip() for name in sample[header]]
        events = [row for row in rows[(header or 0) + 1 :] if any(str(cell).strip() for cell in row)]
        if events and is_units(events[0]):
            del events[0]
        if events and is_total(events[-1]):
            del events[-1]
        self._columns = {
            name: from_objects([None if row[index] == "" else row[index] for row in events])
            for index, name in enumerate(self.names)
        }

    def batches(self, columns: list[str]) -> Iterator[pa.RecordBatch]:
        yield pa.record_batch({name: self._columns[name] for name in columns})


def _sample(rows: list[list[Any]]) -> list[list[str]]:
    return [[str(cell).removesuffix(".0") for cell in row] for row in rows[:_SAMPLE_ROWS]]


def _rows(book: CalamineWorkbook, sheet: str | None, path: Path) -> list[list[Any]]:
    if sheet is not None:
        if sheet not in book.sheet_names:
            raise InputError(f"{path} has no sheet {sheet!r}. {suggest(sheet, book.sheet_names)}")
        return book.get_sheet_by_name(sheet, load_merged_cells=False).to_python()
    names = (each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible)
    visible = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
    used = [each for each in visible if each.height]
    used = [each for each in used if is_table(_sample(each.to_python(nrows=_SAMPLE_ROWS)))] or used
    if len(used) > 1:
        choices = listed([repr(each.name) for each in used], most=10)
        raise InputError(f"{path} has the sheets {choices}. Set sheet to the one with the events (--sheet).")
    return used[0].to_python() if used else []
