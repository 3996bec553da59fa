"""Reading the next batch while the last one is being summarised."""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")


def prefetched(items: Generator[T, None, None]) -> Iterator[T]:
    """Yield the items, staying one ahead in another thread. Errors surface where the item would have."""
    # One thread starts, advances and closes the generator, since a database connection may be tied to it.
    with ThreadPoolExecutor(1, "prefetch") as worker:
        try:
            ahead = worker.submit(next, items, None)
            while (item := ahead.result()) is not None:
                ahead = worker.submit(next, items, None)
                yield item
        finally:
            with suppress(RuntimeError):  # an interpreter that is exiting takes no more work
                worker.submit(items.close)
