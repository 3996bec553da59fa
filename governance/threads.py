"""Working through columns on every core. NumPy and Arrow release the GIL for the part that takes the time."""

import os
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

_FEWEST_ROWS = 20_000  # with fewer, handing a column over costs more than it saves
_MOST_THREADS = 8


def by_column(work: Callable[[str], T], names: Collection[str], rows: int) -> dict[str, T]:
    if rows < _FEWEST_ROWS or len(names) < 2:
        return {name: work(name) for name in names}
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        return dict(zip(names, pool.map(work, names), strict=True))
