"""A period's figures, from the sum of its windows' summaries. They describe: only windows are judged."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import groupby

import sqlalchemy as sa

from governance.checks.evaluate import Setting, evaluate
from governance.config import Monitored
from governance.findings import Finding, Status
from governance.runs import Run, Stage, Summaries
from governance.store import references, runs
from governance.store.settings import Edition
from governance.summaries.algebra import add, pack, total
from governance.summaries.reference import Reference
from governance.windows import Calendar, Length, Window

_MOST_PARTS = 4
_RUNS_AT_ONCE = 8
_OF_ONE_WINDOW = ("rows", "diagnosis", "labels_overdue", "estimat")  # how those metrics' names begin


@dataclass(frozen=True)
class Pool:
    """The windows of one stage that were summarized alike, so that they add."""

    stage: Stage
    model: Monitored  # with the settings that they had
    reference: Reference
    runs: Sequence[Run]
    summaries: Summaries
    figures: list[Finding]
    parts: dict[Window, list[Finding]]  # the same by month, quarter or year
    usual: list[Finding]  # the same for the reference

    @property
    def span(self) -> Window:
        return _span(self.runs)


def pools(
    connection: sa.Connection, model: Monitored, current: Sequence[Run], editions: Mapping[int, Edition]
) -> list[Pool]:
    """Outcomes that are still arriving are left out, since the early ones are seldom like the rest."""
    reference = cache(partial(references.load, connection))
    model_of = cache(lambda settings_id: editions[settings_id].applied(model))

    @cache
    def footing(stage: Stage, settings_id: int, reference_id: int) -> object:
        then = model_of(settings_id)
        if stage is Stage.INPUTS:
            return then.columns.outputs, then.threshold, pack([p.grids for p in reference(reference_id).profiles])
        if stage is Stage.OUTCOMES:
            meaning = then.task, then.positive, then.negative, then.score_kind, then.threshold, then.interval_level
            return *meaning, then.columns.outputs, then.columns.label
        return reference_id

    groups = defaultdict(list)
    for run in current:
        if run.fingerprint and not run.provisional:
            groups[run.stage, footing(run.stage, run.settings_id, run.reference_id)].append(run)
    made = [
        _pool(connection, own, model_of(own[-1].settings_id), reference(own[-1].reference_id))
        for own in groups.values()
    ]
    return sorted((pool for pool in made if pool.figures), key=lambda pool: list(Stage).index(pool.stage))


def _pool(connection: sa.Connection, own: Sequence[Run], model: Monitored, reference: Reference) -> Pool:
    def measure(summaries: Summaries) -> list[Finding]:
        found = evaluate(own[0].stage, summaries, Setting(model, reference)).findings
        kept = (f for f in found if f.value is not None and not f.metric.startswith(_OF_ONE_WINDOW))
        return [replace(finding, status=Status.INFO, limit=None, reason="") for finding in kept]

    sums = {_span(part): _sum(connection, part) for part in _parts(own, model)}
    whole = total(sums.values())
    parts = {span: measure(summaries) for span, summaries in sums.items()} if len(sums) > 1 else {}
    usual = measure({profile.version: profile.summary for profile in reference.profiles})
    return Pool(own[0].stage, model, reference, own, whole, measure(whole), parts, usual)


def _parts(own: Sequence[Run], model: Monitored) -> list[list[Run]]:
    def split(length: str) -> Iterator[list[Run]]:
        calendar = Calendar(Length.parse(length), model.timezone)
        return (list(part) for _, part in groupby(own, lambda run: calendar.holding(run.window.start)))

    splits = (list(split(length)) for length in ("1mo", "3mo", "1y"))
    return next((parts for parts in splits if len(parts) <= _MOST_PARTS), [list(own)])


def _sum(connection: sa.Connection, own: Sequence[Run]) -> Summaries:
    """Add by halves. A tally grows as it is added to, so adding one window at a time takes quadratic time."""
    if len(own) <= _RUNS_AT_ONCE:
        return total(runs.summaries_of(connection, own))
    return add(_sum(connection, own[: len(own) // 2]), _sum(connection, own[len(own) // 2 :]))


def _span(own: Sequence[Run]) -> Window:
    return Window(own[0].window.start, own[-1].window.end)
