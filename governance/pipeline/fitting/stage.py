"""The stage of fitted intervals and of the operating region. A model that has neither imports none of it."""

from datetime import datetime

from governance.config import Monitored, ReferenceSpec
from governance.pipeline.analysis import Analysis
from governance.pipeline.feed import Feed, opened
from governance.pipeline.references import References, reference_feed
from governance.summaries.logged import fits_intervals, needs_fit


def analysis(model: Monitored, feed: Feed, references: References, as_of: datetime) -> Analysis | None:
    if not needs_fit(model):
        return None
    from governance.pipeline.fitting.fits import Fits
    from governance.pipeline.fitting.summarizing import Uncertainty

    def ready(spec: ReferenceSpec) -> bool:
        return references.ended(spec, as_of) and (not fits_intervals(model) or references.has_final_outcomes(spec))

    return Uncertainty(Fits(model, feed, ready))


def validate(model: Monitored) -> None:
    """Raise if the stage could not run, for `governance validate`."""
    if not needs_fit(model):
        return
    from governance.pipeline.fitting.fits import training_of

    if training := training_of(model):
        feed = reference_feed(training, opened(model.source, model))
        feed.require(model.columns.label if fits_intervals(model) else None)
