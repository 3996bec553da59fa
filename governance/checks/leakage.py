"""Signs that a model's training data holds what it should not: the events it is judged on, or their outcomes."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from governance.checks.baseline import graded, unjudged
from governance.config import Model
from governance.events import numbers
from governance.findings import Finding, Status
from governance.stats import leakage
from governance.stats.base import Counts, Floats
from governance.stats.proportions import share
from governance.summaries import hashing
from governance.summaries.classes import class_numbers
from governance.summaries.extract import Extract
from governance.summaries.hashing import Hashes
from governance.words import number, percent

_SHARED = (0.0, 0.01)  # the shares of live events that warn and that breach
_ALONE = {True: ("an AUC", 0.95), False: ("an R squared", 0.9)}  # by whether the outcomes are classes
_FEWEST = 10


def shared_ids(training: Extract, live: Extract) -> Finding:
    if not (training.ids.any() and live.ids.any()):
        return _skipped("shared_ids", "The training data or the events have no ids.")
    shared = np.isin(live.ids, training.ids) & (live.ids != 0)
    found = _shared("shared_ids", shared, "have an id that is in the training data")
    same = np.isin(live.ids ^ live.features, training.ids ^ training.features)
    if found.status is Status.BREACH and same.sum() < shared.sum() / 2:
        reason = f"{found.reason} Most have other features there, so the ids may only be row numbers."
        return replace(found, status=Status.WARN, reason=reason)
    return found


def shared_entities(training: Hashes, live: Hashes, column: str) -> Finding:
    """Returning customers are ordinary, so this only ever warns."""
    found = _shared(
        "shared_entities", np.isin(live, training) & (live != 0), f"share their {column} with a training row"
    )
    if found.status is not Status.BREACH:
        return replace(found, column=column, limit=None)
    reason = f"{found.reason} Performance on them may not hold for new ones."
    return replace(found, column=column, status=Status.WARN, reason=reason, limit=None)


def duplicate_rows(training: Extract, live: Extract) -> Finding:
    """Where features take few values rows are equal by chance, as often as they are within each side."""
    found = share(int(np.isin(live.features, training.features).sum()), live.rows)
    within, among_live = leakage.twin_share(training.features), leakage.twin_share(live.features)
    chance = min(within, (among_live + 1 / live.rows) * max(training.rows / live.rows, 1))
    reason = (
        f"{percent(found.value)} of the live events equal a training row in every feature, where chance would give "
        f"about {percent(chance)}. Within the training data, {percent(within)} of the rows equal another."
    )
    margin = 3 * math.sqrt(chance * (1 - chance) * (1 / training.rows + 1 / live.rows))
    return graded("duplicate_rows", found, chance + margin, (chance + 0.002, chance + _SHARED[1]), reason)


def overlapping_periods(training: Extract, live: Extract) -> Finding:
    if not training.times.size:
        return _skipped("period_overlap", "The training data has no times.")
    last = training.times.max()
    return _shared(
        "period_overlap", live.times < last, f"are earlier than the last training row, of {last.item().date()}"
    )


def lone_features(training: pa.Table, live: pa.Table, model: Model) -> Iterator[Finding]:
    """Yield each feature that predicts the label almost alone, or else the one that comes nearest."""
    classes = model.task != "regression"
    (training, then), (live, now) = _labelled(training, model), _labelled(live, model)
    usable = [place for place, outcomes in enumerate(then) if _enough(outcomes, classes=classes)]
    if not (usable and model.columns.features):
        yield unjudged("lone_feature", "The training data has too few labels of each kind, or no features.")
        return
    (measure, limit), found = _ALONE[classes], []
    for name in model.columns.features:
        codes, asked = _codes(training, live, name, model)
        held_out = float(np.mean([_cross_validated(codes, then[place], classes=classes) for place in usable]))
        reason = f"Alone, {name} predicts the training labels with {measure} of {number(held_out)}."
        finding = Finding("baseline", "lone_feature", held_out, reason, Status.OK, name, n=codes.size, limit=limit)
        if held_out >= limit:
            guesses = [(now[k], leakage.lone_prediction(codes, then[k], asked)) for k in usable] if now else []
            skills = [leakage.skill(*pair, binary=classes) for pair in guesses if _enough(pair[0], classes=classes)]
            finding = _suspect(finding, float(np.mean(skills)) if skills else None, limit)
        found.append(finding)
    found.sort(key=lambda finding: -(finding.value or 0))
    yield from [finding for finding in found if finding.status is not Status.OK] or found[:1]


def _suspect(finding: Finding, live: float | None, limit: float) -> Finding:
    if live is not None and live >= limit - 0.03:
        more = f"It does as well on live events ({number(live)}). Make sure that it is known before the outcome is."
        return replace(finding, status=Status.WARN, reason=f"{finding.reason} {more}")
    fallen = "" if live is None else f" On live events it reaches only {number(live)}."
    return replace(finding, status=Status.BREACH, reason=f"{finding.reason}{fallen} It may be a trace of the outcome.")


def _shared(metric: str, marked: np.ndarray, what: str) -> Finding:
    count = int(marked.sum())
    found = share(count, marked.size)
    return graded(metric, found, 0, _SHARED, f"{count:,} of {found.n:,} live events ({percent(found.value)}) {what}.")


def _skipped(metric: str, reason: str) -> Finding:
    return Finding("baseline", metric, None, reason, Status.NOT_APPLICABLE)


def _labelled(events: pa.Table, model: Model) -> tuple[pa.Table, list[Floats]]:
    """Return the rows that have a label, with their outcomes: for a multiclass model, each class against the rest."""
    if model.columns.label not in events.schema.names:
        return events, []
    if model.task == "multiclass":
        labels = class_numbers(events, model)
        return events.filter(labels >= 0), [1.0 * (labels[labels >= 0] == k) for k in range(len(model.columns.scores))]
    values = numbers(events, model.columns.label or "")
    return events.filter(np.isfinite(values)), [values[np.isfinite(values)]]


def _enough(outcomes: Floats, *, classes: bool) -> bool:
    halves = outcomes[::2], outcomes[1::2]
    if classes:
        return all(min(half.sum(), (1 - half).sum()) >= _FEWEST for half in halves)
    return all(half.size >= _FEWEST and half.var() > 0 for half in halves)


def _codes(training: pa.Table, live: pa.Table, name: str, model: Model) -> tuple[Counts, Counts]:
    if name in model.columns.numeric:
        like = numbers(training, name)
        return leakage.bins(like, like), leakage.bins(numbers(live, name), like)
    hashes = [hashing.of_column(side[name].combine_chunks()) for side in (training, live)]
    _, codes = np.unique(np.concatenate(hashes), return_inverse=True)
    return codes[: training.num_rows], codes[training.num_rows :]


def _cross_validated(codes: Counts, outcomes: Floats, *, classes: bool) -> float:
    """A sample is in a seeded order, so its odd and even rows are fair halves."""
    even, odd = slice(0, None, 2), slice(1, None, 2)
    guessed = (
        (outcomes[b], leakage.lone_prediction(codes[a], outcomes[a], codes[b])) for a, b in ((even, odd), (odd, even))
    )
    return sum(leakage.skill(*pair, binary=classes) for pair in guessed) / 2
