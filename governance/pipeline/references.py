"""Which reference a model is judged against, profiled once and then taken from the store."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from governance.config import Monitored, ReferenceSpec
from governance.config.digests import digest_of
from governance.pipeline.analysis import Analysis
from governance.pipeline.claim import Claim
from governance.pipeline.feed import Feed, opened
from governance.pipeline.profiling import profile, unripe
from governance.pipeline.watch import Watch
from governance.store import references
from governance.summaries.reference import Reference
from governance.windows import Window

# Changing any other setting must not read the reference again: its events may have been purged since.
_DEFINING = {"task", "positive", "negative", "score_kind", "timezone", "window", "labels"}
_SHAPING = {"columns", "threshold", "sample", "interval_level"}  # earlier windows' signals stay comparable across these
_UNRIPE = " unripe"


@dataclass(frozen=True)
class Stored:
    id: int
    load: Callable[[], Reference]
    lineage: tuple[int, ...]  # the ids of all profiles of the same events, whose windows make one series

    @cached_property
    def reference(self) -> Reference:
        return self.load()


class References:
    """A reference whose labels are still arriving is stored without outcomes, and again once they are final."""

    def __init__(
        self, model: Monitored, feed: Feed, claim: Claim, analysis: Analysis | None = None, watch: Watch | None = None
    ) -> None:
        self._model, self._feed, self._claim, self._analysis, self._watch = model, feed, claim, analysis, watch
        self._known: dict[tuple[str, ...], Stored] = {}

    def at(self, moment: datetime) -> Stored:
        """Return the model's reference, with those of its versions whose own periods have ended by `moment`."""
        adopted = tuple(name for name, version in self._model.versions.items() if self.ended(version.reference, moment))
        return self._with(adopted)

    def of(self, window: Window) -> Stored:
        return self.at(window.start)

    def ended(self, spec: ReferenceSpec, moment: datetime) -> bool:
        period = spec.period(self._model.timezone)
        return period is None or period.end <= moment

    def _with(self, adopted: tuple[str, ...]) -> Stored:
        if adopted not in self._known:
            recipe = self._recipe(adopted)
            with self._claim.store.reading() as connection:
                final, interim = (references.find(connection, self._model.name, recipe + end) for end in ("", _UNRIPE))
            found = final or (interim if interim and not self._ripe(adopted) else self._make(adopted, interim))
            with self._claim.store.reading() as connection:
                lineage = references.alike(connection, self._model.name, recipe.partition(" ")[0])
            self._known[adopted] = Stored(found, lambda: self._load(found), lineage)
        return self._known[adopted]

    def _make(self, adopted: tuple[str, ...], interim: int | None) -> int:
        reference, recipe = self._build(adopted), self._recipe(adopted)
        if not self._ripe(adopted):  # which reading it has only now shown, if this is the first time
            if interim:
                return interim
            recipe += _UNRIPE
        with self._claim.writing() as connection:
            return references.save(connection, self._model.name, recipe, reference, self._claim.clock())

    def _ripe(self, adopted: tuple[str, ...]) -> bool:
        specs = [self._model.reference, *(self._model.versions[name].reference for name in adopted)]
        return all(map(self.has_final_outcomes, specs))

    def has_final_outcomes(self, spec: ReferenceSpec) -> bool:
        """Without a watch on the labels, a reference is not the one to say that they are final."""
        period = spec.period(self._model.timezone)
        if spec.source or period is None or self._analysis or not self._model.columns.label:
            return True
        return self._watch is not None and self._watch.ripe(period)

    def _load(self, reference_id: int) -> Reference:
        with self._claim.store.reading() as connection:
            return references.load(connection, reference_id)

    def _build(self, adopted: tuple[str, ...]) -> Reference:
        if not adopted:
            return self._profile(self._model.reference)
        own = self._profile(self._model.versions[adopted[-1]].reference)
        return self._with(adopted[:-1]).reference.adopting(adopted[-1], own)

    def _profile(self, spec: ReferenceSpec) -> Reference:
        feed = reference_feed(spec, self._feed)
        see = self._watch.see if self._watch and not spec.source else None
        reference = profile(feed, spec.period(self._model.timezone), self._model.calendar, self._analysis, see)
        if spec.source:  # training data is often a sample, so its size says nothing about live traffic
            return replace(reference, rows_per_window=None)
        return reference if self.has_final_outcomes(spec) else unripe(reference)

    def _recipe(self, adopted: tuple[str, ...]) -> str:
        settings = self._model.settings()
        specs = [settings["reference"], *(settings["versions"][name]["reference"] for name in adopted)]
        events = [
            {key: value for key, value in settings.items() if key in _DEFINING},
            [self._model.columns.outputs, self._model.columns.label],
            [{key: value for key, value in spec.items() if key != "reason"} for spec in specs],
            adopted,
            self._analysis and [self._analysis.stage, self._analysis.recipe()],
            None if self._model.reference.source else settings["source"],
        ]
        return f"{digest_of(events)} {digest_of({key: value for key, value in settings.items() if key in _SHAPING})}"


def reference_feed(spec: ReferenceSpec, live: Feed) -> Feed:
    """Open a reference's source, and make sure that it has the columns it needs."""
    columns = live.model.columns
    if spec.source is None:
        apart = live.joins_labels  # their failure costs the inputs nothing
        live.require(*(name for name in live.model.layout().kinds if name != columns.label or not apart))
        return live
    feed = opened(spec.source, live.model)
    feed.require(*columns.features, columns.time if spec.start else None)
    return feed
