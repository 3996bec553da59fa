"""Evaluating one window: its inputs and outcomes together, then each analysis on its own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from governance.checks.catalogue import MEASURES
from governance.checks.evaluate import Setting, evaluate
from governance.checks.ripeness import Ripeness
from governance.config import Monitored
from governance.errors import explained
from governance.findings import Finding, Status, verdict
from governance.pipeline.analysis import Analysis
from governance.pipeline.claim import Claim
from governance.pipeline.commit import commit
from governance.pipeline.feed import Feed
from governance.pipeline.history import History
from governance.pipeline.planning import FINGERPRINTS, Task
from governance.pipeline.references import References, Stored
from governance.runs import ANALYSES, Result, Run, Stage, Summaries
from governance.summaries import rows
from governance.summaries.scan import Cohort
from governance.summaries.stages import of_inputs, of_outcomes


@dataclass(frozen=True)
class Evaluator:
    model: Monitored
    feed: Feed
    claim: Claim
    as_of: datetime
    settings_id: int
    analyses: Sequence[Analysis]

    def evaluate(self, task: Task, stored: Stored, cohort: Cohort) -> None:
        if plain := [stage for stage in task.stages if stage not in ANALYSES]:
            self._commit([self._plain(stage, task, stored, cohort) for stage in plain])
        for analysis in self.analyses:
            if analysis.stage in task.stages:
                self._analyse(analysis, task, stored, cohort)

    @cached_property
    def _history(self) -> History:
        return History(self.claim.store, self.model)

    @cached_property
    def _references(self) -> dict[Stage, References]:
        return {each.stage: References(self.model, self.feed, self.claim, each) for each in self.analyses}

    def _plain(self, stage: Stage, task: Task, stored: Stored, cohort: Cohort) -> tuple[Run, Result]:
        inputs = stage is Stage.INPUTS
        summaries = of_inputs(cohort, self.model, stored.reference.grids) if inputs else of_outcomes(cohort, self.model)
        result = self._judge(stage, task, stored, summaries)
        return self._run(stage, task, stored, cohort, result), result

    def _analyse(self, analysis: Analysis, task: Task, stored: Stored, cohort: Cohort) -> None:
        """A failure is stored once, with no fingerprint, so that later runs try again."""
        stage = analysis.stage
        try:
            own = self._references[stage].of(task.window)
            result = self._judge(stage, task, own, analysis.summarize(cohort))
            run = self._run(stage, task, own, cohort, result)
        except Exception as error:
            if stage in task.previous and not task.previous[stage].fingerprint:
                return
            measure = next(measure for measure in MEASURES if measure.stage is stage)
            reason = str(explained(error, f"The {stage} stage"))
            result = Result((Finding(measure.check, measure.metrics[0].name, None, reason, Status.ERROR),), {}, {})
            run = replace(self._run(stage, task, stored, cohort, result), fingerprint="")
        self._commit([(run, result)])

    def _commit(self, evaluated: Sequence[tuple[Run, Result]]) -> None:
        commit(self.claim, self.model, evaluated)
        for run, result in evaluated:
            self._history.add(run, result)

    def _judge(self, stage: Stage, task: Task, stored: Stored, summaries: Summaries) -> Result:
        calendar, past = self.model.calendar, self._history.before(task.window, stage, stored.id)
        setting = Setting(
            self.model,
            stored.reference,
            alpha=self.model.false_alarms_per_year / calendar.per_year,
            seasons=calendar.seasons(task.window),
            history=[window.signals for window in past],
            earlier=[window.outcomes for window in past],
            ripeness=Ripeness.of(summaries),
            unplaceable=self.feed.unplaceable if stage is Stage.INPUTS else 0,
        )
        return evaluate(stage, summaries, setting)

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
            digest=fingerprint if stage is Stage.OUTCOMES else cohort.digest(rows.ROW),
            fingerprint=fingerprint,
            status=verdict(result.findings),
            provisional=any(finding.provisional for finding in result.findings),
            settings_id=self.settings_id,
            reference_id=stored.id,
        )
