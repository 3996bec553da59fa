"""Keeping an eye on a model's source: which windows have changed, and how far their labels have come."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from governance.checks.maturity import Maturity
from governance.checks.ripeness import Ripeness
from governance.config import Monitored
from governance.config.digests import digest_of
from governance.pipeline.claim import Claim
from governance.pipeline.feed import Feed
from governance.store import arrivals
from governance.summaries import rows
from governance.summaries.arrivals import DAY, Arrivals, Intake, Look, so_far
from governance.summaries.scan import Cohort
from governance.windows import Window

_ALWAYS_READ = 50_000  # rows of the newest windows, which cost less to read than to wonder about
_EVERY_RUN = 1_000_000  # rows of the newest windows, which every run checks
# Older windows wait until their age has grown so many times, which keeps a night's work to a few of them.
_PENDING_STEP, _FINAL_STEP = 1.25, 4.0
_MISSES = 10
_MOST_LOOKS = 10_000
_DEFINING = ("task", "source", "labels", "positive", "negative", "score_kind", "window", "timezone")


class Watch:
    def __init__(self, model: Monitored, feed: Feed, claim: Claim, as_of: datetime) -> None:
        self._model, self._feed, self._claim, self._as_of = model, feed, claim, as_of
        with claim.store.reading() as connection:
            stored = arrivals.load(connection, model.name)
        recipe = _recipe(model)
        self._arrivals = stored if stored and stored.recipe == recipe else Arrivals(recipe)
        self._maturity, self._news = Maturity(model, self._arrivals), 0
        # A view may read the date, so a stamp lasts for a day. Other columns give other digests.
        stamp, columns = feed.stamp(), digest_of(model.settings()["columns"])[:16]
        self._stamp = stamp and f"{stamp} {claim.clock().date()} {columns}"
        self._censuses: dict[Window, str | None] = {}
        self._coming: Sequence[Window] = ()

    def look(self, window: Window) -> Look | None:
        return self._arrivals.looks.get(window)

    def watched(self) -> list[Look]:
        """Return the windows, of the reference too, whose events or labels may still be arriving."""
        looks, since = self._arrivals.looks.values(), self.since
        return [look for look in looks if since <= look.window.end <= self._as_of and self._maturity.watches(look)]

    @property
    def since(self) -> datetime:
        """Return the earliest end of a window that may be owed another look."""
        return min(self._as_of, self._arrivals.at or self._as_of) - self._maturity.longest_watch * DAY

    @property
    def done(self) -> Window | None:
        return self._arrivals.done

    def expect(self, due: Sequence[Window]) -> None:
        """Name the windows that are about to be read for the first time."""
        self._coming = due
        if due and self._stamp is None:
            self._censuses[due[-1]] = self._feed.census(due[-1])

    def look_again(self, windows: Collection[Window], urgent: Collection[Window]) -> None:
        """Read those of the windows that may have changed, and learn from what arrived in them."""
        before, read, held = {window: self.look(window) for window in windows}, [], 0
        for window, look in sorted(before.items(), reverse=True):
            newer, held = held, held + (look.rows if look else 0)
            if look is None or held <= _ALWAYS_READ:
                read.append(window)
            elif newer >= _EVERY_RUN and window not in urgent and self._can_wait(look):
                continue
            elif self._unchanged(look):
                self._keep(replace(look.aged(self._as_of), stamp=self._stamp))
            else:
                read.append(window)
        for window, cohort in self._feed.cohorts(read[::-1], grids=None):
            self.see(window, cohort)
        if self._model.columns.label and not self._feed.labels_failure:
            self._learn((look, self._arrivals.looks[window]) for window, look in before.items() if look)

    def see(self, window: Window, cohort: Cohort, *, judged: bool = False) -> None:
        old, census, intake = self.look(window), self._censuses.get(window), Intake.of(cohort, self._model)
        if old and not judged and self._has_gone(old, intake):
            self._keep(replace(old, purged=max(old.at, self._as_of), stamp=self._stamp, census=census))
            return
        digests = {column: cohort.digest(column) for column in (rows.EVENT, rows.OUTCOME)}
        at, was, most = (max(old.at, self._as_of), old.judged, old.most) if old else (self._as_of, None, 0)
        look = Look(window, at, cohort.rows, intake, digests, self._stamp, census, was, max(most, intake.rows))
        if self._feed.labels_failure:  # what was known of the labels stands, and the next run reads them again
            at, intake = (old.at, old.intake) if old else (at, Intake())
            look = replace(look, at=at, intake=intake, stamp=None, census=None)
        self._keep(replace(look, judged=intake) if judged else look)

    def pending(self, window: Window) -> str | None:
        look = self._arrivals.looks[window]
        self._survey_if_doubtful(look.intake)
        return self._maturity.pending(look)

    def ripe(self, period: Window) -> bool:
        """Whether the outcomes of a period are final, but for the odd window that lost its labels."""
        looks = [k for k in self._arrivals.looks.values() if period.start <= k.window.start < period.end]
        self._survey_if_doubtful(sum((look.intake for look in looks), Intake()))
        waiting = sum(look.intake.rows for look in looks if look.purged or self._maturity.pending(look))
        declared = self._model.label_maturity
        old_enough = declared is None or period.end + declared.nominal <= self._as_of
        return not self._feed.labels_failure and old_enough and waiting <= 0.1 * sum(look.intake.rows for look in looks)

    def ripeness(self, window: Window, cohort: Cohort) -> Ripeness:
        """Say how a window's outcomes stand as they are about to be judged."""
        self.see(window, cohort, judged=True)
        pending = self.pending(window)
        return Ripeness(
            pending,
            late=self._maturity.late(self._arrivals.looks[window]),
            repeats=self._feed.repeated_labels(cohort),
            misses=list(self._arrivals.misses.values()),
            so_far=so_far(cohort, self._model) if pending else {},
        )

    def overdue(self, window: Window) -> str | None:
        """Say why the model's outcomes could not be judged as a window closed, if by then they should have been."""
        return self._maturity.overdue(window) or self._maturity.too_thin(window) if self._model.columns.label else None

    def scored(self, window: Window, miss: float) -> None:
        """Note how far a window's estimate of AUC was from the truth."""
        self._arrivals.misses = dict(sorted((self._arrivals.misses | {window: miss}).items())[-_MISSES:])

    def save(self, done: Window | None = None) -> None:
        looks = self._arrivals.looks
        for window in sorted(looks)[:-_MOST_LOOKS]:
            del looks[window]
        self._arrivals.at = max(self._arrivals.at or self._as_of, self._as_of)
        self._arrivals.done = done or self._arrivals.done
        with self._claim.writing() as connection:
            arrivals.save(connection, self._model.name, self._arrivals)

    def _keep(self, look: Look) -> None:
        """Learning maturity takes a pass over all windows, so a long backfill does it only as they grow by 2%."""
        old, self._arrivals.looks[look.window] = self.look(look.window), look
        self._news += old is None or (old.at, old.intake) != (look.at, look.intake)
        if self._news > len(self._arrivals.looks) // 50:
            self._reconsider()

    def _reconsider(self) -> None:
        self._maturity, self._news = Maturity(self._model, self._arrivals), 0

    def _can_wait(self, look: Look) -> bool:
        """A window does not wait past the day that it becomes final, or that its watch ends."""
        now, pending = look.aged(self._as_of), self._maturity.pending(look) if self._model.columns.label else None
        if not self._maturity.watches(now) or (pending and self._maturity.pending(now) is None):
            return False
        return now.checked_age <= (_PENDING_STEP if pending else _FINAL_STEP) * look.checked_age

    def _unchanged(self, look: Look) -> bool:
        if self._stamp is not None and look.stamp == self._stamp:
            return True
        if look.rows <= _ALWAYS_READ:
            return False
        census = self._censuses[look.window] = self._feed.census(look.window)
        return census is not None and census == look.census

    def _has_gone(self, old: Look, now: Intake) -> bool:
        """A few erased events are no purge. Labels that were final and have vanished are one."""
        was = old.intake
        unlabelled = now.labelled < was.labelled / 2 or (was.positives >= 10 and not now.positives)
        lost_labels = unlabelled and not self._feed.labels_failure and self._maturity.pending(old) is None
        return now.rows < 0.9 * old.most or lost_labels

    def _survey_if_doubtful(self, intake: Intake) -> None:
        """In a backfill, later windows show how labels fill in with age. Labels that are plainly whole need no help."""
        whole = self._model.task != "binary" or intake.positives >= 0.9 * intake.expected >= 90
        if not (intake.complete and whole):
            unseen, self._coming = [window for window in self._coming if self.look(window) is None], ()
            for window, cohort in self._feed.cohorts(unseen, grids=None):
                self.see(window, cohort)
            if unseen:
                self._reconsider()

    def _learn(self, pairs: Iterable[tuple[Look, Look]]) -> None:
        """A replay of the past finds every label there already, which says nothing of how long they took."""
        seen = self._arrivals
        aged = [(old, new) for old, new in pairs if new.age > old.age and new.intake.rows == old.intake.rows > 0]
        if seen.at == self._as_of:
            return
        before, seen.replayed = seen.replayed, self._replaying()
        if seen.at is None or not aged:
            return
        if not (before or seen.replayed) or any(new.intake.gain(old.intake) for old, new in aged):
            for old, new in aged:
                seen.learn(old, new)
            seen.watched += max(self._as_of - seen.at, timedelta()) / DAY
            self._reconsider()

    def _replaying(self) -> bool:
        later = Window(self._as_of + self._model.window.nominal + DAY, self._claim.clock())
        return later.start < later.end and self._feed.holds_events(later)


def _recipe(model: Monitored) -> str:
    settings, columns = model.settings(), model.columns
    return digest_of([[settings.get(key) for key in _DEFINING], columns.label, columns.time, columns.outputs])[:16]
