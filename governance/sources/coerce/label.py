"""Binary outcomes. Which value is the positive one is never guessed from the data."""

import re
from collections import Counter
from collections.abc import Callable
from difflib import get_close_matches
from unicodedata import normalize

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from governance.errors import InputError, suggest
from governance.events import INVALID, MISSING, Layout
from governance.sources.cells import NOT_KNOWN
from governance.sources.coerce.level import levels
from governance.words import listed

Meanings = dict[str, float]

_WORDS = dict.fromkeys(("1", "true", "yes"), 1.0) | dict.fromkeys(("0", "false", "no"), 0.0)
USUAL = _WORDS | {"t": 1.0, "y": 1.0, "f": 0.0, "n": 0.0}


def labels(array: pa.Array, layout: Layout, settled: Callable[[], Meanings]) -> NDArray[np.float64]:
    """Return 1, 0, MISSING or INVALID. `settled` is asked only about a value that the layout leaves open."""
    cells = levels(array)
    words = [_fold(word) for word in cells.dictionary.to_pylist()]
    meanings = _declared(layout)
    if not meanings.keys() >= set(words):
        meanings = settled()
    outcomes = np.array([*(meanings.get(word, INVALID) for word in words), MISSING])
    return np.asarray(outcomes[cells.indices.fill_null(len(words))])


def label_counts(array: pa.Array) -> Counter[str]:
    counts: Counter[str] = Counter()
    for entry in levels(array).drop_null().value_counts().to_pylist():
        counts[_fold(entry["values"])] += entry["counts"]
    return counts


def settle_labels(counts: Counter[str], layout: Layout, where: str) -> Meanings:
    """Decide, from the count of every value in the source, whether the undeclared ones are junk or a class."""
    meanings = _declared(layout)
    others = Counter({word: count for word, count in sorted(counts.items()) if word not in meanings})
    seen = {meanings[word] for word in counts if word in meanings} & {0.0, 1.0}
    found = listed([repr(word) for word in sorted(counts) if word not in NOT_KNOWN])
    if layout.positive is None:
        known = sum(count for word, count in counts.items() if word not in NOT_KNOWN)
        if others.total() > known / 2 or (len(seen) < 2 and max(others.values(), default=0) > 1):
            raise InputError(f"{where} holds {found}. Set positive to the one that the score predicts (--positive).")
        return meanings
    for setting, word, outcome in (("positive", layout.positive, 1.0), ("negative", layout.negative, 0.0)):
        if word is not None and outcome not in seen and _mistyped(word, others, seen):
            raise InputError(f"{where} never holds {word!r}, which {setting} names. {suggest(word, others)}")
    if layout.negative is not None or 0.0 in seen:
        return meanings
    if len(others) > 1:
        raise InputError(
            f"{where} holds {found}. Set negative to the opposite of {layout.positive!r} (--negative); "
            "any other value then counts as invalid."
        )
    return meanings | dict.fromkeys(others, 0.0)


def _mistyped(word: str, others: Counter[str], seen: set[float]) -> bool:
    """A rare class may not have happened yet, but then the other one is all there is."""
    return len(others) + len(seen) > 1 or bool(get_close_matches(_fold(word), others, cutoff=0.75))


def _declared(layout: Layout) -> Meanings:
    meanings = dict.fromkeys(NOT_KNOWN, MISSING)
    positive = None if layout.positive is None else _fold(layout.positive)
    if positive is None:
        meanings |= USUAL
    elif positive in _WORDS:  # not a single letter: F and N may be fraud and normal
        meanings |= {word: float(value == _WORDS[positive]) for word, value in USUAL.items()}
    if layout.negative is not None:
        meanings[_fold(layout.negative)] = 0.0
    return meanings if positive is None else meanings | {positive: 1.0}


def _fold(word: str) -> str:
    return re.sub(r"^\+?(-?\d+)(?:[.,]0+)?(?:e[+-]?0+)?$", r"\1", normalize("NFKC", word).strip().casefold())
