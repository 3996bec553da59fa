"""The signals of the windows before the one being judged."""

from governance.checks.judge import LONGEST_SPAN
from governance.config import Monitored
from governance.runs import Run, Signals, Stage
from governance.store import Store, runs
from governance.windows import Window


class History:
    """Asks the store once, and then remembers what the run adds, so a backfill does not read its own results."""

    def __init__(self, store: Store, model: Monitored) -> None:
        self._store, self._model = store, model
        self._recent: dict[Stage, list[tuple[Run, Signals]]] = {}

    def before(self, window: Window, stage: Stage, reference_id: int) -> list[Signals]:
        """Return the signals of the unbroken series of windows that leads up to one, latest first."""
        recent = self._recent.get(stage)
        if not recent or recent[-1][0].window.end != window.start:
            with self._store.reading() as connection:
                found = runs.current(connection, self._model.name, stage=stage, before=window.start, last=LONGEST_SPAN)
                recent = self._recent[stage] = list(zip(found, runs.signals_of(connection, found), strict=True))
        series, edge = [], window.start
        for run, signals in reversed(recent):
            if run.window.end != edge or run.reference_id != reference_id:
                break
            series.append(signals)
            edge = run.window.start
        return series

    def add(self, run: Run, signals: Signals) -> None:
        self._recent[run.stage] = [*self._recent[run.stage], (run, signals)][-LONGEST_SPAN:]
