"""Feed trees and blocks of rows to the kernel, on every core."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np

from governance.explain import kernel
from governance.explain.groups import Group, groups
from governance.explain.records import Floats
from governance.explain.trees import Bools, Ints, Tree, stacked
from governance.explain.walk import share

DEEPEST_TABLE = 24  # patterns are numbered through an array of 2 ** depth
MOST_LEAVES = 1024  # in a larger tree, a row and the background reach so few of the leaves that a walk is faster
_BLOCK_ROWS = 2**17
_BLOCK_CELLS = 2**25
_SPLITS = 10  # that the leaves of one table may depend on
_MOST_THREADS = 8  # each holds a block of values of its own


def _suits_tables(tree: Tree, rows: int) -> bool:
    return tree.leaves <= min(MOST_LEAVES, 8 * rows) and tree.depth <= DEEPEST_TABLE


class _Stripe:
    """One thread's trees and scratch space."""

    def __init__(self, trees: Sequence[Tree], weight: float, owners: Ints, background: int, rows: int) -> None:
        self._weight, self._background = weight / background, background
        splits = _SPLITS if rows >= 2**14 else _SPLITS - 2  # a larger table pays only over more rows
        self._tabled: list[tuple[Tree, list[Group]]] = []
        self._walked: list[tuple[Tree, Ints]] = []
        for tree in trees:
            players = tree.players(owners)
            if _suits_tables(tree, rows):
                self._tabled.append((tree, list(groups(tree, players, self._weight, splits))))
            else:
                self._walked.append((tree, players))
        self._depth = max([DEEPEST_TABLE, *(tree.depth for tree, _ in self._walked)])
        sizes = range(max(DEEPEST_TABLE, min(self._depth, len(owners))) + 1)
        self._shares = np.array([[share(a, b) for b in sizes] for a in sizes])
        self._scratch = (
            np.zeros(2**DEEPEST_TABLE, np.uint32),
            np.empty((6, background + rows), np.uint32),
            np.empty((2 + DEEPEST_TABLE, background + rows)),
            np.empty(DEEPEST_TABLE * (background + rows)),
        )

    def values(self, data: Floats, gaps: Bools, shape: tuple[int, ...]) -> Floats:
        out = np.zeros(shape)
        for tree, tables in self._tabled:
            turns = tree.goes_left(data, gaps).view(np.uint8)
            for group in tables:
                leaves = group.nodes, group.slots, group.players, group.paths, group.values
                kernel.look_up(turns, self._background, *leaves, self._shares, *self._scratch, out[tree.output])
        for tree, players in self._walked:
            theirs, ours = np.hsplit(tree.goes_left(data, gaps), [self._background])
            words = _words(theirs), _words(np.ones((1, self._background), bool)).ravel()
            scratch = np.empty((2 * self._depth, 4), np.int64), np.zeros((2, shape[1]), np.int64)
            arrays = tree.left, tree.right, players, tree.value * self._weight
            kernel.walk(*arrays, ours.copy(), *words, self._shares, *scratch, out[tree.output])
        return out


def _words(turns: Bools) -> Ints:
    """Pack [nodes, rows] into [words, nodes]."""
    packed = np.packbits(turns, axis=1)
    return np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8))).view(np.int64).T.copy()


def warm_up(trees: Sequence[Tree], rows: int) -> None:
    """Compile the route that this many rows will take, or read it from the cache."""
    tree = trees[0]
    columns = max(tree.column.max(), 0) + 1
    stripe = _Stripe([tree], 1.0, np.arange(columns), 1, min(rows, _BLOCK_ROWS))
    stripe.values(*stacked(*np.zeros((2, 1, columns))), (tree.output + 1, columns, 1))


def add_values(trees: Sequence[Tree], weight: float, owners: Ints, ours: Floats, theirs: Floats, out: Floats) -> None:
    threads = min(numba.config.NUMBA_NUM_THREADS, _MOST_THREADS, len(trees))
    widest = max(out.shape[0] * out.shape[1] * 8, *(len(tree.left) for tree in trees))
    blocks = -(-len(ours) // max(1, min(_BLOCK_ROWS, _BLOCK_CELLS // widest)))
    rows = -(-len(ours) // blocks)
    stripes = [_Stripe(trees[i::threads], weight, owners, len(theirs), rows) for i in range(threads)]
    with ThreadPoolExecutor(threads) as pool:
        for start in range(0, len(ours), rows):
            block = out[:, :, start : start + rows]
            data, gaps = stacked(theirs, ours[start : start + rows])
            for part in [pool.submit(stripe.values, data, gaps, block.shape) for stripe in stripes]:
                block += part.result()
