"""The store decides what is due: windows never evaluated, and recent ones whose events or settings changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from governance.config import Monitored
from governance.errors import InputError
from governance.pipeline.feed import Feed
from governance.runs import Run, Stage
from governance.store import Store, runs
from governance.summaries import rows
from governance.windows import Window

MOST_WINDOWS = 20_000
_ALWAYS_REREAD = 1_000_000  # rows of recent windows that every run can afford to look at again


@dataclass(frozen=True)
class Task:
    window: Window
    stages: tuple[Stage, ...]
    previous: dict[Stage, Run]  # the current revisions


def plan(
    model: Monitored,
    every: tuple[Stage, ...],
    feed: Feed,
    store: Store,
    as_of: datetime,
    settings_id: int,
    redo_since: datetime | None,
) -> list[Task]:
    """Return the work to do, oldest window first."""
    with store.reading() as connection:
        evaluated = runs.windows(connection, model.name, Stage.INPUTS)
    start = _start(model, feed, evaluated)
    if start is None:
        return []
    done = set(evaluated)
    due = list(
        islice(
            (w for w in model.calendar.within(start, as_of - model.settle.nominal) if w not in done), MOST_WINDOWS + 1
        )
    )
    if len(due) > MOST_WINDOWS:
        raise InputError(
            f"Model {model.name!r} has more than {MOST_WINDOWS:,} windows due, the limit for one run. "
            "Use a longer window or a later reference, or catch up in steps with --as-of."
        )
    recent = _recent(model, store, start, as_of, redo_since)
    latest = None if due else max(recent, default=None)
    redone = [
        window
        for window, previous in recent.items()
        if (redo_since is not None and window.start >= redo_since) or window == latest
        if any(previous[stage].settings_id != settings_id for stage in every if stage in previous)
    ]
    watched = {window: recent[window] for window in _worth_a_look(recent, model, as_of) if window not in redone}
    tasks = [Task(window, every, recent.get(window, {})) for window in due + redone]
    return sorted([*tasks, *_changed(watched, every, feed)], key=lambda task: task.window)


def _start(model: Monitored, feed: Feed, evaluated: Sequence[Window]) -> datetime | None:
    """Monitoring starts where the reference ends or, if that has a source of its own, with the first event."""
    period = model.reference.period(model.timezone)
    if period is not None:
        return period.end
    first = evaluated[0].start if evaluated else feed.earliest()
    return first and model.calendar.holding(first).start


def _recent(
    model: Monitored, store: Store, start: datetime, as_of: datetime, redo_since: datetime | None
) -> dict[Window, dict[Stage, Run]]:
    horizon = min(as_of - model.revisit.nominal - 2 * model.window.nominal, redo_since or as_of)
    with store.reading() as connection:
        found = runs.current(connection, model.name, since=max(start, horizon), before=as_of)
    recent: dict[Window, dict[Stage, Run]] = {}
    for run in found:
        if run.window.end <= as_of and run.window == model.calendar.holding(run.window.start):
            recent.setdefault(run.window, {})[run.stage] = run
    return recent


def _worth_a_look(recent: dict[Window, dict[Stage, Run]], model: Monitored, as_of: datetime) -> Iterator[Window]:
    """Yield the newest windows, and big older ones only at ages of 1, 2, 4, 8, ... windows."""
    affordable = _ALWAYS_REREAD
    for window in sorted(recent, reverse=True):
        affordable -= recent[window][Stage.INPUTS].rows
        age = int((as_of - window.end) / model.window.nominal + 0.1)
        if affordable >= 0 or age.bit_count() == 1:
            yield window


def _changed(watched: dict[Window, dict[Stage, Run]], every: tuple[Stage, ...], feed: Feed) -> Iterator[Task]:
    """Read the narrow columns again, and compare them with what each stage saw."""
    for window, cohort in feed.cohorts(sorted(watched), grids=None):
        previous = watched[window]
        if cohort.rows < previous[Stage.INPUTS].rows:
            continue  # the source has been purged since, which does not undo what was found
        seen = {stage: run.fingerprint for stage, run in previous.items()}
        if stale := tuple(stage for stage in every if seen.get(stage) != cohort.digest(FINGERPRINTS[stage])):
            yield Task(window, stale, previous)


FINGERPRINTS = {
    Stage.INPUTS: rows.EVENT,
    Stage.OUTCOMES: rows.OUTCOME,
    Stage.EXPLANATIONS: rows.EVENT,
    Stage.UNCERTAINTY: rows.OUTCOME,
}
