"""A check of one set of events, with no configuration file and no store."""

from collections.abc import Mapping, Sequence
from typing import Any

from governance import sources
from governance.checks.evaluate import Setting, evaluate, stages
from governance.checks.ripeness import Ripeness
from governance.config import Model, parse
from governance.errors import InputError
from governance.findings import Finding
from governance.pipeline.feed import Feed
from governance.pipeline.profiling import profile
from governance.reports.window import WindowReport
from governance.runs import Stage
from governance.sources.classes import class_columns, names_several
from governance.sources.groups import refuse_crowded
from governance.sources.target import refuse_amounts
from governance.summaries.algebra import add, compact
from governance.summaries.inputs import Grids
from governance.summaries.stages import of_inputs, of_outcomes

Scores = str | Sequence[str] | Mapping[Any, str]  # a column, or those of a multiclass model


def check(
    current: sources.Source, reference: sources.Source | None, columns: dict[str, Any], settings: dict[str, Any]
) -> WindowReport:
    """`columns` and `settings` are a model's keys of the configuration. Columns given no role are features."""
    model = _model(current, reference, columns, settings)
    feed = Feed(current, model)
    feed.require(*(name for name in model.layout().kinds if name not in model.columns.wide))
    refuse_crowded(current, model)
    if model.task == "binary" and model.columns.label:
        refuse_amounts(current, model.columns.label)
    profiled = profile(Feed(reference, model)) if reference else None
    blank = Grids.blank(model)
    grids = profiled.grids if profiled else lambda _: blank
    cohort = feed.whole(grids)
    summaries = {Stage.INPUTS: of_inputs(cohort, model, grids), Stage.OUTCOMES: of_outcomes(cohort, model)}
    findings: list[Finding] = []
    for stage in stages(model):
        setting = Setting(model, profiled, ripeness=Ripeness.of(summaries[stage]))
        findings += evaluate(stage, summaries[stage], setting).findings
    return WindowReport(model, current.name, findings, compact(add(*summaries.values())), profiled)


def _model(
    current: sources.Source, reference: sources.Source | None, columns: dict[str, Any], settings: dict[str, Any]
) -> Model:
    roles = {role: name for role, name in columns.items() if name is not None}
    if "score" in roles:
        roles |= _scores(roles.pop("score"), current, roles.get("label"), settings["task"])
    elif "label" in roles:
        raise InputError("A label needs a score to be compared with. Name the column of scores too.")
    named = [each.values() if isinstance(each, dict) else each for each in roles.values()]
    taken = [name for each in named for name in ([each] if isinstance(each, str) else each)]
    numeric, categorical = sources.infer_features(reference or current, taken)
    given = {key: value for key, value in settings.items() if value is not None}
    grouped = dict.fromkeys([*roles["segments"], *roles["protected"]])
    described = {
        "name": current.name,
        "columns": {"numeric": numeric, "categorical": [*categorical, *grouped]} | roles,
    }
    return parse(Model, described | given, origin="")


def _scores(given: Scores, source: sources.Source, label: str | None, task: str) -> dict[str, Any]:
    if isinstance(given, Mapping):
        return {"scores": {str(name): column for name, column in given.items()}}
    columns = [given] if isinstance(given, str) else list(given)
    if task == "multiclass":
        return {"scores": class_columns(columns, source, label)}
    if len(columns) != 1 or names_several(columns[0], source):
        raise InputError(f"A {task} model has one column of scores. For one column a class, set --task multiclass.")
    return {"score": columns[0]}
