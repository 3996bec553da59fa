"""A window's events with their intervals, decided and in the order that they should be reviewed."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from governance.config import Monitored, ReferenceSpec, parse
from governance.config.uncertainty import UncertaintySpec
from governance.errors import InputError
from governance.pipeline.feed import Feed
from governance.pipeline.fitting.fits import Fits
from governance.stats.decisions import escalate, priority, queue
from governance.summaries import rows
from governance.summaries.logged import Terms, fits_intervals, logged, logs_intervals, needs_fit, scores_of, terms
from governance.summaries.summary import Version
from governance.uncertainty.configured import Fitted
from governance.uncertainty.region import narrow
from governance.windows import Window

DECISIONS = ("escalate", "abstain", "pass")
_REASONS = (None, "no interval", "unfamiliar inputs", "wide interval")
_BLOCK = 8_192  # events at a time, since each may have a thousand draws


@dataclass(frozen=True)
class Triaged:
    events: pa.Table
    doubts: list[str]  # why to distrust a fit


def triage(feed: Feed, model: Monitored, window: Window, now: datetime) -> Triaged:
    """Decide as the model's `uncertainty` settings say. Nothing is stored."""
    about, spec = _decidable(model), model.uncertainty or UncertaintySpec()
    feed.require(*model.columns.spreads)
    fits, doubts = Fits(model, feed, lambda reference: _has_ripened(reference, model, now)), set()

    @cache
    def fitted(version: Version) -> Fitted | None:
        """Logged intervals can be decided on their widths alone, unless the configuration asks for a region."""
        if not needs_fit(model) and (spec.region is False or not model.columns.features):
            return None
        try:
            found = _fitted(fits, version)
        except InputError as error:
            if needs_fit(model):
                raise
            doubts.add(f"Unfamiliar inputs are not looked for. {error}")
            return None
        doubts.add(found.method.doubt if found.method else "")
        return found

    seen: defaultdict[Version, list[pa.Table]] = defaultdict(list)
    decided: defaultdict[Version, list[pa.Table]] = defaultdict(list)
    for version, events in _blocks(feed, window):
        decided[version].append(_decide(events, version, model, about, spec, fitted(version)))
        seen[version].append(events.drop_columns([name for name in model.columns.wide if name in events.schema.names]))
    once = [pa.concat_tables(decided[v]).filter(~rows.repeats(pa.concat_tables(seen[v]), model)) for v in decided]
    return Triaged(_ranked(pa.concat_tables(once)) if once else pa.table({}), sorted(doubts - {""}))


def adjusted(model: Monitored, threshold: float | None, settings: Mapping[str, object]) -> Monitored:
    """Return a model with another threshold and other `uncertainty` settings, where they are not None."""
    spec = model.uncertainty.model_dump(exclude_unset=True) if model.uncertainty else {}
    spec |= {key: value for key, value in settings.items() if value is not None}
    model = model.model_copy(update={"uncertainty": parse(UncertaintySpec, spec, origin="")})
    model = model if threshold is None else model.model_copy(update={"threshold": threshold})
    low, high = model.score_range or (-sys.float_info.max, sys.float_info.max)
    for key, score in (("threshold", threshold), ("baseline", spec.get("baseline"))):
        if score is not None and not low <= score <= high:
            raise InputError(f"The {key} must be a score that this model can give, and {score:g} is not.")
    return model


def latest(feed: Feed, model: Monitored) -> Window | None:
    """Return the window of the last event."""
    times = (batch[model.columns.time].cast(pa.timestamp("us")) for batch in feed.batches(features=False))
    last = max(filter(None, (pc.max(each).as_py() for each in times)), default=None)
    return last and model.calendar.holding(last.replace(tzinfo=UTC))


def _decidable(model: Monitored) -> Terms:
    about = terms(model)
    if model.task == "multiclass":
        raise InputError("Triage sets one score against a threshold, so it is not for a multiclass model.")
    if not (logs_intervals(model) or fits_intervals(model)):
        raise InputError(
            f"Model {model.name!r} has no intervals. Name columns.lower and upper, std or draws, "
            "or set uncertainty.method to fit some."
        )
    if model.threshold is None:
        raise InputError(f"Model {model.name!r} has no threshold. Set one, or give --threshold.")
    if about.threshold is None:
        raise InputError("Fitted intervals are for a probability, and a threshold on raw scores says nothing of that.")
    return about


def _fitted(fits: Fits, version: Version) -> Fitted:
    if fitted := fits.of(version):
        return fitted
    which = "" if version is None else f"version {version!r} of "
    raise InputError(
        f"Nothing can be fitted for {which}model {fits.model.name!r} yet. "
        "That takes a reference of its own that has ended, and whose outcomes are mature."
    )


def _has_ripened(reference: ReferenceSpec, model: Monitored, now: datetime) -> bool:
    period, wait = reference.period(model.timezone), model.label_maturity if fits_intervals(model) else None
    return period is None or (wait.after(period.end) if wait else period.end) <= now


def _blocks(feed: Feed, window: Window) -> Iterator[tuple[Version, pa.Table]]:
    model = feed.model
    for batch in feed.batches(window):
        events = rows.hashed(batch, model)
        if model.columns.id in batch.schema.names:
            events = events.append_column(model.columns.id, batch[model.columns.id])
        for version, part in rows.by_version(events, model):
            for start in range(0, len(part), _BLOCK):
                yield version, pa.Table.from_batches([part.slice(start, _BLOCK)])


def _decide(
    events: pa.Table, version: Version, model: Monitored, about: Terms, spec: UncertaintySpec, fitted: Fitted | None
) -> pa.Table:
    intervals = fitted.intervals(events) if fitted else logged(events, model)
    assert intervals is not None
    assert about.threshold is not None
    scores, none = scores_of(events, model), np.zeros(len(events), np.bool_)
    unknown = ~(intervals.width >= 0) | (np.isnan(scores) if spec.policy == "point" else none)
    unfamiliar = ~fitted.supported(events) if fitted and spec.region is not False else none
    wide = none if spec.region is False else ~narrow(intervals, about.max_width)
    reasons = np.select([unknown, unfamiliar, wide], [1, 2, 3], 0)
    escalated = escalate(intervals, about.threshold, spec.policy, spec.mass_level, scores)
    numbers = {
        "score": scores,
        "estimate": intervals.point,
        "lower": intervals.lower,
        "upper": intervals.upper,
        "sd": intervals.sd,
        "mass_above": intervals.mass_above(about.threshold),
        "priority": priority(intervals, about.threshold if about.baseline is None else about.baseline, spec.rank),
    }
    no_text = pa.nulls(len(events), pa.string())
    return pa.table(
        {
            "event_id": events[model.columns.id] if model.columns.id in events.schema.names else no_text,
            "time": events[model.columns.time],
            "model_version": no_text if version is None else pa.repeat(version, len(events)),
            **{name: pa.array(values, from_pandas=True) for name, values in numbers.items()},
            "decision": pa.array(DECISIONS).take(np.select([reasons > 0, escalated], [1, 0], 2)),
            "reason": pa.array(_REASONS).take(reasons),
            "interval_for": pa.repeat(about.of, len(events)),
            "stand_in": pa.repeat(about.stand_in, len(events)),
        }
    )


def _ranked(events: pa.Table) -> pa.Table:
    order = queue(np.asarray(events["priority"]), np.asarray(events["score"]))
    return events.take(order).add_column(0, "rank", pa.array(np.arange(1, order.size + 1)))
