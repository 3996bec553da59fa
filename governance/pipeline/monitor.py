"""Bringing one model up to date."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby

from governance.checks.evaluate import Setting, evaluate
from governance.config import Monitored
from governance.findings import verdict
from governance.pipeline.claim import Claim
from governance.pipeline.feed import Feed
from governance.pipeline.history import History
from governance.pipeline.planning import FINGERPRINTS, Task, plan
from governance.pipeline.references import References, Stored
from governance.runs import Result, Run, Stage
from governance.store import findings, runs, settings
from governance.summaries import rows
from governance.summaries.scan import Cohort

Progress = Callable[[str, int, int], None]  # a model's name, the windows done, and the windows to do


def catch_up(
    model: Monitored, feed: Feed, claim: Claim, as_of: datetime, redo_since: datetime | None, progress: Progress
) -> int:
    """Evaluate what is due, one window and one transaction at a time. Return how many windows that was."""
    references = References(model, feed, claim)
    if not references.ended(model.reference, as_of):
        return 0
    references.at(as_of)
    with claim.writing() as connection:
        settings_id = settings.record(connection, model.name, model.settings(), claim.clock())
    tasks = plan(model, feed, claim.store, as_of, settings_id, redo_since)
    evaluator = _Evaluator(model, feed, claim, as_of, settings_id, History(claim.store, model))
    for done, (task, stored, cohort) in enumerate(_read(tasks, feed, references), start=1):
        evaluator.evaluate(task, stored, cohort)
        progress(model.name, done, len(tasks))
    return len(tasks)


def _read(tasks: Sequence[Task], feed: Feed, references: References) -> Iterator[tuple[Task, Stored, Cohort]]:
    """Read each task's events, leaving out the features where only outcomes are to be revised."""
    for (stored, wide), alike in groupby(tasks, lambda task: (references.of(task.window), Stage.INPUTS in task.stages)):
        group = list(alike)
        cohorts = feed.cohorts([task.window for task in group], stored.reference.grids if wide else None)
        yield from ((task, stored, cohort) for task, (_, cohort) in zip(group, cohorts, strict=True))


@dataclass(frozen=True)
class _Evaluator:
    model: Monitored
    feed: Feed
    claim: Claim
    as_of: datetime
    settings_id: int
    history: History

    def evaluate(self, task: Task, stored: Stored, cohort: Cohort) -> None:
        results = {stage: self._judge(stage, task, stored, cohort) for stage in task.stages}
        made = [self._run(stage, task, stored, cohort, result) for stage, result in results.items()]
        with self.claim.writing() as connection:
            for run in made:
                run_id = runs.save(connection, run, results[run.stage], self.claim.clock())
                findings.save(connection, replace(run, id=run_id), results[run.stage].findings)
        for run in made:
            self.history.add(run, results[run.stage].signals)

    def _judge(self, stage: Stage, task: Task, stored: Stored, cohort: Cohort) -> Result:
        calendar, inputs = self.model.calendar, stage is Stage.INPUTS
        setting = Setting(
            self.model,
            stored.reference,
            alpha=self.model.false_alarms_per_year / calendar.per_year,
            seasons=calendar.seasons(task.window),
            history=self.history.before(task.window, stage, stored.id),
            unplaceable=self.feed.unplaceable if inputs else 0,
        )
        return evaluate(stage, cohort.input_summaries() if inputs else cohort.outcome_summaries(self.model), setting)

    def _run(self, stage: Stage, task: Task, stored: Stored, cohort: Cohort, result: Result) -> Run:
        fingerprint = cohort.digest(FINGERPRINTS[stage])
        return Run(
            model=self.model.name,
            stage=stage,
            window=task.window,
            revision=task.previous[stage].revision + 1 if stage in task.previous else 1,
            as_of=self.as_of,
            rows=cohort.rows,
            statement=self.feed.statement(task.window),
            digest=cohort.digest(rows.ROW) if stage is Stage.INPUTS else fingerprint,
            fingerprint=fingerprint,
            status=verdict(result.findings),
            provisional=any(finding.provisional for finding in result.findings),
            settings_id=self.settings_id,
            reference_id=stored.id,
        )
