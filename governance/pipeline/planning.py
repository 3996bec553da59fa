"""The store decides what is due: windows never evaluated, and earlier ones whose events, labels or settings changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import islice

from governance.config import Monitored
from governance.errors import InputError
from governance.pipeline.feed import Feed
from governance.pipeline.watch import Watch
from governance.runs import Run, Stage
from governance.store import Store, runs
from governance.summaries import rows
from governance.summaries.arrivals import Look
from governance.windows import Window

MOST_WINDOWS = 20_000
_REFERENCE_ROWS = 50_000
FINGERPRINTS = {
    Stage.INPUTS: rows.EVENT,
    Stage.OUTCOMES: rows.OUTCOME,
    Stage.EXPLANATIONS: rows.EVENT,
    Stage.UNCERTAINTY: rows.OUTCOME,
}
# The gain in labels that is worth a revision of a provisional window, and of a final one that is no longer recent.
_PROVISIONAL_GAIN, _LATE_GAIN = 0.25, 0.05

Revisions = dict[Stage, Run]


@dataclass(frozen=True)
class Task:
    window: Window
    stages: tuple[Stage, ...]
    previous: Revisions  # the current ones


@dataclass(frozen=True)
class Planner:
    model: Monitored
    every: tuple[Stage, ...]
    feed: Feed
    store: Store
    watch: Watch
    as_of: datetime
    redo_since: datetime | None

    def look(self) -> None:
        """Bring what is known of the source up to date, for the windows that may yet change."""
        self.watch.expect(self._due)
        watched = self.watch.watched()
        urgent = {window for window, previous in self._known.items() if self._urgent(window, previous)}
        live = {look.window for look in watched if look.window in self._known}
        self.watch.look_again(live | urgent | set(self._of_reference(watched)), urgent)

    def tasks(self, settings_id: int) -> list[Task]:
        """Return the work to do, oldest window first."""
        tasks = [Task(window, self.every, self._known.get(window, {})) for window in self._due]
        latest = None if self._due else max(self._known, default=None)
        redone = False  # once one window is, so are those after it, whose tests reach back over it
        for window, previous in self._known.items():
            look = self.watch.look(window)
            if look is None or look.purged or 2 * look.rows < previous[Stage.INPUTS].rows:
                continue  # a purge of the source does not undo what was found
            changed = any(previous[stage].settings_id != settings_id for stage in self.every if stage in previous)
            redone = redone or (changed and (window == latest or self._asked_for(window)))
            if stages := self.every if redone else tuple(self._stale(look, previous)):
                tasks.append(Task(window, stages, previous))
        return sorted(tasks, key=lambda task: task.window)

    @property
    def covered(self) -> Window | None:
        """The period in which every window will have been evaluated, once the tasks are done."""
        ends = [window.end for window in (*self._known, *self._due[-1:], self._done) if window]
        return Window(self._start, max(ends)) if self._start and ends else None

    @cached_property
    def _start(self) -> datetime | None:
        """Monitoring starts where the reference ends or, if that has a source of its own, with the first event."""
        if period := self.model.reference.period(self.model.timezone):
            return period.end
        if self.watch.done:
            return self.watch.done.start
        with self.store.reading() as connection:
            evaluated = runs.windows(connection, self.model.name, Stage.INPUTS)
        first = evaluated[0].start if evaluated else self.feed.earliest()
        return first and self.model.calendar.holding(first).start

    @property
    def _done(self) -> Window | None:
        """What earlier runs have covered, which spares this one a walk through all of history."""
        done = self.watch.done
        return done if done and done.start == self._start else None

    @cached_property
    def _due(self) -> list[Window]:
        if self._start is None:
            return []
        first = self._done.end if self._done else self._start
        ended = self.model.calendar.within(first, self.as_of - self.model.settle.nominal)
        due = list(islice((window for window in ended if window not in self._known), MOST_WINDOWS + 1))
        if len(due) > MOST_WINDOWS:
            raise InputError(
                f"Model {self.model.name!r} has more than {MOST_WINDOWS:,} windows due, the limit for one run. "
                "Use a longer window or a later reference, or catch up in steps with --as-of."
            )
        return due

    @cached_property
    def _known(self) -> dict[Window, Revisions]:
        """The current revisions of every window that may need another."""
        since = self._start or self.as_of
        if self._done:
            watched = min(self.watch.since, self._done.end) - 2 * self.model.window.nominal
            since = max(since, min(watched, self.redo_since or watched))
        with self.store.reading() as connection:
            found = runs.current(connection, self.model.name, since=since, before=self.as_of)
        known: dict[Window, Revisions] = {}
        for run in found:
            known.setdefault(run.window, {})[run.stage] = run
        aligned = set(self.model.calendar.within(min(known).start, self.as_of)) if known else set()
        return {window: previous for window, previous in known.items() if window in aligned}

    def _asked_for(self, window: Window) -> bool:
        return self.redo_since is not None and window.start >= self.redo_since

    def _recent(self, window: Window) -> bool:
        horizon = self.as_of - self.model.revisit.nominal - self.model.window.nominal
        return window.end >= horizon or self._asked_for(window)

    def _urgent(self, window: Window, previous: Revisions) -> bool:
        """Whether a window was asked for, or may be owed a revision and nothing is remembered of its events."""
        outcomes = previous.get(Stage.OUTCOMES)
        owed = Stage.OUTCOMES in self.every and (not (outcomes and outcomes.fingerprint) or outcomes.provisional)
        return self._asked_for(window) or (self.watch.look(window) is None and (owed or self._recent(window)))

    def _of_reference(self, watched: Sequence[Look]) -> Iterator[Window]:
        """Yield the reference's windows that await outcomes, and enough of its latest to see if labels still come."""
        looks = [look for look in watched if self._start and look.window.start < self._start]
        held = 0
        for look in sorted(looks, key=lambda look: look.window, reverse=True) if self.model.columns.label else ():
            held += look.rows
            if held <= _REFERENCE_ROWS or self.watch.pending(look.window):
                yield look.window

    def _stale(self, look: Look, previous: Revisions) -> Iterator[Stage]:
        inputs, outcomes, recent = previous[Stage.INPUTS], previous.get(Stage.OUTCOMES), self._recent(look.window)
        # Neither an erased event nor a dropped column says anything new about the past.
        whole = look.rows >= inputs.rows and set(self.feed.absent) <= set(self.model.columns.wide)
        late_rows = look.rows > inputs.rows or (recent and whole and inputs.fingerprint != look.digests[rows.EVENT])
        late_labels = outcomes is not None and (whole or outcomes.provisional) and self._moved(outcomes, look, recent)
        for stage in self.every:
            uses_labels = FINGERPRINTS[stage] == rows.OUTCOME
            owed = not (stage in previous and previous[stage].fingerprint) and (recent or stage is Stage.OUTCOMES)
            if uses_labels and self.feed.labels_failure:
                continue
            if owed or late_rows or (uses_labels and late_labels and stage in previous):
                yield stage

    def _moved(self, run: Run, look: Look, recent: bool) -> bool:
        """Whether a window's labels have become final, or have changed by enough to be worth a revision."""
        if run.provisional and self.watch.pending(look.window) is None:
            return True
        if run.fingerprint == look.digests[rows.OUTCOME]:
            return False
        least = _PROVISIONAL_GAIN if run.provisional else 0 if recent else _LATE_GAIN
        return look.judged is None or look.intake.gain(look.judged) >= least
