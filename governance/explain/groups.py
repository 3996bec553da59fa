"""Gather a tree's leaves into groups that share one table, so that a row costs one look-up for several leaves."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from governance.explain.records import Floats
from governance.explain.trees import Ints, Tree

_Path = tuple[tuple[int, bool], ...]  # the splits above a leaf, and whether it lies to their left


@dataclass(frozen=True)
class Group:
    nodes: Ints  # the splits on the paths to its leaves
    slots: Ints  # each split's place in players
    players: Ints
    paths: Ints  # [leaves, 2]: as bits over nodes, the splits on the path, and those at which it goes left
    values: Floats


def groups(tree: Tree, players: Ints, weight: float, splits: int) -> Iterator[Group]:
    """Take neighbouring leaves together while their paths hold at most `splits` splits, or no more than one does."""
    bits: dict[int, int] = {}
    leaves: dict[int, _Path] = {}
    for leaf, path in _paths(tree):
        new = [node for node, _ in path if node not in bits]
        if leaves and len(bits) + len(new) > max(splits, len(path), *map(len, leaves.values())):
            yield _group(bits, leaves, players, tree.value, weight)
            bits, leaves, new = {}, {}, [node for node, _ in path]
        bits.update({node: len(bits) + place for place, node in enumerate(new)})
        leaves[leaf] = path
    yield _group(bits, leaves, players, tree.value, weight)


def _paths(tree: Tree) -> Iterator[tuple[int, _Path]]:
    left, right = tree.left.tolist(), tree.right.tolist()
    waiting: list[tuple[int, _Path]] = [(0, ())]
    while waiting:
        node, path = waiting.pop()
        if left[node] < 0:
            yield node, path
        else:
            waiting += (right[node], (*path, (node, False))), (left[node], (*path, (node, True)))


def _group(bits: dict[int, int], leaves: dict[int, _Path], players: Ints, values: Floats, weight: float) -> Group:
    nodes = np.array(list(bits), np.int64)
    distinct: dict[int, int] = {}
    slots = [distinct.setdefault(player, len(distinct)) for player in players[nodes].tolist()]
    paths = [
        (sum(1 << bits[node] for node, _ in path), sum(left << bits[node] for node, left in path))
        for path in leaves.values()
    ]
    return Group(
        nodes,
        np.array(slots, np.int64),
        np.array(list(distinct), np.int64),
        np.array(paths),
        values[list(leaves)] * weight,
    )
