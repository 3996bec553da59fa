from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest

from governance.config import Columns, Model
from governance.findings import Finding, Status
from governance.reports.window import WindowReport
from governance.runs import Run, Stage
from governance.summaries.algebra import compact
from governance.summaries.outcomes import Outcomes
from governance.summaries.reference import Profile, Reference
from governance.summaries.summary import Summary
from governance.summaries.survey import survey
from governance.windows import Window


def _batch(columns):
    arrays = {name: np.asarray(values) for name, values in columns.items()}
    return pa.record_batch(
        {
            name: pa.array(values.tolist()).dictionary_encode() if values.dtype.kind in "UO" else values.astype(float)
            for name, values in arrays.items()
        }
    )


@pytest.fixture(scope="session")
def compared():
    """Build the report of some columns against their reference, with every column in breach. "p" is the score."""

    def build(before, now, **settings):
        before, now = _batch(before), _batch(now)
        features = [name for name in before.schema.names if name not in ("p", "y")]
        levels = [name for name in features if pa.types.is_dictionary(before[name].type)]
        numeric = [name for name in features if name not in levels]
        model = Model(columns=Columns(score="p", label="y", numeric=numeric, categorical=levels), **settings)
        grids = survey([before], model).grids[None]
        reference = Reference("before.csv", None, (Profile(None, grids, Summary(grids.count(before, model))),))
        labelled = model.columns.label in now.schema.names
        summary = Summary(grids.count(now, model), outcomes=Outcomes.of(pa.table(now), model) if labelled else None)
        found = [Finding("drift", "location", 0.5, f"{name} rose.", Status.BREACH, name) for name in features]
        return WindowReport(model, "now.csv", found, compact({None: summary}), reference)

    return build


@pytest.fixture(scope="session")
def run_of():
    """Build the run of a day, counted from 1 March 2026."""

    def build(day, status=Status.OK, stage=Stage.INPUTS, model="credit"):
        start = datetime(2026, 3, 1, tzinfo=UTC) + timedelta(days=day)
        window = Window(start, start + timedelta(days=1))
        return Run(model, stage, window, 1, window.end, 100, "", "ab" * 32, "", status, False, 1, 1)

    return build
