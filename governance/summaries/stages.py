"""From a window's events to the summaries of its inputs and of its outcomes."""

import pyarrow as pa

from governance.config import Model
from governance.summaries import segments
from governance.summaries.classes import Classes
from governance.summaries.dependence import Dependence
from governance.summaries.inputs import Grids
from governance.summaries.intervals import Coverage, Widths
from governance.summaries.outcomes import Labels, Outcomes
from governance.summaries.residuals import Residuals
from governance.summaries.scan import Cohort, GridsOf
from governance.summaries.summary import Summary, Version


def of_inputs(cohort: Cohort, model: Model, grids: GridsOf) -> dict[Version, Summary]:
    return {
        version: Summary(
            inputs=cohort.inputs[version],
            duplicates=cohort.repeats[version].num_rows,
            dependence=Dependence.of(cohort.samples[version], model, grids(version)),
            widths=Widths.of(events, model),
            segments={
                name: _scores(part, model, grids(version)) for name, part in segments.split(events, model).items()
            },
        )
        for version, events in cohort.events.items()
    }


def of_outcomes(cohort: Cohort, model: Model) -> dict[Version, Summary]:
    return {
        version: _outcomes(events, model, segments.split(events, model)) for version, events in cohort.events.items()
    }


def _scores(events: pa.Table, model: Model, grids: Grids) -> Summary:
    return Summary(inputs=grids.count(events.select(model.columns.outputs), model))


def _outcomes(events: pa.Table, model: Model, parts: dict[str, pa.Table]) -> Summary:
    if not {model.columns.label, *model.columns.outputs} <= set(events.schema.names):
        return Summary()
    return Summary(
        labels=Labels.of(events, model),
        outcomes=Outcomes.of(events, model),
        residuals=Residuals.of(events, model),
        classes=Classes.of(events, model),
        coverage=Coverage.of(events, model),
        segments={name: _outcomes(part, model, {}) for name, part in parts.items()},
    )
