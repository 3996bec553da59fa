"""A categorical column, counted on the levels of the reference."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from governance.stats.base import Counts
from governance.summaries import hashing
from governance.words import FEWEST_TO_NAME

_MOST_NEW_NAMES = 1_000


@dataclass(frozen=True)
class Levels:
    counts: Counts  # for each level of the vocabulary
    missing: int
    unseen: int
    new: dict[str, int] | None  # the unseen levels, or None when they are too many to name

    @property
    def n(self) -> int:
        """The number of events that have a level."""
        return int(self.counts.sum()) + self.unseen

    @property
    def rows(self) -> int:
        return self.n + self.missing

    def __add__(self, other: "Levels") -> "Levels":
        new = None if self.new is None or other.new is None else dict(Counter(self.new) + Counter(other.new))
        named = new if new is not None and len(new) <= _MOST_NEW_NAMES else None
        return Levels(self.counts + other.counts, self.missing + other.missing, self.unseen + other.unseen, named)

    def compact(self) -> "Levels":
        """Forget the names that are too rare to print."""
        return replace(self, new={name: n for name, n in sorted((self.new or {}).items()) if n >= FEWEST_TO_NAME})


@dataclass(frozen=True)
class Vocabulary:
    """The reference's levels, known by their hashes. A rare one may be personal, so its name is not kept."""

    hashes: hashing.Hashes  # in rising order
    names: dict[int, str]  # by place in `hashes`, commonest first

    @classmethod
    def fit(cls, sample: pa.DictionaryArray, hashes: hashing.Hashes) -> "Vocabulary":
        """Name the levels in `hashes` that are common in a sample of the reference."""
        levels, counts = present(sample)
        places = np.searchsorted(hashes, hashing.of_text(levels))
        common = [i for i in np.lexsort([places, -counts]) if counts[i] >= FEWEST_TO_NAME]
        return cls(hashes, {int(places[i]): levels[i].as_py() for i in common})

    def count(self, column: pa.DictionaryArray) -> Levels:
        levels, counts = present(column)
        hashes = hashing.of_text(levels)
        places = np.searchsorted(self.hashes, hashes)
        known = np.append(self.hashes, np.uint64(0))[places] == hashes
        by_level = np.bincount(places[known], counts[known], self.hashes.size).astype(np.int64)
        unseen = counts[~known]
        few = unseen.size <= _MOST_NEW_NAMES
        new = dict(zip(levels.filter(~known).to_pylist(), unseen.tolist(), strict=True)) if few else None
        return Levels(by_level, column.null_count, int(unseen.sum()), new)


def present(column: pa.DictionaryArray) -> tuple[pa.StringArray, Counts]:
    """Return the levels that occur in a column, and how often."""
    counts = np.bincount(np.asarray(column.indices.drop_null()), minlength=len(column.dictionary))
    return column.dictionary.filter(counts > 0), counts[counts > 0]
