"""Which class each of a multiclass model's score columns is for."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import product

from governance.errors import InputError
from governance.sources import coerce
from governance.sources.infer import sample, words_of
from governance.sources.reading import spellings
from governance.sources.source import Source
from governance.words import listed

_WORD = re.compile(r"[A-Z]?[a-z]+|[^\W\d_]+|\d+")


def class_columns(given: Sequence[str], source: Source, label: str | None) -> dict[str, str]:
    """Map classes to columns, given as `column` or `class=column` or `p_*`, singly or with commas between them."""
    present = set(source.columns())
    entries = [entry.strip() for each in given for entry in ([each] if each in present else each.split(","))]
    entries = [column for entry in entries for column in _matching(entry, source.columns(), label)]
    pairs = [("", "", entry) if entry in present else entry.rpartition("=") for entry in entries if entry]
    bare = [column for name, _, column in pairs if not name]
    found = dict(zip(bare, _names(bare, _labels(source, label)), strict=True))
    mapped = {name.strip() or found[column]: column.strip() for name, _, column in pairs}
    if len(mapped) < len(pairs):
        raise InputError("Two score columns are for the same class. Give each as class=column.")
    return mapped


def names_several(given: str, source: Source) -> bool:
    return not set(",*=").isdisjoint(given) and not spellings([given], source.columns())


def _matching(entry: str, columns: list[str], label: str | None) -> list[str]:
    if entry in columns or "*" not in entry:
        return [entry]
    if matching := [column for column in columns if column != label and fnmatchcase(column, entry)]:
        return matching
    raise InputError(f"No column matches {entry!r}. Choose from {listed(columns, most=20)}.")


def _labels(source: Source, label: str | None) -> list[str]:
    spelt = spellings([label] if label else [], source.columns()).values()
    return [value for column in spelt for value in coerce.levels(sample(source)[column]).dictionary.to_pylist()]


def _names(columns: list[str], labels: list[str]) -> list[str]:
    """Strip from p_cat and p_dog as much of what they share as leaves the label's own values, or else all of it."""
    if not columns:
        return []
    known = {tuple(words_of(label)): label for label in labels}
    words = [list(_WORD.finditer(column)) for column in columns]
    spare = min(map(len, words)) - 1
    if spare < 0:
        return columns
    readings = [
        [each[0].string[each[first].start() : each[-1 - last].end()] for each in words]
        for first, last in product(
            range(_shared(words, spare), -1, -1), range(_shared([w[::-1] for w in words], spare), -1, -1)
        )
        if first + last <= spare
    ]
    best = max(readings, key=lambda names: sum(tuple(words_of(name)) in known for name in names))
    named = [name if name in labels else known.get(tuple(words_of(name)), name) for name in best]
    if labels and set(named).isdisjoint(labels):
        raise InputError(f"The names {listed(columns)} match none of the label's values. Give each as class=column.")
    return named


def _shared(words: list[list[re.Match[str]]], most: int) -> int:
    """Count the words that all the names begin with."""
    return next((place for place in range(most) if len({each[place][0] for each in words}) > 1), most)
