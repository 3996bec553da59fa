"""Auditing a model's training data against its live events."""

from dataclasses import replace
from datetime import datetime

import numpy as np

from governance import sources
from governance.checks import baseline, leakage
from governance.checks.evaluate import Setting, evaluate
from governance.config import Config, Monitored
from governance.errors import InputError
from governance.events import Kind, Layout
from governance.pipeline.feed import Feed, opened
from governance.pipeline.profiling import profile
from governance.pipeline.studies.settled import settled
from governance.reports.contents import WindowReport
from governance.runs import Stage
from governance.summaries import hashing
from governance.summaries.algebra import compact, total
from governance.summaries.extract import Extract
from governance.summaries.stages import of_inputs, of_outcomes
from governance.windows import Window


def audit(
    config: Config, model: Monitored, since: datetime | None, until: datetime | None, now: datetime, entity: str | None
) -> WindowReport:
    """The report's reference is the training data, and its window the live period."""
    if model.training is None:
        raise InputError(
            f"A baseline audit needs the training data. Name it under [models.{model.name}], as "
            'training = { path = "training.parquet" }.'
        )
    training, live = (opened(spec, model) for spec in (model.training, model.source))
    training.require(*model.columns.features)
    live.require(model.columns.time, *model.columns.features)
    period = _period(model, live, since, until, now)
    if not live.holds_events(period):
        raise InputError(f"{live.source.name} has no events in that period. Choose another with --since and --until.")
    reference = profile(training)
    then, later = Extract.of(training.batches(), model), Extract.of(live.batches(period), model)
    summaries = of_inputs(live.whole(reference.grids, period), model, reference.grids)
    drift = evaluate(Stage.INPUTS, summaries, Setting(model, reference)).findings
    findings = [
        baseline.selection(then.sample, later.sample, model),
        *(finding for finding in drift if finding.column in model.columns.features),
        leakage.shared_ids(then, later),
        leakage.duplicate_rows(then, later),
        leakage.overlapping_periods(then, later),
        *leakage.lone_features(then.sample, later.sample, model),
    ]
    if entity:
        findings.append(leakage.shared_entities(_entities(training, entity), _entities(live, entity, period), entity))
    if model.columns.label:
        fitted = total(replace(each.summary, inputs=None, dependence=None, segments={}) for each in reference.profiles)
        final = settled(config, model, live, period, now, lambda cohort: compact(of_outcomes(cohort, model)))
        held_out = [summary for window in final.values() for summary in window.values()]
        findings.append(baseline.overfitting(fitted if fitted.labels else None, total(held_out) if held_out else None))
    return WindowReport(model, live.source.name, findings, compact(summaries), reference, period)


def _period(model: Monitored, live: Feed, since: datetime | None, until: datetime | None, now: datetime) -> Window:
    """By default the reference period, in which the world had the least time to change."""
    own = None if model.reference.source else model.reference.period(model.timezone)
    if own and not (since or until):
        return Window(own.start, min(own.end, now))
    return Window(since or live.earliest() or now, min(until or now, now))


def _entities(feed: Feed, column: str, period: Window | None = None) -> hashing.Hashes:
    time = feed.model.columns.time if period else None
    layout = Layout({column: Kind.ID} | ({time: Kind.TIME} if time else {}), time, feed.model.timezone)
    if column in sources.absent(feed.source, layout):
        raise sources.no_column(feed.source, column)
    return np.concatenate([hashing.of_column(batch[column]) for batch in sources.read(feed.source, layout, period)])
