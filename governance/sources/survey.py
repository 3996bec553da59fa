"""What one cell leaves ambiguous, settled once for the whole source.

A batch never decides for itself, or results would change with the batch size and the period. The source is
looked at again only when a cell raises the question, so clean data pays nothing.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa

from governance.errors import InputError
from governance.events import Layout
from governance.sources import coerce
from governance.sources.cells import is_number
from governance.sources.coerce.label import Meanings, label_counts, settle_labels
from governance.sources.coerce.number import mark_votes
from governance.sources.coerce.time import order_votes, settle_order
from governance.sources.source import Source

T = TypeVar("T")

_HEAD_ROWS = 2_000
_ENOUGH_VOTES = 100
_MOST_LABELS = 1_000
_remembered: WeakKeyDictionary[Source, dict[tuple[str, ...], Any]] = WeakKeyDictionary()


class Survey:
    """Answers for the columns of a layout, named as the source spells them."""

    def __init__(self, source: Source, layout: Layout) -> None:
        self.source = source
        self.layout = layout

    def mark(self, column: str, example: str) -> str:
        """Return the decimal mark that the column's other cells use, or else the other columns."""
        if self.source.spec.decimal:
            return self.source.spec.decimal
        votes = self._once(("mark", column), lambda: self._mark_votes(column))
        for mark, count in votes.items():
            if count >= 0.9 * votes.total():
                return mark
        if not votes and "." in example and any(map(is_number, self._head().columns)):
            return "."  # a source with typed numbers was written by a program
        raise InputError(
            f"{self._where(column)} holds {example!r}, where the mark may set off decimals or thousands. "
            'Set decimal to "." or "," (--decimal on the command line).'
        )

    def order(self, column: str, example: str) -> str:
        votes = self._once(("order", column), lambda: sum(map(order_votes, self._cells(column)), Counter[str]()))
        return settle_order(votes, example, self._where(column))

    def meanings(self, column: str) -> Meanings:
        counts = self._once(("labels", column), lambda: self._label_counts(column))
        return settle_labels(counts, self.layout, self._where(column))

    def check_scale(self, column: str) -> None:
        """Refuse scores that are mostly outside their range. A few strays, or one bad day, are merely invalid."""
        low, high = self.layout.ranges[column]
        known, outside, least, greatest = self._once(("scale", column, str(high)), lambda: self._scale(column))
        if outside > known / 2 and (outside >= 5 or outside == known > 1):
            guess = "logit" if least < 0 else "percent" if greatest <= 100 else "raw"
            raise InputError(
                f"{self._where(column)} runs from {least:g} to {greatest:g}, mostly outside {low:g} to {high:g}. "
                f'Set score_kind to "percent", "logit" or "raw" (--score-kind on the command line); '
                f'these look like "{guess}".'
            )

    def _mark_votes(self, column: str) -> Counter[str]:
        votes = mark_votes(self._head()[column])
        if len(votes) != 1 or votes.total() < _ENOUGH_VOTES:
            votes = sum(map(mark_votes, self._cells(column)), Counter[str]())
        return votes or self._once(("marks",), self._neighbours_mark)

    def _neighbours_mark(self) -> Counter[str]:
        # A version such as 1.2 turns up in files of either kind, so each distinct value has one vote.
        return sum((mark_votes(cells.unique()) for cells in self._head().columns if cells.type == "string"), Counter())

    def _label_counts(self, column: str) -> Counter[str]:
        counts: Counter[str] = Counter()
        for cells in self._cells(column):
            counts += label_counts(cells)
            if len(counts) > _MOST_LABELS:
                raise InputError(f"{self._where(column)} has over {_MOST_LABELS:,} values. Name a label that has two.")
        return counts

    def _scale(self, column: str) -> tuple[int, int, float, float]:
        low, high = self.layout.ranges[column]
        known, outside, least, greatest = 0, 0, np.inf, -np.inf
        for cells in self._cells(column):
            values = coerce.numbers(cells, lambda example: self.mark(column, example), in_percent=high == 100)
            values = values[np.isfinite(values)]
            known += len(values)
            outside += int(np.count_nonzero((values < low) | (values > high)))
            least, greatest = values.min(initial=least), values.max(initial=greatest)
        return known, outside, least, greatest

    def _cells(self, column: str) -> Iterator[pa.Array]:
        time = column if column == self.layout.time else None
        narrow = replace(self.layout, kinds={column: self.layout.kinds[column]}, time=time)
        return (batch[column] for batch in self.source.batches(narrow, None))

    def _head(self) -> pa.Table:
        return self._once(("head",), lambda: self.source.peek(_HEAD_ROWS))

    def _once(self, question: tuple[str, ...], answer: Callable[[], T]) -> T:
        answers: dict[tuple[str, ...], T] = _remembered.setdefault(self.source, {})
        if question not in answers:
            answers[question] = answer()
        return answers[question]

    def _where(self, column: str) -> str:
        return f"Column {column!r} of {self.source.name}"
