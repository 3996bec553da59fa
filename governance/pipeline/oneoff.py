"""A check of one set of events, with no configuration file and no store."""

from typing import Any

from governance import sources
from governance.checks.evaluate import Setting, evaluate, stages
from governance.config import Model, parse
from governance.errors import InputError
from governance.pipeline.feed import Feed
from governance.pipeline.profiling import profile
from governance.reports.window import WindowReport
from governance.runs import Stage
from governance.summaries.algebra import add, compact
from governance.summaries.inputs import Grids


def check(
    current: sources.Source, reference: sources.Source | None, columns: dict[str, Any], settings: dict[str, Any]
) -> WindowReport:
    """`columns` and `settings` are a model's keys of the configuration. Columns given no role are features."""
    model = _model(current, reference, columns, settings)
    feed = Feed(current, model)
    feed.require(*(name for name in model.layout().kinds if name not in model.columns.features))
    profiled = profile(Feed(reference, model)) if reference else None
    blank = Grids.blank(model)
    cohort = feed.whole(profiled.grids if profiled else lambda _: blank)
    summaries = {Stage.INPUTS: cohort.input_summaries(), Stage.OUTCOMES: cohort.outcome_summaries(model)}
    setting = Setting(model, profiled)
    findings = [f for stage in stages(model) for f in evaluate(stage, summaries[stage], setting).findings]
    return WindowReport(model, current.name, findings, compact(add(*summaries.values())), profiled)


def _model(
    current: sources.Source, reference: sources.Source | None, columns: dict[str, Any], settings: dict[str, Any]
) -> Model:
    roles = {role: name for role, name in columns.items() if name is not None}
    if "label" in roles and "score" not in roles:
        raise InputError("A label needs a score to be compared with. Name the column of scores too.")
    taken = [name for name in roles.values() if isinstance(name, str)]
    numeric, categorical = sources.infer_features(reference or current, taken)
    given = {key: value for key, value in settings.items() if value is not None}
    described = {"name": current.name, "columns": {"numeric": numeric, "categorical": categorical} | roles}
    return parse(Model, described | given, origin="")
