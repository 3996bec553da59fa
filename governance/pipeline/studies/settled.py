"""Reading the windows whose outcomes are final, for studies that store nothing."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from itertools import takewhile
from typing import TypeVar

from governance.checks.maturity import Maturity
from governance.config import Config, Monitored
from governance.errors import InputError
from governance.pipeline.feed import Feed
from governance.runs import Stage
from governance.store import Store, runs
from governance.summaries.arrivals import Arrivals, Intake, Look
from governance.summaries.scan import Cohort
from governance.windows import Window

T = TypeVar("T")


def settled(
    config: Config, model: Monitored, feed: Feed, period: Window, now: datetime, keep: Callable[[Cohort], T]
) -> dict[Window, T]:
    """Return what `keep` makes of each final window that has events, in order. Only the narrow columns are read."""
    feed.require(model.columns.time, model.columns.label, *model.columns.outputs)
    whole = takewhile(lambda window: window.start < period.end, model.calendar.since(period.start))
    windows = [Window(max(window.start, period.start), min(window.end, period.end)) for window in whole]
    arrivals, kept = Arrivals(recipe=""), {}
    for window, cohort in feed.cohorts(windows, grids=None):
        if cohort.rows:
            arrivals.looks[window] = Look(window, now, cohort.rows, Intake.of(cohort, model), {})
            kept[window] = keep(cohort)
    maturity, known = Maturity(model, arrivals), _judged_final(config, model)
    return {w: each for w, each in kept.items() if known.get(w, maturity.pending(arrivals.looks[w]) is None)}


def _judged_final(config: Config, model: Monitored) -> dict[Window, bool]:
    """Nightly runs have watched labels arrive, so they know better than one look can."""
    # An InputError here means that there is no store yet.
    with suppress(InputError), Store(config.store.url.get_secret_value(), create=False) as store, store.reading() as c:
        return {run.window: not run.provisional for run in runs.current(c, model.name, stage=Stage.OUTCOMES)}
    return {}
