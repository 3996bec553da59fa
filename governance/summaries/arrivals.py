"""How far each window's labels had come when it was last looked at, and at what ages they were seen to arrive."""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa

from governance.config import Model
from governance.events import numbers
from governance.stats.base import Floats
from governance.stats.delay import Development
from governance.stats.tally import Tally
from governance.summaries.outcomes import Labels, as_probability
from governance.summaries.scan import Cohort
from governance.summaries.summary import Version
from governance.windows import Window

DAY = timedelta(days=1)


@dataclass(frozen=True)
class Intake:
    """The labels of some events, so far. Only a binary model has positives, and only its probabilities expect any."""

    rows: int = 0
    labelled: int = 0
    positives: int = 0
    expected: float = 0.0  # positives among all the events
    owed: float = 0.0  # and among the labelled ones

    @classmethod
    def of(cls, cohort: Cohort, model: Model) -> "Intake":
        from_each = (cls._of(events, model) for events in cohort.events.values())
        return sum(from_each, cls())

    @classmethod
    def _of(cls, events: pa.Table, model: Model) -> "Intake":
        if not _labelled(events, model):
            return cls(events.num_rows)
        counted = Labels.of(events, model)
        if model.task != "binary":
            return cls(counted.rows, counted.rows - counted.unknown)
        scores, labels = _scored(events, model)
        chances = np.zeros_like(scores) if model.score_kind == "raw" else scores
        expected, owed = float(chances.sum()), float(chances[np.isfinite(labels)].sum())
        return cls(counted.rows, counted.rows - counted.unknown, int(np.count_nonzero(labels == 1)), expected, owed)

    def __add__(self, other: "Intake") -> "Intake":
        return Intake(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))

    @property
    def share(self) -> float:
        return self.labelled / self.rows if self.rows else 1.0

    @property
    def complete(self) -> bool:
        """Whether the labels still missing are too few to matter, even if all are positives."""
        unknown = self.rows - self.labelled
        return unknown <= 0.01 * self.rows and (unknown <= 0.05 * self.owed or self.positives >= self.owed)

    def gain(self, before: "Intake") -> float:
        """How far the labels have moved since, as a share of all the labels or positives to be had."""
        positives = abs(self.positives - before.positives) / max(self.expected or self.positives, 10)
        return max(abs(self.share - before.share), positives)


@dataclass(frozen=True)
class Look:
    """A window's narrow columns, as they last were."""

    window: Window
    at: datetime
    rows: int  # that were read
    intake: Intake
    digests: dict[str, str]  # by the hash column that each is of
    stamp: str | None = None  # of the source's files, before they were read
    census: str | None = None  # of the database's own counts, likewise
    judged: Intake | None = None  # at the current revision of its outcomes
    most: int = 0  # events that it has ever held
    purged: datetime | None = None  # when its events or labels were last found to have gone, if they have

    @property
    def age(self) -> float:
        """In days, of its youngest event."""
        return max((self.at - self.window.end) / DAY, 0.0)

    @property
    def checked_age(self) -> float:
        """Its age when the source was last asked about it."""
        return max(((self.purged or self.at) - self.window.end) / DAY, 0.0)

    def aged(self, now: datetime) -> "Look":
        """Return what a look would show now if nothing had changed."""
        return replace(self, purged=max(self.purged, now)) if self.purged else replace(self, at=max(self.at, now))


@dataclass
class Arrivals:
    recipe: str  # the digest of the settings that say what a label is
    looks: dict[Window, Look] = field(default_factory=dict)
    labelled: Development = field(default_factory=Development)
    positives: Development = field(default_factory=Development)
    overturned: Development = field(default_factory=Development)  # positives that had stood as negatives
    watched: float = 0.0  # the days over which these were learned
    at: datetime | None = None
    replayed: bool = False  # the source then held events from later than `at`
    done: Window | None = None  # every window in this period has been evaluated
    misses: dict[Window, float] = field(default_factory=dict)  # of the latest estimates of AUC that were scored

    def learn(self, before: Look, after: Look) -> None:
        """Note what arrived between two looks at the same events."""
        labelled = after.intake.labelled - before.intake.labelled
        positives = after.intake.positives - before.intake.positives
        span = before.age, after.age, after.intake.rows
        self.labelled = self.labelled.after(*span, labelled)
        self.positives = self.positives.after(*span, positives)
        self.overturned = self.overturned.after(*span, positives - max(labelled, 0))


def so_far(cohort: Cohort, model: Model) -> dict[Version, Tally]:
    """Tally every scored event of a binary model, with those that have no label yet as negatives."""
    usable = {v: events for v, events in cohort.events.items() if model.task == "binary" and _labelled(events, model)}
    pairs = {version: _scored(events, model) for version, events in usable.items()}
    return {version: Tally.of(labels == 1, scores) for version, (scores, labels) in pairs.items()}


def _labelled(events: pa.Table, model: Model) -> bool:
    return {model.columns.label, *model.columns.outputs} <= set(events.schema.names)


def _scored(events: pa.Table, model: Model) -> tuple[Floats, Floats]:
    """Return the valid scores of a binary model, as probabilities, with their labels, known or not."""
    scores, labels = numbers(events, model.columns.score or ""), numbers(events, model.columns.label or "")
    valid = np.isfinite(scores)
    return as_probability(scores[valid], model), labels[valid]
