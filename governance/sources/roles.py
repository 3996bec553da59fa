"""Which column is the id, the time, the score, the label and the version, judged from ordinary names and contents."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from governance.config import Columns, parse
from governance.errors import InputError
from governance.events import Layout
from governance.sources.coerce.label import USUAL, labels
from governance.sources.head import Head, best
from governance.sources.infer import Content, words_of
from governance.sources.source import Source
from governance.sources.target import Target, infer_target

_TIME = "scored prediction predicted inference decision event timestamp ts created datetime time date"
_ID = "event prediction decision request transaction application row"
_OTHER_TIMES = {"label", "labelled", "labeled", "outcome", "birth", "dob", "updated", "closed", "due"}
_LEAST_SKILL = 0.02
_CALENDAR = {"year", "yr", "season", "quarter", "month", "mnth", "week"}


@dataclass(frozen=True)
class Roles:
    task: str
    columns: Columns
    left_out: dict[str, str]  # column to reason
    score_kind: str | None  # of a classifier's scores, if they are not probabilities
    label_words: list[str]  # a binary label's values, if they do not say which is the positive one
    likely_label: str | None  # if no name tells the label, the column that behaves as one


def infer_roles(source: Source, *, task: str | None, score: str | None, label: str | None, time: str | None) -> Roles:
    """Give a role to each column. Those that the caller names are taken as given."""
    head = Head(source)
    time = head.spelling(time) if time else _time(head)
    target = infer_target(head, task, score, head.spelling(label) if label else None)
    outputs = [target.score] if target.score else list(target.scores.values())
    taken = [time, target.label, *outputs]
    if len(set(taken)) < len(taken):
        raise InputError("The time, the score and the label must be different columns. Check --time, --score, --label.")
    version = _version(head, taken)
    named = {"time": time, "score": target.score, "label": target.label, "version": version}
    named["id"] = _id(head, [*taken, version])
    rest = [name for name in head.contents if name not in (*named.values(), *outputs)]
    left_out = {name: reason for name in rest if (reason := _objection(head, name, time, target))}
    likely_label = _likely_label(head, [name for name in rest if name not in left_out], target)
    rest = [name for name in rest if name != likely_label]
    numeric, categorical = (
        [name for name in head.holding(held) if name in rest and name not in left_out]
        for held in (Content.NUMERIC, Content.CATEGORICAL)
    )
    return Roles(
        target.task,
        parse(Columns, named | {"scores": target.scores, "numeric": numeric, "categorical": categorical}, origin=""),
        left_out,
        score_kind=_score_kind(head, target, outputs),
        label_words=_unusual_values(head, target.label) if target.label and target.task == "binary" else [],
        likely_label=likely_label,
    )


def _time(head: Head) -> str:
    times = [name for name in head.holding(Content.TIME) if _OTHER_TIMES.isdisjoint(words_of(name))]
    dated = [name for name in times if not np.isnat(head.times(name)).all()]
    return best(dated, _TIME) or next(iter(dated), None) or head.refuse("time")


def _version(head: Head, taken: Collection[str | None]) -> str | None:
    names = (["model", "version"], ["version"], ["model", "ver"], ["model", "id"])
    free = [name for name in head.contents if name not in taken]
    return next((name for words in names for name in free if words_of(name) == words), None)


def _id(head: Head, taken: Collection[str | None]) -> str | None:
    """A customer's id repeats sooner or later, so uniqueness in the first rows is not enough."""
    ids = [name for name in head.holding(Content.ID) if name not in taken]
    unique = [name for name in ids if len(head.rows[name].unique()) >= 0.99 * len(head.rows)]
    bare = (name for name in unique if words_of(name) in (["id"], ["uuid"]))
    return best(unique, _ID) or next(bare, None)


def _objection(head: Head, name: str, time: str, target: Target) -> str | None:
    """Say why a column is no feature, if it is none."""
    if head.contents[name] not in (Content.NUMERIC, Content.CATEGORICAL):
        return head.contents[name].value
    for role, other in (("score", target.score), ("label", target.label)):
        if other and _mirrors(head.numbers(name), head.numbers(other)):
            return f"mirrors the {role}"
    return "only follows the clock" if _follows_clock(head, name, time) else None


def _score_kind(head: Head, target: Target, outputs: list[str]) -> str | None:
    """Scores from 0 to 100 may be points. They are percentages if, read so, they forecast the outcomes."""
    if target.task == "regression" or all(map(head.in_unit_range, outputs)):
        return None
    if not (target.score and target.label):
        return "raw"
    shares = head.numbers(target.score) / 100
    bounded = not ((shares < 0) | (shares > 1)).any()
    return "percent" if bounded and _skill(shares, _outcomes(head, target.label)) > _LEAST_SKILL else "raw"


def _likely_label(head: Head, names: list[str], target: Target) -> str | None:
    if target.label or target.task != "binary" or not target.score or not head.in_unit_range(target.score):
        return None
    scores = head.numbers(target.score)
    flags = [name for name in names if head.label_counts(name).keys() <= USUAL.keys()]
    skills = {name: _skill(scores, _outcomes(head, name)) for name in flags}
    return max((name for name in flags if skills[name] > _LEAST_SKILL), key=skills.__getitem__, default=None)


def _outcomes(head: Head, name: str) -> NDArray[np.float64]:
    return labels(head.rows[name], Layout({}), lambda: USUAL)


def _skill(scores: NDArray[np.float64], outcomes: NDArray[np.float64]) -> float:
    """The Brier skill of the scores. A column that a threshold on them gives exactly is a decision, and has none."""
    known = np.isfinite(scores) & np.isin(outcomes, (0, 1))
    scores, outcomes = scores[known], outcomes[known]
    positives, negatives = scores[outcomes == 1], scores[outcomes == 0]
    if min(len(positives), len(negatives)) < 20 or positives.min() >= negatives.max():
        return 0.0
    return float(1 - np.mean((scores - outcomes) ** 2) / outcomes.var())


def _unusual_values(head: Head, label: str) -> list[str]:
    counts = head.label_counts(label)
    usual = sum(count for word, count in counts.items() if word in USUAL)
    both = len({USUAL[word] for word in counts if word in USUAL}) == 2
    return [] if usual == sum(counts.values()) or both else sorted(counts)


def _follows_clock(head: Head, name: str, time: str) -> bool:
    moments, values = head.times(time), head.numbers(name)
    known = np.isfinite(values) & ~np.isnat(moments)
    order = np.argsort(moments[known], kind="stable")
    steps, later = np.diff(values[known][order]), np.diff(moments[known][order]).astype(np.int64) > 0
    if not steps.any():  # the first rows may all lie in one season
        return bool(known.any()) and set(words_of(name)) <= _CALENDAR
    return bool(len(steps) >= 30 and (steps >= 0).all() and later[steps > 0].all())


def _mirrors(values: NDArray[np.float64], other: NDArray[np.float64]) -> bool:
    """Whether a column is a copy of the other, or its complement."""
    known = np.isfinite(values) & np.isfinite(other)
    values, other = values[known], other[known]
    varied = len(other) >= 20 and np.ptp(other) > 0
    return bool(varied and (np.allclose(values, other, atol=1e-4) or np.allclose(values, 1 - other, atol=1e-4)))
