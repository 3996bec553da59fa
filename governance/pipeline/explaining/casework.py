"""From events to cases: the stored ones where they stand, and new ones where they do not."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, partial
from itertools import chain

from governance.cases import Case, Event, Key, Workings
from governance.errors import InputError
from governance.pipeline.explaining import events, thresholds
from governance.pipeline.explaining.explainer import Explainer, no_model
from governance.pipeline.explaining.policy import Policy, likeliest
from governance.pipeline.explaining.replay import Replay
from governance.store import cases

_TWICE = "The source holds different rows with this id, time and version, so the true inputs are not known."


@dataclass(frozen=True)
class Casework:
    explainer: Explainer
    again: bool = False  # work out afresh even what is fit to send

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
        twice = {key for key in known if rows[key] > 1 and key not in results}
        results |= {key: replace(self.policy.case(known[key], None, _TWICE), refusal=_TWICE) for key in twice}
        alike: defaultdict[tuple[str | None, datetime], list[Event]] = defaultdict(list)
        for event in (event for key, event in known.items() if key not in results):
            alike[event.version, self.explainer.model.calendar.holding(event.time).start].append(event)
        for group in alike.values():
            results |= {case.event.key: case for case in self._worked_out(group)}
        return [results[key] for key in known]

    def _worked_out(self, waiting: list[Event]) -> Iterator[Case]:
        """Try each model on the events that those before it did not account for."""
        explainer, version, moment = self.explainer, waiting[0].version, waiting[0].time
        problems: dict[Key, str] = {}
        ways = (
            [explainer.logged]
            if explainer.model.columns.shap
            else (
                partial(explainer.replay, candidate, version, since=moment)
                for candidate in chain(explainer.kept(version, moment), explainer.configured(version))
            )
        )
        failure = None
        for way in ways:
            try:
                replay = way(events.table(waiting, explainer.model))
            except InputError as error:  # an earlier file may need a column that is gone, which the next does not
                failure = error
                continue
            failure, tried, waiting = None, waiting, []
            for row, event in enumerate(tried):
                if problem := replay.problem(row):
                    problems.setdefault(event.key, problem)
                    waiting.append(event)
                else:
                    yield self.policy.case(event, self._workings(replay, row, event), "")
            if not waiting:
                return
        if failure and not problems:
            raise failure
        yield from (self.policy.case(event, None, problems.get(event.key, no_model(version))) for event in waiting)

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
