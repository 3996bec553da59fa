"""From events to cases: the stored ones where they stand, and new ones where they do not."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import chain

from governance.cases import Case, Event, Key, Workings
from governance.errors import GovernanceError, InputError
from governance.pipeline.explaining import events, logged, thresholds
from governance.pipeline.explaining.explainer import Explainer, no_model
from governance.pipeline.explaining.policy import Policy, likeliest
from governance.pipeline.explaining.replay import Replay
from governance.store import cases

_TWICE = "The source holds different rows with this id, time and version, so the true inputs are not known."


@dataclass(frozen=True)
class Casework:
    explainer: Explainer
    again: bool = False  # work out afresh even what is fit to send
    patient: bool = False  # a model that cannot be loaded refuses its events, so that their inputs can be stored

    @cached_property
    def policy(self) -> Policy:
        model, spec = self.explainer.model, self.explainer.spec
        with self.explainer.store.reading() as connection:
            recorded = cases.thresholds(connection, model.name)
        return Policy(model, spec, thresholds.timeline(model, spec, recorded))

    def stands(self, case: Case | None) -> bool:
        """One that is fit to send never changes unasked. A draft follows the configuration."""
        if case is None or case.refusal or self.again:
            return False
        return case.final or case.settings == self.policy.digest

    def cases(self, found: Sequence[Event], stored: Mapping[Key, Case]) -> list[Case]:
        """Return a case for each distinct event, and for each stored one that the source no longer has."""
        distinct = {(event.key, *event.cells.values()): event for event in found}.values()
        rows = Counter(event.key for event in distinct)
        known = {key: case.event for key, case in stored.items()} | {event.key: event for event in distinct}
        results = {key: stored[key] for key in known if self.stands(stored.get(key))}
        for key, old in stored.items():
            if key not in results and not old.refusal and old.workings and not self.again:  # only the words change
                event = replace(old.event, cells=known[key].cells | old.event.cells)
                results[key] = self.policy.case(event, old.workings, "")
        for key in (key for key in known if key not in results and (rows[key] > 1 or not known[key].id)):
            problem = _TWICE if known[key].id else "The event has no id."
            results[key] = replace(self.policy.case(known[key], None, problem), refusal=problem)
        alike: defaultdict[tuple[str | None, datetime], list[Event]] = defaultdict(list)
        for event in (event for key, event in known.items() if key not in results):
            alike[event.version, self.explainer.model.calendar.holding(event.time).start].append(event)
        for group in alike.values():
            results |= {case.event.key: case for case in self._worked_out(group)}
        return [results[key] for key in known]

    def _worked_out(self, group: list[Event]) -> Iterator[Case]:
        """Try each model on the events that those before it did not account for."""
        waiting = {event.key: event for event in group}
        problems: dict[Key, str] = {}
        try:
            for replay in self._replays(waiting):
                for row, event in enumerate(list(waiting.values())):
                    if problem := replay.problem(row):
                        problems.setdefault(event.key, problem)
                    else:
                        yield self.policy.case(waiting.pop(event.key), self._workings(replay, row, event), "")
                if not waiting:
                    return
        except GovernanceError as error:
            if not self.patient:
                raise
            problems = dict.fromkeys(waiting, str(error))
        for key, event in waiting.items():
            yield self.policy.case(event, None, problems.get(key, no_model(event.version)))

    def _replays(self, waiting: Mapping[Key, Event]) -> Iterator[Replay]:
        """Yield each model's replay of the events that are still waiting when its turn comes."""
        explainer, model = self.explainer, self.explainer.model
        first = next(iter(waiting.values()))
        if model.columns.shap:
            yield logged.replay(events.table(list(waiting.values()), model), model, explainer.spec)
        failures, tried = [], set()
        for candidate in chain(explainer.kept(first.version, first.time), explainer.configured(first.version)):
            if (candidate.digest, candidate.loading) not in tried:
                try:
                    table = events.table(list(waiting.values()), model)
                    yield explainer.replay(candidate, first.version, table, first.time)
                    tried.add((candidate.digest, candidate.loading))
                except InputError as error:  # an earlier file may need a column that the next does not
                    failures.append(error)
        if failures:
            raise failures[0]

    def _workings(self, replay: Replay, row: int, event: Event) -> Workings:
        label = likeliest(event, self.explainer.model)
        output = 0 if label is None else list(self.explainer.model.columns.scores).index(label)
        contributions = dict(zip(replay.features, replay.values[row, :, output].tolist(), strict=True))
        return Workings(
            replay.origin, float(replay.replayed[row, output]), float(replay.base[row, output]), contributions
        )


def news(worked: Sequence[Case], stored: Mapping[Key, Case]) -> list[Case]:
    """Return the cases that are worth storing. A refusal is, for its inputs, but never in place of an explanation."""
    earlier = ((case, stored.get(case.event.key)) for case in worked if case.event.id)
    return [case for case, old in earlier if old is None or (case != old and (old.refusal or not case.refusal))]
