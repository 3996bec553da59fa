"""Which column is the id, the time, the score, the label and the version, judged from ordinary names and contents."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from governance.config import Columns
from governance.errors import InputError, suggest
from governance.events import Layout
from governance.sources import coerce
from governance.sources.cells import NOT_KNOWN
from governance.sources.coerce.label import USUAL, label_counts
from governance.sources.infer import Content, content, sample, words_of
from governance.sources.reading import spellings
from governance.sources.source import Source
from governance.words import listed

# Each runs from the most telling word to the least.
_TIME = "scored prediction predicted inference decision event timestamp ts created datetime time date"
_SCORE = "probability proba prob pd p prediction pred predicted yhat hat score risk propensity forecast"
_LABEL = "label outcome target actual truth y observed obs defaulted default fraud churned churn result class"
_ID = "event prediction decision request transaction application row"
_OTHER_TIMES = {"label", "labelled", "labeled", "outcome", "birth", "dob", "updated", "closed", "due"}
_PREDICTED = {"pred", "predicted", "prediction", "hat", "decision", "prior", "previous", "prev"}
_CALENDAR = {"year", "yr", "season", "quarter", "month", "mnth", "week"}


@dataclass(frozen=True)
class Roles:
    columns: Columns
    left_out: dict[str, str]  # column to reason
    is_probability: bool
    label_words: list[str]  # the label's values, if they do not say which is the positive one


def infer_roles(source: Source, *, score: str | None, label: str | None, time: str | None) -> Roles:
    """Give a role to each column. Those that the caller names are taken as given."""
    head = _Head(source)
    time = head.spelling(time) if time else head.time()
    score = head.spelling(score) if score else head.score()
    label = head.spelling(label) if label else head.label(score)
    named = {"time": time, "score": score, "label": label}
    named["version"] = head.version(named.values())
    named["id"] = head.id(named.values())
    rest = [name for name in head.contents if name not in named.values()]
    left_out = {name: reason for name in rest if (reason := head.objection(name, time, score, label))}
    features = [name for name in rest if name not in left_out]
    if len({time, score, label}) < 3:
        raise InputError("The time, the score and the label must be different columns. Check --time, --score, --label.")
    columns = Columns(
        **named,
        numeric=tuple(name for name in features if head.contents[name] is Content.NUMERIC),
        categorical=tuple(name for name in features if head.contents[name] is Content.CATEGORICAL),
    )
    return Roles(columns, left_out, head.in_unit_range(score), head.unusual_values(label) if label else [])


class _Head:
    """The first rows of a source."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._rows = sample(source)
        if self._rows.num_rows == 0:
            raise InputError(f"There are no rows in {source.name}. Try again once it holds some events.")
        self.contents = {name: content(name, self._rows[name]) for name in self._rows.column_names}

    def spelling(self, name: str) -> str:
        if found := spellings([name], list(self.contents)):
            return found[name]
        raise InputError(f"There is no column {name!r} in {self._source.name}. {suggest(name, self.contents)}")

    def time(self) -> str:
        times = [name for name in self._holding(Content.TIME) if _OTHER_TIMES.isdisjoint(words_of(name))]
        dated = [name for name in times if not np.isnat(self._times(name)).all()]
        return _best(dated, _TIME) or next(iter(dated), None) or self._refuse("time")

    def score(self) -> str:
        graded = [name for name in self._holding(Content.NUMERIC) if not set(self._known(name)) <= {0, 1}]
        # Of prob_0 and prob_1, the second is the positive class's.
        probabilities = sorted(filter(self.in_unit_range, graded), key=lambda name: name.endswith("0"))
        plainly_named = [name for name in graded if set(words_of(name)) <= {*_SCORE.split(), "model", "raw"}]
        return _best(probabilities, _SCORE) or _best(plainly_named, _SCORE) or self._refuse("score")

    def label(self, score: str) -> str | None:
        named = [name for name in self.contents if name != score and _PREDICTED.isdisjoint(words_of(name))]
        possible = self._holding(Content.NUMERIC, Content.CATEGORICAL, Content.EMPTY)
        binary = [name for name in named if name in possible and self._is_binary(name)]
        # p_default goes with defaulted, and prob1 with prob1_outcome.
        stems = tuple(word[:5] for word in words_of(score) if word not in _SCORE.split() and len(word) > 2)
        akin = [name for name in binary if name.startswith(score) or any(w.startswith(stems) for w in words_of(name))]
        return _best(akin, _LABEL) or _best(binary, _LABEL) or next(iter(akin), None)

    def version(self, taken: Iterable[str | None]) -> str | None:
        names = (["model", "version"], ["version"], ["model", "ver"], ["model", "id"])
        free = [name for name in self.contents if name not in taken]
        return next((name for words in names for name in free if words_of(name) == words), None)

    def id(self, taken: Iterable[str | None]) -> str | None:
        """A customer's id repeats sooner or later, so uniqueness in the first rows is not enough."""
        ids = [name for name in self._holding(Content.ID) if name not in taken]
        unique = [name for name in ids if len(self._rows[name].unique()) >= 0.99 * len(self._rows)]
        bare = (name for name in unique if words_of(name) in (["id"], ["uuid"]))
        return _best(unique, _ID) or next(bare, None)

    def objection(self, name: str, time: str, score: str, label: str | None) -> str | None:
        """Say why a column is no feature, if it is none."""
        if self.contents[name] not in (Content.NUMERIC, Content.CATEGORICAL):
            return self.contents[name].value
        for role, other in (("score", score), ("label", label)):
            if other and _mirrors(self._numbers(name), self._numbers(other)):
                return f"mirrors the {role}"
        return "only follows the clock" if self._follows_clock(name, time) else None

    def in_unit_range(self, name: str) -> bool:
        known = self._known(name)
        return bool(np.count_nonzero((known >= 0) & (known <= 1)) >= 0.95 * len(known))

    def unusual_values(self, label: str) -> list[str]:
        counts = self._label_counts(label)
        usual = sum(count for word, count in counts.items() if word in USUAL)
        both = len({USUAL[word] for word in counts if word in USUAL}) == 2
        return [] if usual == sum(counts.values()) or both else sorted(counts)

    def _is_binary(self, name: str) -> bool:
        counts = sorted(self._label_counts(name).values())
        return sum(counts[:-2]) <= 0.05 * sum(counts)

    def _follows_clock(self, name: str, time: str) -> bool:
        moments = self._times(time)
        values = self._numbers(name)
        known = np.isfinite(values) & ~np.isnat(moments)
        order = np.argsort(moments[known], kind="stable")
        steps, later = np.diff(values[known][order]), np.diff(moments[known][order]).astype(np.int64) > 0
        if not steps.any():  # the first rows may all lie in one season
            return bool(known.any()) and set(words_of(name)) <= _CALENDAR
        return bool(len(steps) >= 30 and (steps >= 0).all() and later[steps > 0].all())

    def _holding(self, *contents: Content) -> list[str]:
        return [name for name, held in self.contents.items() if held in contents]

    def _label_counts(self, name: str) -> dict[str, int]:
        return {word: count for word, count in label_counts(self._rows[name]).items() if word not in NOT_KNOWN}

    def _numbers(self, name: str) -> NDArray[np.float64]:
        return coerce.numbers(self._rows[name], lambda _: self._source.spec.decimal or ".")

    def _times(self, name: str) -> NDArray[np.datetime64]:
        return np.asarray(coerce.times(self._rows[name], Layout({}), self._source.spec))

    def _known(self, name: str) -> NDArray[np.float64]:
        values = self._numbers(name)
        return values[np.isfinite(values)]

    def _refuse(self, role: str) -> NoReturn:
        names = listed(list(self.contents), most=20)
        raise InputError(f"No column of {self._source.name} is clearly the {role}. Name one with --{role}: {names}.")


def _best(names: list[str], telling: str) -> str | None:
    """Return the name with the most telling word, and of those the plainest."""
    plainest = sorted(names, key=lambda name: len(words_of(name)))
    return next((name for word in telling.split() for name in plainest if word in words_of(name)), None)


def _mirrors(values: NDArray[np.float64], other: NDArray[np.float64]) -> bool:
    """Whether a column is a copy of the other, or its complement."""
    known = np.isfinite(values) & np.isfinite(other)
    values, other = values[known], other[known]
    varied = len(other) >= 20 and np.ptp(other) > 0
    return bool(varied and (np.allclose(values, other, atol=1e-4) or np.allclose(values, 1 - other, atol=1e-4)))
