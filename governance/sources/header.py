"""The rows of a table that are not events: its title, column names, units and total."""

import re
from collections import Counter
from collections.abc import Sequence

from governance.errors import InputError

MOST_COLUMNS = 10_000
_VALUE = re.compile(r"[-+]?[\d.,]*\d(?:[eE][-+]?\d+)?|\d+[-/.]\d+[-/.]\d+(?:[ T].*)?")
_UNIT = re.compile(r"\(\D*\)|\[\D*\]|[-%]*")
_TOTAL = re.compile(r"(?:grand )?totals?:?|sum:?", re.IGNORECASE)


def check_names(names: Sequence[str], origin: str) -> None:
    if len(names) > MOST_COLUMNS:
        raise InputError(f"{origin} has {len(names):,} columns; the limit is {MOST_COLUMNS:,}. Keep only the model's.")
    if repeated := [name for name, times in Counter(names).items() if name and times > 1]:
        raise InputError(f"{origin} has more than one column named {repeated[0]!r}. Rename or remove one.")


def find_header(rows: Sequence[Sequence[str]], origin: str) -> int | None:
    """Return the index of the row that names the columns, below any title. None if every row is blank."""
    filled = {index: cells for index, row in enumerate(rows) if (cells := [c.strip() for c in row if c.strip()])}
    if not filled:
        return None
    widths = sorted(map(len, filled.values()))
    header, *below = (index for index, cells in filled.items() if len(cells) > widths[len(widths) // 2] / 2)
    for index in below:
        # A line such as "Exported, 2026-01-31" can be as wide as a narrow table, but the names come after it.
        titled = len(filled[index]) > len(filled[header]) or _values(filled[header]) > 0
        if _values(filled[index]) or not titled or len(filled[index]) < len(filled[header]):
            break
        header = index
    names = filled[header]
    numbered = all(name.isdigit() for name in names if _VALUE.fullmatch(name))  # as pandas names unnamed columns
    if _values(names) >= len(names) / 2 and not (numbered and len(set(names)) == len(names)):
        raise InputError(f"{origin} has no header: row {header + 1} holds values. Add a row of column names above it.")
    return header


def is_table(rows: Sequence[Sequence[str]]) -> bool:
    """Whether rows are more than notes: several have cells side by side, or a number or a date."""
    filled = ([cell.strip() for cell in row if cell.strip()] for row in rows)
    return sum(len(cells) > 1 or _values(cells) > 0 for cells in filled) > 1


def is_units(row: Sequence[object]) -> bool:
    """Whether the row below the header only annotates it, as with "(EUR)" or a rule of dashes."""
    return all(_UNIT.fullmatch(str(cell).strip()) for cell in row)


def is_total(row: Sequence[object]) -> bool:
    """Whether the last row sums up the others. Ids and times have no sum, so such a row has gaps."""
    return bool(_TOTAL.fullmatch(str(row[0]).strip())) and "" in row


def _values(cells: Sequence[str]) -> int:
    return sum(bool(_VALUE.fullmatch(cell)) for cell in cells)
