"""Interventional SHAP values of one tree, from the definition, in plain Python.

Mix an event with one background row. A leaf is reached if the `a` features on whose splits only the event takes
its path come from the event, and the `b` on which only the background row does come from that row. In this game
each of the `a` gains (a-1)! b! / (a+b)! of the leaf's value, and each of the `b` loses a! (b-1)! / (a+b)!.
"""

from collections.abc import Sequence
from functools import cache
from math import comb

import numpy as np

from governance.explain.records import Floats
from governance.explain.trees import Bools, Ints, Tree, stacked


@cache
def share(a: int, b: int) -> float:
    """Return (a-1)! b! / (a+b)!."""
    return 1 / (a * comb(a + b, a)) if a else 0.0


def add_values(trees: Sequence[Tree], weight: float, owners: Ints, ours: Floats, theirs: Floats, out: Floats) -> None:
    """Add to out[output, feature, row], for rows `ours` against the background `theirs`."""
    data, gaps = stacked(theirs, ours)
    for tree in trees:
        turns = tree.goes_left(data, gaps)
        _walk(tree, tree.players(owners), turns, len(theirs), weight / len(theirs), out[tree.output])


def _walk(tree: Tree, players: Ints, turns: Bools, background: int, weight: float, out: Floats) -> None:
    """Add to out[player, row]. Background rows travel together, as the bits of one integer, until they part."""
    left, right, value, player = (array.tolist() for array in (tree.left, tree.right, tree.value * weight, players))
    theirs = [int.from_bytes(bits, "little") for bits in np.packbits(turns[:, :background], axis=1, bitorder="little")]

    def visit(node: int, rows: int, ours: tuple[int, ...], others: tuple[int, ...]) -> tuple[float, float]:
        """Return what the leaves below give each player in `ours`, and take from each in `others`."""
        if left[node] < 0:
            mass = value[node] * rows.bit_count()
            return mass * share(len(ours), len(others)), mass * share(len(others), len(ours))
        near, far = (left[node], right[node]) if mine[node] else (right[node], left[node])
        if (who := player[node]) in ours:
            return visit(near, rows, ours, others)
        along = rows & (theirs[node] if mine[node] else ~theirs[node])
        gain, loss = visit(near, along, ours, others) if along else (0.0, 0.0)
        if not (apart := rows ^ along):
            return gain, loss
        if who in others:
            far_gain, far_loss = visit(far, apart, ours, others)
            return gain + far_gain, loss + far_loss
        near_gain, near_loss = visit(near, apart, (*ours, who), others)
        far_gain, far_loss = visit(far, apart, ours, (*others, who))
        sums[who] += near_gain - far_loss
        return gain + near_gain + far_gain, loss + near_loss + far_loss

    for row in range(out.shape[1]):
        mine, sums = turns[:, background + row].tolist(), [0.0] * len(out)
        visit(0, (1 << background) - 1, (), ())
        out[:, row] += sums
