"""The first rows of a source, from which its columns' roles are told."""

from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from governance.errors import InputError, suggest
from governance.events import Layout
from governance.sources import coerce
from governance.sources.cells import NOT_KNOWN
from governance.sources.coerce.label import label_counts
from governance.sources.infer import Content, content, sample, words_of
from governance.sources.reading import spellings
from governance.sources.source import Source
from governance.words import listed


class Head:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.rows = sample(source)
        if self.rows.num_rows == 0:
            raise InputError(f"There are no rows in {source.name}. Try again once it holds some events.")
        self.contents = {name: content(name, self.rows[name]) for name in self.rows.column_names}

    def spelling(self, name: str) -> str:
        if found := spellings([name], list(self.contents)):
            return found[name]
        raise InputError(f"There is no column {name!r} in {self.source.name}. {suggest(name, self.contents)}")

    def holding(self, *contents: Content) -> list[str]:
        return [name for name, held in self.contents.items() if held in contents]

    def label_counts(self, name: str) -> dict[str, int]:
        return {word: count for word, count in label_counts(self.rows[name]).items() if word not in NOT_KNOWN}

    def numbers(self, name: str) -> NDArray[np.float64]:
        return coerce.numbers(self.rows[name], lambda _: self.source.spec.decimal or ".")

    def times(self, name: str) -> NDArray[np.datetime64]:
        return np.asarray(coerce.times(self.rows[name], Layout({}), self.source.spec))

    def known(self, name: str) -> NDArray[np.float64]:
        values = self.numbers(name)
        return values[np.isfinite(values)]

    def in_unit_range(self, name: str) -> bool:
        known = self.known(name)
        return bool(np.count_nonzero((known >= 0) & (known <= 1)) >= 0.95 * len(known))

    def refuse(self, role: str) -> NoReturn:
        names = listed(list(self.contents), most=20)
        raise InputError(f"No column of {self.source.name} is clearly the {role}. Name one with --{role}: {names}.")


def best(names: list[str], telling: str) -> str | None:
    """Return the name with the most telling word, and of those the plainest. `telling` runs from most to least."""
    plainest = sorted(names, key=lambda name: len(words_of(name)))
    return next((name for word in telling.split() for name in plainest if word in words_of(name)), None)
