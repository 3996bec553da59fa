"""Sharing out the reading and counting, to other processes or to a Dask cluster.

A worker is sent a description of a slice of time, reads it from the source, and returns piles that add up.
Judging and storing stay in this process, so workers need no access to the store.
"""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from importlib import metadata
from itertools import pairwise
from typing import TypeVar

from governance import __version__
from governance.config.workers import WorkersSpec
from governance.errors import GovernanceError, InputError
from governance.pipeline.feed import Feed
from governance.summaries.scan import GridsOf, Piles, gather
from governance.windows import Window

T = TypeVar("T")
R = TypeVar("R")

_MOST_MODELS = 8  # at a time; each holds a window's narrow columns here
_PATIENCE = 60  # seconds to wait for a cluster's first worker, or for another when all are gone


@dataclass(frozen=True)
class Workers:
    """Without an executor, this process does all the work, one model after another."""

    executor: Executor | None = None
    count: Callable[[], int] = lambda: 1
    _stopping: threading.Event = field(default_factory=threading.Event)

    def serving(self, feed: Feed) -> Feed:
        return replace(feed, share=self._share) if self.executor else feed

    def each(self, work: Callable[[T], R], models: Sequence[T]) -> list[R]:
        """Work on several models at a time, so that the workers read for one while another is judged."""
        if self.executor is None:
            return [work(model) for model in models]
        with ThreadPoolExecutor(min(self.count(), _MOST_MODELS)) as threads:
            try:
                return list(threads.map(work, models))
            except KeyboardInterrupt:
                self._stopping.set()
                raise

    def _share(self, feed: Feed, period: Window, edges: Sequence[datetime], grids: GridsOf | None) -> Iterator[Piles]:
        assert self.executor is not None
        parts = 1 if feed.source.spec.path else self.count()  # every reader of a file has to go through all of it
        cuts = [period.start + (period.end - period.start) * part / parts for part in range(parts)]
        try:
            slices = (Window(*ends) for ends in pairwise([*cuts, period.end]))
            futures = [self.executor.submit(_gather, feed, each, edges, grids) for each in slices]
            while futures:
                while wait(futures[:1], timeout=1).not_done:
                    self.count()  # which fails if the cluster has lost every worker for good
                    self._go_on()
                yield futures.pop(0).result()
        except BrokenExecutor:
            raise GovernanceError(
                "A worker died, perhaps for want of memory. The next run takes up its work."
            ) from None
        self._go_on()

    def _go_on(self) -> None:
        if self._stopping.is_set():
            raise KeyboardInterrupt


@contextmanager
def started(spec: WorkersSpec) -> Iterator[Workers]:
    with ExitStack() as stack:
        if spec.scheduler:
            yield _cluster(spec.scheduler, stack)
        elif spec.count > 1:
            from concurrent.futures import ProcessPoolExecutor
            from multiprocessing import get_context

            # A fork would copy the locks that this process's threads hold.
            pool = stack.enter_context(ProcessPoolExecutor(spec.count, get_context("spawn")))
            yield Workers(pool, lambda: spec.count)
        else:
            yield Workers()


def _cluster(address: str, stack: ExitStack) -> Workers:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A Dask scheduler needs an extra. Run: pip install 'model-governance[dask]'") from None

    def count() -> int:
        try:
            if not (threads := client.nthreads()):
                client.wait_for_workers(1, timeout=_PATIENCE)
        except (OSError, RuntimeError):
            raise GovernanceError(f"The Dask cluster at {address} has no worker that answers.") from None
        return max(len(threads), 1)

    logging.getLogger("distributed").setLevel(logging.ERROR)
    try:
        client = stack.enter_context(Client(address, timeout=10, set_as_default=False))
    except (OSError, ValueError):
        raise GovernanceError(f"No Dask scheduler answers at {address}. Write it as tcp://HOST:8786.") from None
    count()
    releases = client.run(metadata.version, "model-governance", on_error="return")
    if any(release != __version__ for release in releases.values()):
        raise InputError(f"Install model-governance {__version__} on every worker of {address}.")
    return Workers(client.get_executor(pure=False), count)


def _gather(feed: Feed, period: Window, edges: Sequence[datetime], grids: GridsOf | None) -> Piles:
    piles = gather(feed.batches(period, features=grids is not None), feed.model, edges, grids)
    if feed.labels_failure:
        raise feed.labels_failure
    return piles
