"""One form for every library's trees, and the one place that says which way a row goes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from governance.explain.records import Floats

Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

_LESS_THAN, _CATEGORICAL = 2, 2  # in treelite's Operator and TreeNodeType


@dataclass(frozen=True)
class Tree:
    """Arrays over the nodes. The root is node 0, and a leaf's children are -1."""

    left: Ints
    right: Ints
    column: Ints
    threshold: Floats  # a value up to and including this goes left
    missing_left: Bools
    value: Floats
    output: int  # the one that this tree adds to
    categories: dict[int, tuple[Floats, bool]] = field(default_factory=dict)  # a split's codes; whether they go left

    @property
    def leaves(self) -> int:
        return int(np.count_nonzero(self.left < 0))

    @cached_property
    def depth(self) -> int:
        level, depth = np.zeros(1, np.int64), 0
        while len(level := level[self.left[level] >= 0]):
            level, depth = np.concatenate([self.left[level], self.right[level]]), depth + 1
        return depth

    @cached_property
    def _splits(self) -> list[tuple[int, Ints, Floats]]:
        """Each column that is split, with its nodes and their thresholds."""
        nodes = np.flatnonzero(self.left >= 0)
        nodes = nodes[np.argsort(self.column[nodes])]
        columns, starts = np.unique(self.column[nodes], return_index=True)
        thresholds, spans = self.threshold[nodes, None], pairwise([*starts.tolist(), len(nodes)])
        return [(column, nodes[a:b], thresholds[a:b]) for column, (a, b) in zip(columns.tolist(), spans, strict=True)]

    def players(self, owners: Ints) -> Ints:
        """Return the feature behind each split, given the one behind each column."""
        return owners[np.maximum(self.column, 0)]

    def goes_left(self, data: Floats, gaps: Bools) -> Bools:
        """Return [nodes, rows] for data of [columns, rows]. `gaps` marks the columns that hold a NaN."""
        turns = np.empty((len(self.left), data.shape[1]), bool)
        for column, nodes, thresholds in self._splits:
            turns[nodes] = data[column] <= thresholds
            if gaps[column]:  # NaN fails every comparison
                turns[nodes[self.missing_left[nodes]]] |= np.isnan(data[column])
        for node, (codes, left) in self.categories.items():
            cells = data[self.column[node]]
            turns[node] = np.where(np.isnan(cells), self.missing_left[node], np.isin(np.trunc(cells), codes) == left)
        return turns


def stacked(background: Floats, rows: Floats) -> tuple[Floats, Bools]:
    """Return the arguments of `goes_left`, with the background's rows first."""
    data = np.ascontiguousarray(np.hstack([background.T, rows.T]))
    return data, np.asarray(np.isnan(data).any(axis=1))


def read(model: Any) -> list[Tree]:
    """Return a treelite model's trees. One with a vector in each leaf becomes a tree for each output."""
    header = model.get_header_accessor()
    outputs = np.maximum(header.get_field("class_id"), 0) + np.maximum(header.get_field("target_id"), 0)
    return [tree for i, output in enumerate(outputs) for tree in _read(model.get_tree_accessor(i).get_field, output)]


def _read(get: Any, output: int) -> Iterator[Tree]:
    left, right, column = (get(name).astype(np.int64) for name in ("cleft", "cright", "split_index"))
    threshold = get("threshold").astype(float)
    threshold = np.where(get("cmp") == _LESS_THAN, np.nextafter(threshold, -np.inf), threshold)
    categories = {
        node: (
            get("category_list")[get("category_list_begin")[node] : get("category_list_end")[node]].astype(float),
            not get("category_list_right_child")[node],
        )
        for node in np.flatnonzero(get("node_type") == _CATEGORICAL).tolist()
    }
    values = get("leaf_value").astype(float)[None]
    if len(vectors := get("leaf_vector")):
        width = len(vectors) // np.count_nonzero(left < 0)
        starts = np.where(left < 0, get("leaf_vector_begin").astype(np.int64), 0)
        values = vectors[starts + np.arange(width)[:, None]].astype(float)
    for offset, value in enumerate(values):
        yield Tree(left, right, column, threshold, get("default_left").astype(bool), value, output + offset, categories)


def from_arrays(tree: Any, skipped: int) -> Iterator[Tree]:
    """Return a scikit-learn tree for each output but the first `skipped`. treelite reads no lone tree."""
    left, right, column = (array.astype(np.int64) for array in (tree.children_left, tree.children_right, tree.feature))
    for output, value in enumerate(tree.value.reshape(tree.node_count, -1).T[skipped:]):
        yield Tree(left, right, column, tree.threshold, tree.missing_go_to_left.astype(bool), value.copy(), output)
