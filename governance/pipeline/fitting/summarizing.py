"""Summarizing a window's fitted intervals, and its traffic outside the operating region."""

import json
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from governance.errors import GovernanceError, InputError
from governance.pipeline.fitting.fits import Fits, seen
from governance.runs import Stage, Summaries
from governance.stats.intervals import LEVEL, Intervals
from governance.summaries import segments
from governance.summaries.intervals import Coverage, Hits, Widths
from governance.summaries.region import Fit, Region, Resampled
from governance.summaries.scan import Cohort
from governance.summaries.summary import Summary, Version
from governance.uncertainty import ConformalSets, compare_resampling, mapping, operating_region
from governance.uncertainty.configured import MOST_ROWS, Fitted, outcomes

_SHAPING = ("method", "prior_sd", "interval_for", "max_width", "features", "region", "map")
_RARE = 0.2  # the share of events under which people are tempted to balance the outcomes


@dataclass(frozen=True)
class Uncertainty:
    fits: Fits
    stage: Stage = Stage.UNCERTAINTY
    _described: dict[Fitted, Fit] = field(default_factory=dict)

    def recipe(self) -> str:
        if isinstance(self._digests, GovernanceError):
            raise self._digests
        spec = self.fits.model.settings()["uncertainty"]
        return json.dumps([{key: spec.get(key) for key in _SHAPING}, self._digests])

    @cached_property
    def _digests(self) -> list[tuple[Version, str]] | GovernanceError:
        """A failure is remembered, or every window of a backfill would read the reference again."""
        try:
            return self.fits.digests()
        except GovernanceError as error:
            return error

    def summarize(self, cohort: Cohort) -> Summaries:
        summaries = dict.fromkeys(cohort.events, Summary())
        for version, events in cohort.events.items():
            if fitted := self.fits.behind(version, events):
                sample = _new(cohort.samples[version], fitted).slice(0, MOST_ROWS)
                summary = Summary()
                if fitted.method:  # the features are held for a sample of the events, and the scores for all
                    summary = _of_intervals(fitted, sample if fitted.about.stand_in else _new(events, fitted))
                summaries[version] = replace(summary, region=self._region(fitted, sample))
        return summaries

    def _region(self, fitted: Fitted, sample: pa.Table) -> Region:
        if fitted not in self._described:
            doubt = fitted.method.doubt if fitted.method else ""
            drawn = mapping.draw(fitted) if fitted.spec.wants_region else None
            self._described[fitted] = Fit(len(fitted.rows), doubt, drawn, _resampled(fitted))
        intervals = fitted.intervals(sample) if len(sample) and fitted.spec.wants_region else None
        if intervals is None:
            return Region(self._described[fitted])
        supported = fitted.supported(sample)
        inside = operating_region(intervals, supported, fitted.about.max_width)
        return Region(self._described[fitted], len(sample), int(np.sum(~supported)), int(np.sum(~inside)))


def _new(events: pa.Table, fitted: Fitted) -> pa.Table:
    """Leave out the rows that were fitted, so that the reference shows how a fit does on events that it never saw."""
    known = seen(fitted, events)
    return events.filter(~known) if known.any() else events


def _of_intervals(fitted: Fitted, events: pa.Table) -> Summary:
    if not len(events) or (intervals := fitted.intervals(events)) is None:
        return Summary()
    parts = segments.split(events, fitted.model) if fitted.about.of in ("outcome", "class") else {}
    return Summary(
        widths=Widths.count(intervals, fitted.about.threshold),
        coverage=_coverage(fitted, events, intervals),
        segments={
            name: Summary(coverage=_coverage(fitted, part, fitted.intervals(part))) for name, part in parts.items()
        },
    )


def _coverage(fitted: Fitted, events: pa.Table, intervals: Intervals | None) -> Coverage | None:
    if intervals is None or fitted.model.columns.label is None:
        return None
    if isinstance(fitted.method, ConformalSets):
        classes = np.where(np.isnan(intervals.width), np.nan, outcomes(events, fitted.model))
        return Coverage(Hits.of_sets(fitted.method.sets(fitted.inputs(events)), classes), None)
    return Coverage.count(intervals, events, fitted.model)


def _resampled(fitted: Fitted) -> dict[str, Resampled]:
    model = fitted.model
    if not (fitted.method and model.task == "binary" and model.columns.features):
        return {}
    y = outcomes(fitted.sample, model)
    if not 0 < min(y.mean(), 1 - y.mean()) < _RARE:
        return {}
    try:
        return compare_resampling(fitted.design(fitted.sample), y, model.interval_level or LEVEL)
    except InputError:  # no logistic fit can be had, which is no fault of the method that was asked for
        return {}
