"""Bringing one model up to date."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import groupby

from governance.checks.evaluate import stages
from governance.config import Monitored
from governance.pipeline.claim import Claim
from governance.pipeline.evaluator import Evaluator
from governance.pipeline.explaining import stage as explanations
from governance.pipeline.feed import Feed
from governance.pipeline.fitting import stage as uncertainty
from governance.pipeline.planning import Planner, Task
from governance.pipeline.references import References, Stored
from governance.pipeline.watch import Watch
from governance.runs import Stage
from governance.store import settings
from governance.summaries.scan import Cohort

Progress = Callable[[str, int, int], None]  # a model's name, the windows done, and the windows to do


def catch_up(
    model: Monitored, feed: Feed, claim: Claim, as_of: datetime, redo_since: datetime | None, progress: Progress
) -> int:
    """Evaluate what is due, one window at a time. Return how many windows that was."""
    watch = Watch(model, feed, claim, as_of)
    references = References(model, feed, claim, watch=watch)
    if not references.ended(model.reference, as_of):
        return 0
    wanted = explanations.analysis(model, feed, claim), uncertainty.analysis(model, feed, references, as_of)
    analyses = [analysis for analysis in wanted if analysis]
    every = (*stages(model), *(analysis.stage for analysis in analyses))
    planner = Planner(model, every, feed, claim.store, watch, as_of, redo_since)
    planner.look()
    references.at(as_of)
    watch.save()
    with claim.writing() as connection:
        settings_id = settings.record(connection, model.name, model.settings(), claim.clock())
    tasks = planner.tasks(settings_id)
    since = min((task.window.start for task in tasks if Stage.INPUTS in task.stages), default=as_of)
    evaluator = Evaluator(model, feed, claim, watch, as_of, settings_id, analyses, since)
    for done, (task, stored, cohort) in enumerate(_read(tasks, feed, references), start=1):
        evaluator.evaluate(task, stored, cohort)
        progress(model.name, done, len(tasks))
    if tasks or planner.covered != watch.done:
        watch.save(planner.covered)
    explanations.keep_reasons(model, feed, claim)
    return len(tasks)


def _read(tasks: Sequence[Task], feed: Feed, references: References) -> Iterator[tuple[Task, Stored, Cohort]]:
    """Read each task's events, leaving out the features where only outcomes are to be revised."""

    def manner(task: Task) -> tuple[Stored, bool]:
        return references.of(task.window), task.stages != (Stage.OUTCOMES,)

    for (stored, wide), alike in groupby(tasks, manner):
        group = list(alike)
        cohorts = feed.cohorts([task.window for task in group], stored.reference.grids if wide else None)
        yield from ((task, stored, cohort) for task, (_, cohort) in zip(group, cohorts, strict=True))
