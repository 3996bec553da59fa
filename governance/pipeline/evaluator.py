"""Evaluating one window: its inputs and outcomes together, then each analysis on its own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property

from governance.checks.catalogue import MEASURES
from governance.checks.evaluate import Setting, evaluate
from governance.checks.ripeness import Ripeness
from governance.config import Monitored
from governance.errors import GovernanceError, explained
from governance.findings import Finding, Status, verdict
from governance.pipeline.analysis import Analysis
from governance.pipeline.claim import Claim
from governance.pipeline.commit import commit
from governance.pipeline.feed import Feed
from governance.pipeline.history import History
from governance.pipeline.planning import FINGERPRINTS, Task
from governance.pipeline.profiling import comparable
from governance.pipeline.references import References, Stored
from governance.pipeline.watch import Watch
from governance.runs import ANALYSES, Result, Run, Stage, Summaries
from governance.summaries import rows
from governance.summaries.scan import Cohort
from governance.summaries.stages import of_inputs, of_outcomes

Evaluated = tuple[Run, Result]


@dataclass(frozen=True)
class _Work:
    task: Task
    stored: Stored
    cohort: Cohort
    ripeness: Ripeness | None  # if its outcomes are being judged
    statement: str


@dataclass(frozen=True)
class Evaluator:
    model: Monitored
    feed: Feed
    claim: Claim
    watch: Watch
    as_of: datetime
    settings_id: int
    analyses: Sequence[Analysis]
    since: datetime  # the start of the first window whose inputs are due

    def evaluate(self, task: Task, stored: Stored, cohort: Cohort) -> None:
        ripeness, failure = None, self.feed.labels_failure
        if Stage.OUTCOMES in task.stages and failure is None:
            ripeness = self.watch.ripeness(task.window, cohort)
        else:
            self.watch.see(task.window, cohort)
        work = _Work(task, stored, cohort, ripeness, self.feed.statement(task.window))
        plain = [stage for stage in task.stages if stage not in ANALYSES]
        if evaluated := [each for stage in plain if (each := self._plain(stage, work))]:
            self._commit(evaluated)
        for analysis in self.analyses:
            if analysis.stage in task.stages and (each := self._analyse(analysis, work)):
                self._commit([each])

    @cached_property
    def _unplaceable(self) -> int:
        return self.feed.unplaceable(self.since - timedelta(days=1))  # text may be in any zone

    @cached_property
    def _history(self) -> History:
        return History(self.claim.store, self.model)

    @cached_property
    def _references(self) -> dict[Stage, References]:
        return {each.stage: References(self.model, self.feed, self.claim, each) for each in self.analyses}

    def _plain(self, stage: Stage, work: _Work) -> Evaluated | None:
        if stage is Stage.INPUTS:
            return self._judge(stage, work, of_inputs(work.cohort, self.model, work.stored.reference.grids))
        if self.feed.labels_failure:
            return self._failed(stage, work, self.feed.labels_failure)
        return self._judge(stage, work, of_outcomes(work.cohort, self.model))

    def _analyse(self, analysis: Analysis, work: _Work) -> Evaluated | None:
        stage = analysis.stage
        try:
            own = self._references[stage].of(work.task.window)
            return self._judge(stage, replace(work, stored=own), analysis.summarize(work.cohort))
        except Exception as error:
            return self._failed(stage, work, explained(error, f"The {stage} stage"))

    def _failed(self, stage: Stage, work: _Work, error: GovernanceError) -> Evaluated | None:
        """A failure is stored once, with no fingerprint, so that later runs try again."""
        if stage in work.task.previous and not work.task.previous[stage].fingerprint:
            return None
        measure = next(measure for measure in MEASURES if measure.stage is stage)
        result = Result((Finding(measure.check, measure.metrics[0].name, None, str(error), Status.ERROR),), {}, {})
        return replace(self._run(stage, work, result), fingerprint=""), result

    def _commit(self, evaluated: Sequence[Evaluated]) -> None:
        commit(self.claim, self.model, evaluated)
        for run, result in evaluated:
            self._history.add(run, result)
            for finding in () if run.provisional else result.findings:
                if finding.metric == "estimation_error" and finding.value is not None:
                    self.watch.scored(run.window, finding.value)

    def _judge(self, stage: Stage, work: _Work, summaries: Summaries) -> Evaluated:
        window, stored = work.task.window, work.stored
        calendar, past = self.model.calendar, self._history.before(window, stage, stored.lineage)
        ripeness = self._ripeness(stage, work, summaries)
        final = stage is Stage.OUTCOMES and not ripeness.pending
        setting = Setting(
            self.model,
            comparable(stored.reference, summaries) if final else stored.reference,
            alpha=self.model.false_alarms_per_year / calendar.per_year,
            seasons=calendar.seasons(window),
            history=[each.signals for each in past],
            earlier=[each.outcomes for each in past],
            ripeness=ripeness,
            unplaceable=self._unplaceable if stage is Stage.INPUTS else 0,
        )
        result = evaluate(stage, summaries, setting)
        return self._run(stage, work, result), result

    def _ripeness(self, stage: Stage, work: _Work, summaries: Summaries) -> Ripeness:
        window, before = work.task.window, work.task.previous.get(stage)
        if stage is Stage.INPUTS:
            return Ripeness(overdue=self.watch.overdue(window), absent=self.feed.absent)
        if not any(summary.labels or summary.coverage for summary in summaries.values()):
            return Ripeness()
        ripeness = work.ripeness or Ripeness(self.watch.pending(window))
        return replace(ripeness, late=True) if before and before.provisional else ripeness

    def _run(self, stage: Stage, work: _Work, result: Result) -> Run:
        task, cohort = work.task, work.cohort
        fingerprint = cohort.digest(FINGERPRINTS[stage])
        return Run(
            model=self.model.name,
            stage=stage,
            window=task.window,
            revision=task.previous[stage].revision + 1 if stage in task.previous else 1,
            as_of=self.as_of,
            rows=cohort.rows,
            statement=work.statement,
            digest=fingerprint if stage is Stage.OUTCOMES else cohort.digest(rows.ROW),
            fingerprint=fingerprint,
            status=verdict(result.findings),
            provisional=any(finding.provisional for finding in result.findings),
            settings_id=self.settings_id,
            reference_id=work.stored.id,
        )
