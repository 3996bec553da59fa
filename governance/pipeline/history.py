"""The signals and outcomes of the windows before the one being judged."""

from collections.abc import Collection
from dataclasses import dataclass

from governance.checks.judge import LONGEST_SPAN
from governance.config import Monitored
from governance.runs import Result, Run, Signals, Stage, Summaries
from governance.store import Store, runs
from governance.summaries.algebra import compact
from governance.windows import Window


@dataclass(frozen=True)
class Past:
    run: Run
    signals: Signals
    outcomes: Summaries  # empty unless they are final


class History:
    """Asks the store once, and then remembers what the run adds, so a backfill does not read its own results."""

    def __init__(self, store: Store, model: Monitored) -> None:
        self._store, self._model = store, model
        self._recent: dict[Stage, list[Past]] = {}
        self._loaded: dict[int, Past] = {}  # by run, since the windows that are revised share most of their past

    def before(self, window: Window, stage: Stage, references: Collection[int]) -> list[Past]:
        """Return the unbroken series of windows that leads up to one, latest first."""
        recent = self._recent.get(stage)
        if not recent or recent[-1].run.window.end != window.start:
            recent = self._recent[stage] = self._load(window, stage)
        series, edge = [], window.start
        for past in reversed(recent):
            if past.run.window.end != edge or past.run.reference_id not in references:
                break
            series.append(past)
            edge = past.run.window.start
        return series

    def add(self, run: Run, result: Result) -> None:
        past = Past(run, result.signals, compact(result.summaries) if _has_outcomes(run) else {})
        earlier = [each for each in self._recent.get(run.stage, []) if each.run.window < run.window]
        self._recent[run.stage] = [*earlier, past][-LONGEST_SPAN:]

    def _load(self, window: Window, stage: Stage) -> list[Past]:
        with self._store.reading() as connection:
            found = runs.current(connection, self._model.name, stage=stage, before=window.start, last=LONGEST_SPAN)
            new = [run for run in found if run.id not in self._loaded]
            final = [run for run in new if _has_outcomes(run)]
            outcomes = dict(zip(final, runs.summaries_of(connection, final), strict=True))
            for run, signals in zip(new, runs.signals_of(connection, new), strict=True):
                self._loaded[run.id] = Past(run, signals, outcomes.get(run, {}))
        return [self._loaded[run.id] for run in found]


def _has_outcomes(run: Run) -> bool:
    return run.stage is Stage.OUTCOMES and not run.provisional
