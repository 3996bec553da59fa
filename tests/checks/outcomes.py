"""Judge windows of narrow columns in order, as the pipeline does, without a source or a store."""

import numpy as np
import pyarrow as pa

from governance.checks.evaluate import Setting, evaluate
from governance.config import Columns, Model
from governance.findings import Status
from governance.runs import Stage
from governance.summaries.algebra import compact
from governance.summaries.inputs import Grids
from governance.summaries.reference import Profile, Reference
from governance.summaries.scan import Cohort
from governance.summaries.stages import of_outcomes

DAILY = 0.5 / 365


def model(columns=None, **settings):
    return Model(columns=Columns(score="p", label="y", **columns or {}), **settings)


def table(**columns):
    arrays = {name: np.asarray(values) for name, values in columns.items()}
    return pa.table(
        {
            name: pa.array(values.tolist()).dictionary_encode() if values.dtype.kind in "UO" else values.astype(float)
            for name, values in arrays.items()
        }
    )


def judged(model, windows, alpha=DAILY):
    """Yield each window's findings."""
    history, earlier = [], []
    for events in windows:
        summaries = of_outcomes(Cohort({None: events}), model)
        result = evaluate(Stage.OUTCOMES, summaries, Setting(model, None, alpha, history=history, earlier=earlier))
        history, earlier = [result.signals, *history], [compact(summaries), *earlier]
        assert not [finding for finding in result.findings if finding.status is Status.ERROR]
        yield result.findings


def compared(model, events, before):
    """Return the findings of a one-off check against a reference."""
    now, then = (of_outcomes(Cohort({None: each}), model) for each in (events, before))
    reference = Reference("before", None, (Profile(None, Grids.blank(model), then[None]),))
    findings = evaluate(Stage.OUTCOMES, now, Setting(model, reference)).findings
    assert not [finding for finding in findings if finding.status is Status.ERROR]
    return findings


def breaches(findings):
    return [finding for finding in findings if finding.status is Status.BREACH]


def one(findings, metric, segment=None):
    (found,) = (finding for finding in findings if (finding.metric, finding.segment) == (metric, segment))
    return found
