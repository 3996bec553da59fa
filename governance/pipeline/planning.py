"""The store decides what is due: windows never evaluated, and earlier ones whose events, labels or settings changed."""

from collections.abc import Iterator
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
        of_reference = (window for window in self.watch.awaiting() if self._start and window.start < self._start)
        self.watch.look_again(self._watched | set(filter(self._worth_reading, of_reference)))

    def tasks(self, settings_id: int) -> list[Task]:
        """Return the work to do, oldest window first."""
        known, latest = self._known, None if self._due else max(self._known, default=None)
        redone = {
            window
            for window, previous in known.items()
            if (self.redo_since is not None and window.start >= self.redo_since) or window == latest
            if any(previous[stage].settings_id != settings_id for stage in self.every if stage in previous)
        }
        tasks = [Task(window, self.every, known.get(window, {})) for window in (*self._due, *redone)]
        tasks += [Task(w, stale, known[w]) for w in self._watched - redone if (stale := tuple(self._stale(w)))]
        return sorted(tasks, key=lambda task: task.window)

    @cached_property
    def _evaluated(self) -> list[Window]:
        with self.store.reading() as connection:
            return runs.windows(connection, self.model.name, Stage.INPUTS)

    @cached_property
    def _watched(self) -> set[Window]:
        awaiting = set(self.watch.awaiting())
        return {
            window for window, previous in self._known.items() if window in awaiting or self._open(window, previous)
        }

    @property
    def _horizon(self) -> datetime:
        """Windows that start before this are watched for their labels alone."""
        return self.as_of - self.model.revisit.nominal - 2 * self.model.window.nominal

    @cached_property
    def _start(self) -> datetime | None:
        """Monitoring starts where the reference ends or, if that has a source of its own, with the first event."""
        period = self.model.reference.period(self.model.timezone)
        if period is not None:
            return period.end
        first = self._evaluated[0].start if self._evaluated else self.feed.earliest()
        return first and self.model.calendar.holding(first).start

    @cached_property
    def _due(self) -> list[Window]:
        if self._start is None:
            return []
        done = set(self._evaluated)
        ended = self.model.calendar.within(self._start, self.as_of - self.model.settle.nominal)
        due = list(islice((window for window in ended if window not in done), MOST_WINDOWS + 1))
        if len(due) > MOST_WINDOWS:
            raise InputError(
                f"Model {self.model.name!r} has more than {MOST_WINDOWS:,} windows due, the limit for one run. "
                "Use a longer window or a later reference, or catch up in steps with --as-of."
            )
        return due

    @cached_property
    def _known(self) -> dict[Window, Revisions]:
        """The current revisions of every window that may need another."""
        starts = [self._horizon, self.watch.since, self.redo_since or self.as_of]
        with self.store.reading() as connection:
            if Stage.OUTCOMES in self.every:
                judged = set(runs.windows(connection, self.model.name, Stage.OUTCOMES))
                starts += [window.start for window in self._evaluated if window not in judged]
            since = max(min(starts), self._start or self.as_of)
            found = runs.current(connection, self.model.name, since=since, before=self.as_of)
        known: dict[Window, Revisions] = {}
        for run in found:
            known.setdefault(run.window, {})[run.stage] = run
        aligned = set(self.model.calendar.within(min(known).start, self.as_of)) if known else set()
        return {window: previous for window, previous in known.items() if window in aligned}

    def _open(self, window: Window, previous: Revisions) -> bool:
        """Whether a window is recent, or is owed outcomes that its events can still give."""
        if window.start >= self._horizon:
            return True
        look, outcomes = self.watch.look(window), previous.get(Stage.OUTCOMES)
        if Stage.OUTCOMES not in self.every or (look and look.purged):
            return False
        return outcomes is None or not outcomes.fingerprint or (outcomes.provisional and window.end >= self.watch.since)

    def _worth_reading(self, window: Window) -> bool:
        """A large window of the reference is read again only while its outcomes are awaited."""
        look = self.watch.look(window)
        return look is not None and (look.rows <= 10_000 or self.watch.pending(window) is not None)

    def _stale(self, window: Window) -> Iterator[Stage]:
        look, previous = self.watch.look(window), self._known[window]
        if look is None or look.purged or look.rows < previous[Stage.INPUTS].rows:
            return  # the source has been purged since, which does not undo what was found
        recent = window.start >= self._horizon
        late_rows = recent and previous[Stage.INPUTS].fingerprint != look.digests[rows.EVENT]
        outcomes = previous.get(Stage.OUTCOMES)
        late_labels = outcomes is not None and self._moved(outcomes, look, recent)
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
