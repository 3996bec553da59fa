"""A file of event ids: a bare list, or a table that has the id column."""

import logging
import re
from pathlib import Path

import pyarrow as pa

from governance.config import SourceSpec
from governance.errors import InputError, suggest
from governance.events import Kind, Layout
from governance.sources import coerce
from governance.sources.files import FileSource
from governance.sources.reading import absent, read, spellings
from governance.words import listed, quoted

_TEXT = ("", ".txt", ".csv", ".tsv", ".tab", ".ids", ".list", ".lst")
_PADDING = ' \t",;\x1a\N{NO-BREAK SPACE}'
_SEPARATOR = re.compile(r"[\t,;]")
_CODE = re.compile(r"\S*\d\S*")  # a title or a heading has a space in it, or no digit
_HEADING_LINES = 10


def listed_in(path: Path, column: str) -> list[str]:
    """Return the ids, spelt as the events' own are."""
    lines = _lines(path) if path.suffix.lower() in _TEXT else None
    if lines is None or _has_columns(lines, column):
        ids = _column(path, column)
    else:
        ids = coerce.ids(pa.array(_below_heading(lines, column, path), pa.string())).drop_null().to_pylist()
    if not ids or not all(map(str.isprintable, ids)):
        raise InputError(f"{path} should hold one id on each line, as UTF-8 text.")
    return ids


def _lines(path: Path) -> list[str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise InputError(f'{path} is not UTF-8 text. Save it as UTF-8 ("CSV UTF-8" in Excel).') from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    return [cell for line in text.splitlines() if (cell := line.strip(_PADDING))]


def _has_columns(lines: list[str], column: str) -> bool:
    """A comma in a title makes no table. One beside the column's name does, and so does one in the last row."""
    rows = ([cell.strip(_PADDING) for cell in _SEPARATOR.split(line)] for line in lines[:_HEADING_LINES])
    named = any(len(row) > 1 and spellings([column], row) for row in rows)
    return named or any(map(_SEPARATOR.search, lines[-1:]))


def _column(path: Path, column: str) -> list[str]:
    source, layout = FileSource(SourceSpec(path=path), path), Layout({column: Kind.ID})
    if absent(source, layout):
        raise InputError(
            f"{path} should hold one id on each line, or have a column {column!r}. {suggest(column, source.columns())}"
        )
    return [each for batch in read(source, layout) for each in batch[column].drop_null().to_pylist()]


def _below_heading(lines: list[str], column: str, path: Path) -> list[str]:
    for place, line in enumerate(lines[:_HEADING_LINES]):
        if spellings([column], [line]):
            return lines[place + 1 :]
    first = max((place + 1 for place, line in enumerate(lines) if not _CODE.fullmatch(line)), default=0)
    if not 0 < first < min(len(lines), _HEADING_LINES) or any(map(_CODE.fullmatch, lines[:first])):
        return lines
    heading = listed([quoted(line) for line in lines[:first]])
    logging.getLogger(__name__).warning("%s: took %s for a heading, and not for ids.", path, heading)
    return lines[first:]
