"""Proposing a calibration map: chosen and fitted on earlier events, and judged on later ones."""

from dataclasses import dataclass
from datetime import UTC, datetime
from math import ceil

import numpy as np
import pyarrow as pa

from governance import databases
from governance.config import Config, Monitored
from governance.errors import InputError, suggest
from governance.events import numbers
from governance.pipeline.feed import Feed, opened
from governance.pipeline.studies.settled import settled
from governance.reports.proposal import Proposal
from governance.sources.reading import spellings
from governance.stats import recalibration
from governance.stats.tally import Tally
from governance.summaries.outcomes import coarse
from governance.summaries.scan import Cohort
from governance.summaries.summary import Version
from governance.windows import Window

_FITTED_SHARE = 0.7
_FEWEST = 20  # of each outcome, both to fit on and to judge on
_BLOCKS = 20  # to a window, so that even one window can be split by time
_SMALLEST_BLOCK = 25
_EXACT_SCORES = 5_000  # a block with more distinct scores is pooled on a fine grid


@dataclass(frozen=True)
class _Block:
    """Events that follow each other in time."""

    first: datetime
    last: datetime
    tally: Tally


def propose(
    config: Config, model: Monitored, since: datetime | None, until: datetime, now: datetime, version: str | None
) -> Proposal:
    """Without `since`, events from before the last clear change in calibration are left out."""
    if model.task != "binary" or model.columns.label is None:
        raise InputError(
            f'Only a model with task = "binary" and columns.label can be recalibrated: {model.name} is not.'
        )
    feed = opened(model.source, model)
    feed.require(model.columns.time)
    period = Window(since or feed.earliest() or until, until)
    windows = list(settled(config, model, feed, period, now, lambda cohort: _blocks(cohort, model)).values())
    chosen = _version(windows, version)
    blocks = [block for window in windows for block in window.get(chosen, [])]
    step = 0 if since or not blocks else recalibration.last_step([block.tally for block in blocks], model.score_kind)
    blocks, changed = blocks[step:], blocks[step].first if step else None
    tallies = [block.tally for block in blocks]
    [cut] = recalibration.cuts(tallies, np.array([_FITTED_SHARE]))
    choice = recalibration.choose(tallies[:cut], model.score_kind)
    if choice is None or any(_rarer(part) < _FEWEST for part in (tallies[:cut], tallies[cut:])):
        raise InputError(_too_few(model, tallies, changed))
    earlier, later = Tally.pooled(tallies[:cut]), Tally.pooled(tallies[cut:])
    return Proposal(
        model=model,
        version=chosen,
        column=_quoted_score(model, feed),
        changed=changed,
        fitted=(blocks[0].first, blocks[cut - 1].last),
        judged=(blocks[cut].first, blocks[-1].last),
        choice=choice,
        map=recalibration.METHODS[choice.method](earlier, model.score_kind),
        earlier=earlier,
        later=later,
    )


def _blocks(cohort: Cohort, model: Monitored) -> dict[Version, list[_Block]]:
    return {version: _in_order(events, model) for version, events in cohort.events.items()}


def _in_order(events: pa.Table, model: Monitored) -> list[_Block]:
    """Events of one instant share a block, so that the order of rows decides nothing."""
    scores, labels = numbers(events, model.columns.score or ""), numbers(events, model.columns.label or "")
    times = np.asarray(events[model.columns.time])
    rows = np.flatnonzero(np.isfinite(scores) & np.isfinite(labels))
    rows = rows[np.argsort(times[rows])]
    size = max(ceil(rows.size / _BLOCKS), _SMALLEST_BLOCK)
    blocks = []
    for part in np.split(rows, np.unique(times[rows].searchsorted(times[rows[::size]])))[1:]:
        tally = Tally.of(labels[part], scores[part])
        first, last = (times[row].item().replace(tzinfo=UTC) for row in (part[0], part[-1]))
        blocks.append(_Block(first, last, coarse(tally) if tally.scores.size > _EXACT_SCORES else tally))
    return blocks


def _version(windows: list[dict[Version, list[_Block]]], wanted: str | None) -> Version:
    """By default, the version that scored most of the latest events."""
    if wanted is None:
        latest = windows[-1] if windows else {None: []}
        return max(latest, key=lambda version: sum(block.tally.n for block in latest[version]))
    known = sorted({version for window in windows for version in window if version is not None})
    if wanted not in known:
        raise InputError(f"No event with a final outcome was scored by version {wanted!r}. {suggest(wanted, known)}")
    return wanted


def _rarer(tallies: list[Tally]) -> int:
    return min(sum(tally.n_positive for tally in tallies), sum(tally.n_negative for tally in tallies))


def _too_few(model: Monitored, tallies: list[Tally], changed: datetime | None) -> str:
    positives, events = sum(tally.n_positive for tally in tallies), sum(tally.n for tally in tallies)
    when = f" since its calibration changed around {changed.astimezone(model.timezone).date()}" if changed else ""
    return (
        f"{model.name} has {events:,} events with a final outcome{when}, {positives:,} of them positive. A map needs "
        f"{_FEWEST} of each outcome to be fitted on and {_FEWEST} later ones to be judged on. Wait for more labels, "
        "or name a longer period with --since."
    )


def _quoted_score(model: Monitored, feed: Feed) -> str:
    """Name the score's column as the source's own SQL would."""
    [name] = spellings(model.columns.outputs, feed.source.columns()).values()
    address = databases.parse(model.source.url.get_secret_value() if model.source.url else "sqlite://")
    return address.get_dialect()(paramstyle="named").identifier_preparer.quote_identifier(name)  # type: ignore[call-arg]
