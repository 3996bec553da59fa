"""What a source's model predicts: its task, its scores and its label."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from governance.errors import InputError
from governance.sources import coerce
from governance.sources.classes import class_columns, names_several
from governance.sources.head import Head, best
from governance.sources.infer import Content, sample, words_of
from governance.sources.reading import spellings
from governance.sources.source import Source
from governance.stats.base import Floats

_SCORE = "probability proba prob pd p prediction pred predicted yhat hat score risk propensity forecast"
_AMOUNT = "prediction pred predicted yhat hat forecast estimate estimated"
_LABEL = "label outcome target actual truth y observed obs defaulted default fraud churned churn result class"
_OUTCOME = "label outcome target actual truth true observed obs y"  # of those, the words that suit any task
_PREDICTED = {"pred", "predicted", "prediction", "hat", "decision", "prior", "previous", "prev"}
_MANY = 20  # distinct numbers, above which a label is an amount


@dataclass(frozen=True)
class Target:
    task: str
    label: str | None
    score: str | None = None
    scores: dict[str, str] = field(default_factory=dict)


def infer_target(head: Head, task: str | None, score: str | None, label: str | None) -> Target:
    """Whatever the caller names is taken as given."""
    if task not in (None, "binary", "multiclass", "regression"):
        raise InputError(f"There is no task {task!r}. Set --task to binary, multiclass or regression.")
    several = score and names_several(score, head.source)
    columns = [score] if score else _class_scores(head)
    if task == "multiclass" or (task is None and (several or len(columns) > 2)):
        return _multiclass(head, columns or head.refuse("score"), label)
    amount = task == "regression" or (task is None and label is not None and _is_amount(head.known(label)))
    score = head.spelling(score) if score else _score(head, amount=amount)
    outcome = label or _amount_label(head, score)
    if amount or (task is None and not label and _predicts_amount(head, score, outcome)):
        return Target("regression", outcome, score)
    return Target("binary", label or _binary_label(head, score), score)


def refuse_amounts(source: Source, label: str) -> None:
    for column in spellings([label], source.columns()).values():
        values = coerce.numbers(sample(source)[column], lambda _: source.spec.decimal or ".")
        if _is_amount(values[np.isfinite(values)]):
            raise InputError(
                f"Column {label!r} of {source.name} holds many different numbers, where a binary label has two values. "
                "If the model predicts an amount, set the task to regression (--task regression)."
            )


def _is_amount(values: Floats) -> bool:
    """Stray values in a binary label do not make it one, and claims that are mostly zero still are."""
    counts = np.sort(np.unique(values, return_counts=True)[1])
    return bool(counts.size > _MANY and counts[-2] < counts[:-2].sum() / 2)


def _predicts_amount(head: Head, score: str, outcome: str | None) -> bool:
    """A binary model's raw score is outside 0 to 1 too, so it takes an outcome that is an amount, or a telling name."""
    if outcome:
        return not _binary_label(head, score) or not head.in_unit_range(score)
    return not head.in_unit_range(score) and bool(best([score], _AMOUNT)) and not _binary_label(head, score)


def _score(head: Head, *, amount: bool) -> str:
    graded = [name for name in head.holding(Content.NUMERIC) if not set(head.known(name)) <= {0, 1}]
    # Of prob_0 and prob_1, the second is the positive class's.
    probabilities = [] if amount else sorted(filter(head.in_unit_range, graded), key=lambda name: name.endswith("0"))
    plainly_named = [name for name in graded if set(words_of(name)) <= {*_SCORE.split(), "model", "raw"}]
    return best(probabilities, _SCORE) or best(plainly_named, _SCORE) or best(graded, _AMOUNT) or head.refuse("score")


def _candidates(head: Head, *scores: str) -> list[str]:
    possible = head.holding(Content.NUMERIC, Content.CATEGORICAL, Content.EMPTY)
    return [name for name in possible if name not in scores and _PREDICTED.isdisjoint(words_of(name))]


def _binary_label(head: Head, score: str) -> str | None:
    counts = {name: sorted(head.label_counts(name).values()) for name in _candidates(head, score)}
    binary = [name for name, each in counts.items() if sum(each[:-2]) <= 0.05 * sum(each)]
    # p_default goes with defaulted, and prob1 with prob1_outcome.
    stems = tuple(word[:5] for word in words_of(score) if word not in _SCORE.split() and len(word) > 2)
    akin = [name for name in binary if name.startswith(score) or any(w.startswith(stems) for w in words_of(name))]
    return best(akin, _LABEL) or best(binary, _LABEL) or next(iter(akin), None)


def _amount_label(head: Head, score: str) -> str | None:
    """predicted_price goes with price or actual_price."""
    subject, marks = set(words_of(score)) - set(_AMOUNT.split()), set(_OUTCOME.split())
    named = [name for name in _candidates(head, score) if set(words_of(name)) - marks in (subject, set())]
    amounts = [name for name in named if words_of(name) and _is_amount(head.known(name))]
    return best(amounts, _OUTCOME) or next(iter(amounts), None)


def _class_scores(head: Head) -> list[str]:
    """Find columns that are named as scores, begin or end alike, and add up to 1. Shares of a whole do that too."""
    families = defaultdict(list)
    for name in filter(head.in_unit_range, head.holding(Content.NUMERIC)):
        words = words_of(name) or [""]
        for end in (0, -1):
            if words[end] in (*_SCORE.split(), "class"):
                families[end, words[end]].append(name)
    return max((names for names in families.values() if _add_up(head, names)), key=len, default=[])


def _add_up(head: Head, names: list[str]) -> bool:
    totals = np.sum([head.numbers(name) for name in names], axis=0)
    return bool(np.mean(np.abs(totals - 1) < 0.05) > 0.8)


def _multiclass(head: Head, columns: list[str], label: str | None) -> Target:
    """The label is the column whose values are the classes that the scores are named for."""
    if label is None:
        scores = class_columns(columns, head.source, None)
        classes = {tuple(words_of(name)) for name in scores}
        counts = {name: head.label_counts(name) for name in _candidates(head, *scores.values())}
        fitting = [
            name
            for name, each in counts.items()
            if sum(tuple(words_of(word)) in classes for word in each) > max(len(each), len(classes)) / 2
        ]
        named = [name for name in fitting if not all(map(str.isdigit, counts[name]))]  # any code may run 0, 1, 2
        label = best(fitting, _LABEL) or (named[0] if len(named) == 1 else None)
    scores = {name: head.spelling(column) for name, column in class_columns(columns, head.source, label).items()}
    if len(scores) < 2:
        raise InputError("A multiclass model needs a score column for each class. Name them all: --score p_cat,p_dog.")
    return Target("multiclass", label, scores=scores)
