"""Keeping an eye on a model's source: which windows have changed, and how far their labels have come."""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from hashlib import sha256

from governance.checks.maturity import Maturity
from governance.checks.ripeness import Ripeness
from governance.config import Monitored
from governance.pipeline.claim import Claim
from governance.pipeline.feed import Feed
from governance.store import arrivals
from governance.summaries import rows
from governance.summaries.arrivals import DAY, Arrivals, Intake, Look, so_far
from governance.summaries.scan import Cohort
from governance.windows import Window

_ALWAYS_READ = 50_000  # rows of the newest windows, which cost less to read than to wonder about
_COUNTED_FIRST = 1_000_000  # beyond this many, a database counts even a small window before it is read again
_MOST_LOOKS = 10_000
_DEFINING = ("task", "source", "labels", "positive", "negative", "score_kind", "window", "timezone")


class Watch:
    def __init__(self, model: Monitored, feed: Feed, claim: Claim, as_of: datetime) -> None:
        self._model, self._feed, self._claim, self._as_of = model, feed, claim, as_of
        with claim.store.reading() as connection:
            stored = arrivals.load(connection, model.name)
        recipe = _recipe(model)
        self._arrivals = stored if stored and stored.recipe == recipe else Arrivals(recipe)
        self._maturity = Maturity(model, self._arrivals)
        # A view may read the date, so a stamp lasts for a day. Other columns give other digests.
        stamp, columns = feed.stamp(), _digest(model.settings()["columns"])
        self._stamp = stamp and f"{stamp} {claim.clock().date()} {columns}"
        self._censuses: dict[Window, str | None] = {}
        self._coming: Sequence[Window] = ()

    def look(self, window: Window) -> Look | None:
        return self._arrivals.looks.get(window)

    def awaiting(self) -> list[Window]:
        """Return the windows, of the reference too, whose labels may still be arriving."""
        looks = self._arrivals.looks.values() if self._model.columns.label else ()
        ended = (look for look in looks if look.window.end <= self._as_of)
        return [look.window for look in ended if self._maturity.watches(look, (self._as_of - look.window.end) / DAY)]

    @property
    def since(self) -> datetime:
        """Return how far back windows are watched for their labels."""
        return self._as_of - self._maturity.longest_watch * DAY if self._model.columns.label else self._as_of

    def expect(self, due: Sequence[Window]) -> None:
        """Name the windows that are about to be read for the first time."""
        self._coming = due
        if due and self._stamp is None:
            self._censuses[due[-1]] = self._feed.census(due[-1])

    def look_again(self, windows: Collection[Window]) -> None:
        """Read those of the windows that may have changed, and learn from what arrived in them."""
        before, read, held = {window: self.look(window) for window in windows}, [], 0
        for window, look in sorted(before.items(), reverse=True):
            held += look.rows if look else 0
            if look and held > _ALWAYS_READ and self._unchanged(look, held):
                self._keep(replace(look, at=look.at if look.purged else max(look.at, self._as_of), stamp=self._stamp))
            else:
                read.append(window)
        for window, cohort in self._feed.cohorts(read[::-1], grids=None):
            self.see(window, cohort)
        if self._model.columns.label and not self._feed.labels_failure:
            self._learn((look, self._arrivals.looks[window]) for window, look in before.items() if look)

    def see(self, window: Window, cohort: Cohort, *, judged: bool = False) -> None:
        old, census = self.look(window), self._censuses.get(window)
        if old and cohort.rows < old.rows and not judged:
            self._keep(replace(old, purged=True, stamp=self._stamp, census=census))
            return
        intake = Intake.of(cohort, self._model)
        digests = {column: cohort.digest(column) for column in (rows.EVENT, rows.OUTCOME)}
        at, was = (max(old.at, self._as_of), old.judged) if old else (self._as_of, None)
        look = Look(window, at, cohort.rows, intake, digests, self._stamp, census, intake if judged else was)
        if self._feed.labels_failure:  # what was known of the labels stands, and the next run reads them again
            look = replace(
                look, at=old.at if old else at, intake=old.intake if old else Intake(), stamp=None, census=None
            )
        self._keep(look)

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
        tallies = so_far(cohort, self._model) if pending else {}
        return Ripeness(pending, self._maturity.overdue(window), self._feed.repeated_labels, tallies)

    def save(self) -> None:
        looks = self._arrivals.looks
        for window in sorted(looks)[:-_MOST_LOOKS]:
            del looks[window]
        self._arrivals.at = max(self._arrivals.at or self._as_of, self._as_of)
        with self._claim.writing() as connection:
            arrivals.save(connection, self._model.name, self._arrivals)

    def _keep(self, look: Look) -> None:
        old, self._arrivals.looks[look.window] = self.look(look.window), look
        if old is None or (old.at, old.intake) != (look.at, look.intake):
            self._maturity = Maturity(self._model, self._arrivals)

    def _unchanged(self, look: Look, held: int) -> bool:
        if self._stamp is not None and look.stamp == self._stamp:
            return True
        if look.rows <= _ALWAYS_READ and held <= _COUNTED_FIRST:
            return False
        census = self._censuses[look.window] = self._feed.census(look.window)
        return census is not None and census == look.census

    def _survey_if_doubtful(self, intake: Intake) -> None:
        """In a backfill, later windows show how labels fill in with age. Labels that are plainly whole need no help."""
        whole = self._model.task != "binary" or intake.positives >= 0.9 * intake.expected >= 90
        if not (intake.complete and whole):
            unseen, self._coming = [window for window in self._coming if self.look(window) is None], ()
            for window, cohort in self._feed.cohorts(unseen, grids=None):
                self.see(window, cohort)

    def _learn(self, pairs: Iterable[tuple[Look, Look]]) -> None:
        """A replay of the past finds every label there already, which says nothing of how long they took."""
        seen = self._arrivals
        aged = [(old, new) for old, new in pairs if new.age > old.age and new.intake.rows == old.intake.rows > 0]
        before, seen.replayed = seen.replayed, self._replaying()
        if seen.at is None or not aged:
            return
        if not (before or seen.replayed) or any(new.intake.gain(old.intake) for old, new in aged):
            for old, new in aged:
                seen.learn(old, new)
            seen.watched += max(self._as_of - seen.at, timedelta()) / DAY
            self._maturity = Maturity(self._model, seen)

    def _replaying(self) -> bool:
        later = Window(self._as_of + self._model.window.nominal + DAY, self._claim.clock())
        return later.start < later.end and self._feed.holds_events(later)


def _recipe(model: Monitored) -> str:
    settings, columns = model.settings(), model.columns
    return _digest([[settings.get(key) for key in _DEFINING], columns.label, columns.time, columns.outputs])


def _digest(settings: object) -> str:
    return sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:16]
