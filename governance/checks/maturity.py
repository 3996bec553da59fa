"""When a window's outcomes are final: at the declared age, or else once labels have been seen to stop arriving."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from governance.checks.judge import LONGEST_SPAN
from governance.checks.ripeness import PARTLY_KNOWN
from governance.config import Monitored
from governance.stats import delay
from governance.summaries.arrivals import DAY, Arrivals, Intake, Look
from governance.windows import Window
from governance.words import number, percent

_PATIENCE = 200.0  # days to wait for outcomes while nothing says how long they take
_PATIENCE_WITH_NONE = 90.0  # and while not one label has come
_LONGEST_WATCH = 400.0
_FEWEST = 10  # of the rarer outcome


@dataclass(frozen=True)
class Maturity:
    """Ages are in days, from a window's end."""

    model: Monitored
    arrivals: Arrivals

    def pending(self, look: Look) -> str | None:
        """Say why a window's outcomes are not final, if they are not."""
        intake, declared = look.intake, self.model.label_maturity
        if not intake.rows:
            return None
        if look.age < (age := self._age(intake.complete)):
            if declared:
                return f"Outcomes are final {declared} after their window ends, and those known first are not typical."
            if math.isinf(age) and intake.complete:
                return "Positives are still arriving, and it is not yet known for how long."
            if math.isinf(age):
                return PARTLY_KNOWN
            return f"Labels go on arriving for about {number(age, 2)} days, and those known first are not typical."
        return None if intake.complete else self._lacking(intake)

    def overdue(self, window: Window) -> str | None:
        """Say so if the window whose time ran out as this one ended still cannot be judged."""
        place = bisect_left(self._looks, self._patience, key=lambda look: (window.end - look.window.end) / DAY)
        if place == len(self._looks) or self.pending(late := self._looks[place]) is None:
            return None
        intake, day = late.intake, late.window.start.astimezone(self.model.timezone).date()
        waited = number((window.end - late.window.end) / DAY, 2)
        if late.purged:
            advice = "Its events were purged before their labels were final. Keep events for longer."
        elif self._only_positives(intake):
            advice = "All of them are positive. If negatives are never recorded, set labels.positives_only."
        elif self.model.label_maturity:
            advice = "Look at the feed of labels, or lengthen label_maturity."
        else:
            advice = "Look at the feed of labels. If it is as it should be, set label_maturity."
        labelled = f"{percent(intake.share)} of its events have a label"
        return f"The outcomes of the window of {day} still cannot be judged after {waited} days: {labelled}. {advice}"

    def too_thin(self, window: Window) -> str | None:
        """Say so if as many windows as are ever pooled would still hold too few of the rarer outcome."""
        place = bisect_left(self._looks, True, key=lambda look: look.window.end <= window.end)
        start = window.end - LONGEST_SPAN * self.model.window.nominal
        pool = [look for look in self._looks[place : place + LONGEST_SPAN] if look.window.end > start]
        resumed = not pool or pool[-1].window.start > start + (window.end - start) / 3
        if resumed or self._looks[-1].window.start > start:  # traffic has not run for long enough to tell
            return None
        rows, expected = sum(look.intake.rows for look in pool), sum(look.intake.expected for look in pool)
        seen, rarer = sum(look.intake.positives for look in pool), min(expected, rows - expected)
        if not expected or rarer >= _FEWEST or min(seen, rows - seen) >= _FEWEST:
            return None
        busy = sum((look.intake for look in self._looks[place : place + LONGEST_SPAN]), Intake())
        if min(busy.expected, busy.rows - busy.expected) >= 10 * _FEWEST:  # this is only a pause, as between seasons
            return None
        return (
            f"The last {LONGEST_SPAN} windows together expect only {number(rarer, 2)} events of the rarer outcome, "
            f"and calibration cannot be judged on fewer than {_FEWEST}. Use a longer window."
        )

    def watches(self, look: Look) -> bool:
        """Whether a window is worth another look, for its events or its labels."""
        age = look.checked_age
        if not self.model.columns.label or age > self.longest_watch:
            return age < self._revisit
        final = self._age(look.intake.complete)
        return age < max(final + self._revisit, 2 * final) or self.pending(look) is not None

    def late(self, look: Look) -> bool:
        """Whether windows like this one have to wait for their labels."""
        return self._age(look.intake.complete) > 0

    @property
    def longest_watch(self) -> float:
        longest = max(_LONGEST_WATCH, 2 * (self._declared or 0) + self._revisit)
        return longest if self.model.columns.label else self._revisit

    def _age(self, complete: bool) -> float:
        if self._declared is not None:
            return self._declared
        return self._age_if_complete if complete else self._age_if_partial

    def _lacking(self, intake: Intake) -> str | None:
        """Old enough is not enough: the feed of labels may have stopped, or hold one outcome only."""
        usual = self._usual
        if not intake.labelled:
            return "No outcome is known."
        if intake.share < 0.8 * usual - 3 * math.sqrt(usual * (1 - usual) / intake.rows):
            return f"Only {percent(intake.share)} of the events have a label, where {percent(usual)} is usual."
        return "Only positives are recorded so far." if self._only_positives(intake) else None

    def _only_positives(self, intake: Intake) -> bool:
        """A small window may hold nothing else by chance, so it takes after the oldest ones."""
        telling = intake if intake.labelled >= 30 else self._oldest
        return 0 < telling.labelled == telling.positives

    @cached_property
    def _age_if_complete(self) -> float:
        """Every event has a label, but a 0 may only be standing in until a positive arrives."""
        return self._positives_end(self.arrivals.overturned)

    @cached_property
    def _age_if_partial(self) -> float:
        if not self._levelled_off():
            return math.inf
        young = delay.plateau_start(np.array([look.intake.share for look in self._looks]), self._usual)
        settled = self._looks[young - 1].age + self.model.window.nominal / DAY if young else 0.0
        return max(settled, self._positives_end(self.arrivals.positives))

    def _positives_end(self, development: delay.Development) -> float:
        if self.model.task != "binary":
            return 0.0
        seen = development.end(self._oldest.positives / max(self._oldest.rows, 1))
        if self.arrivals.watched >= self._revisit and any(look.intake.positives for look in self._looks):
            return seen
        half, raw = self.model.window.nominal / DAY / 2, self.model.score_kind == "raw"
        cohorts = [(k.age + half, k.intake.positives, k.intake.labelled if raw else k.intake.owed) for k in self._looks]
        ages, positives, owed = np.array([each for each in cohorts if each[2] > 0], float).reshape(-1, 3).T
        # Scores that average this much and are far too high were trained on balanced classes.
        weighted = self._oldest.expected > 0.2 * self._oldest.rows
        if not (raw or weighted) and delay.too_soon(ages, positives, owed):
            return math.inf
        return max(seen, delay.shortfall_end(ages, positives, owed))

    def _levelled_off(self) -> bool:
        """Whether old windows have all the labels that they will get, and those look like a fair sample."""
        oldest, next_oldest = self._oldest, self._quarter(1)
        if self._usual >= 0.95:
            return True
        if not (oldest.labelled and next_oldest.labelled):
            return False
        noise = math.sqrt(oldest.share * (1 - oldest.share) * (1 / oldest.rows + 1 / next_oldest.rows))
        flat = oldest.share - next_oldest.share <= 0.03 * oldest.share + 2.5 * noise
        # Labels that went by the outcome and scores that are wrong look alike, so neither is taken for the other.
        fair = not oldest.owed or abs(oldest.positives - oldest.owed) <= 0.25 * oldest.owed + 3 * oldest.owed**0.5
        return flat and fair

    @cached_property
    def _patience(self) -> float:
        if self._declared is not None:
            return self._declared + self._revisit
        if not any(look.intake.labelled for look in self._looks):
            return _PATIENCE_WITH_NONE
        if self.arrivals.watched < self._revisit or all(map(self.pending, reversed(self._looks))):
            return _PATIENCE
        quiet = max(self.arrivals.labelled.end(self._usual), self._age_if_complete)
        quiet = max(quiet, self._positives_end(self.arrivals.positives))
        return _PATIENCE if math.isinf(quiet) else max(quiet + self._revisit, 1.5 * quiet)

    @cached_property
    def _usual(self) -> float:
        """The share of events that get a label in the end."""
        if self._declared is None:
            old = self._looks[-self._quarter_size :]
        else:
            old = [look for look in self._looks if look.age >= self._declared]
        return float(np.median([look.intake.share for look in old])) if old else 1.0

    @cached_property
    def _looks(self) -> list[Look]:
        """The windows that had events, youngest first."""
        looks = (look for look in self.arrivals.looks.values() if look.intake.rows)
        return sorted(looks, key=lambda look: look.window.end, reverse=True)

    @cached_property
    def _oldest(self) -> Intake:
        return self._quarter(0)

    def _quarter(self, place: int) -> Intake:
        size = self._quarter_size
        return sum((look.intake for look in self._looks[::-1][place * size : (place + 1) * size]), Intake())

    @property
    def _quarter_size(self) -> int:
        return max(len(self._looks) // 4, 1)

    @property
    def _declared(self) -> float | None:
        return self.model.label_maturity.nominal / DAY if self.model.label_maturity else None

    @property
    def _revisit(self) -> float:
        return self.model.revisit.nominal / DAY
