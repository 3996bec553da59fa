"""The compiled routes to the values that walk.py defines. Plain loops keep the first compilation short."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from governance.explain.records import Floats
from governance.explain.trees import Bools, Ints

Codes = NDArray[np.uint32]
F = TypeVar("F", bound=Callable[..., Any])


# Nothing here allocates or is called from C. Leaving out the code for that shortens the first compilation.
_LEAN = {"_nrt": False, "no_cfunc_wrapper": True}


def _compiled(function: F) -> F:
    try:
        return cast(F, numba.njit(nogil=True, cache=True, **_LEAN)(function))
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return cast(F, numba.njit(nogil=True, **_LEAN)(function))


def _part(function: F) -> F:
    """Compile a function that only compiled code calls."""
    return cast(F, register_jitable(**_LEAN)(function))


@_part
def _clear(cells: Floats, count: int) -> None:
    for i in range(count):
        cells[i] = 0


@_part
def _renumber(codes: Codes, count: int, seen: Codes, distinct: Codes) -> int:
    """Replace each code by its place in `distinct`, and return how many there are. `seen` starts and ends as zeros."""
    found = 0
    for i in range(count):
        code = codes[i]
        if not seen[code]:
            distinct[found] = code
            found += 1
            seen[code] = found
        codes[i] = seen[code] - 1
    for i in range(found):
        seen[distinct[i]] = 0
    return found


@_part
def _patterns(turns: NDArray[np.uint8], nodes: Ints, pattern: Codes) -> None:
    """Give each row a bit for each of `nodes`, which is set if it goes left there."""
    for row in range(turns.shape[1]):
        pattern[row] = 0
    for bit in range(len(nodes)):
        turn, flag = turns[nodes[bit]], np.uint32(1 << bit)
        for row in range(len(turn)):
            pattern[row] |= turn[row] * flag


@_part
def _failures(patterns: Codes, count: int, path: int, wanted: int, slots: Ints, fails: Codes) -> None:
    """Give each pattern a bit for each player at one of whose splits it leaves a leaf's path."""
    for i in range(count):
        fails[i] = 0
    for bit in range(len(slots)):
        if path >> bit & 1:
            flag = np.uint32(1 << slots[bit])
            for i in range(count):
                fails[i] |= ((patterns[i] ^ wanted) >> bit & 1) * flag


@_part
def _answer(
    sets: Codes,
    kinds: int,
    masses: Floats,
    their_kinds: int,
    width: int,
    shares: Floats,
    sizes: Codes,
    theirs: Codes,
    answers: Floats,
) -> None:
    """Find what a leaf gives each player, for each set of failed players. `masses` weighs the background's sets."""
    for x in range(kinds):
        sizes[x] = 0
        for slot in range(width):
            answers[slot * kinds + x] = 0
            sizes[x] += sets[x] >> slot & 1
    for x in range(kinds):
        # The leaf is in reach only if no player is failed by both rows.
        matches = 0
        for z in range(their_kinds):
            theirs[matches] = z
            matches += not sets[x] & sets[z]
        loss = 0.0
        for i in range(matches):
            z = theirs[i]
            loss += masses[z] * shares[sizes[x], sizes[z]]
            gain = masses[z] * shares[sizes[z], sizes[x]]
            for slot in range(width):
                answers[slot * kinds + x] += gain * (sets[z] >> slot & 1)
        for slot in range(width):
            answers[slot * kinds + x] -= loss * (sets[x] >> slot & 1)


@_part
def _add(sums: Floats, count: int, cells: Floats, places: Codes) -> None:
    for i in range(count):
        sums[i] += cells[places[i]]


@_compiled
def look_up(
    turns: NDArray[np.uint8],
    background: int,
    nodes: Ints,
    slots: Ints,
    players: Ints,
    paths: Ints,
    values: Floats,
    shares: Floats,
    seen: Codes,
    codes: Codes,
    floats: Floats,
    answers: Floats,
    out: Floats,
) -> None:
    """Add a group of leaves to out[player, row], working once for each pattern of turns that occurs.

    A row's pattern has a bit for each of `nodes`, whose player is `players[slots]`. For each leaf, `paths` holds the
    bits on its path and the turns that lead to it. The leaf cares only about the set of players that a row fails.
    """
    rows, width = turns.shape[1], len(players)
    pattern, patterns, fails, sets = codes[0], codes[1], codes[2], codes[3]
    counts, masses, table = floats[0], floats[1], floats[2:]
    _patterns(turns, nodes, pattern)
    count = _renumber(pattern, rows, seen, patterns)
    _clear(counts, count)
    for slot in range(width):
        _clear(table[slot], count)
    for row in range(background):
        counts[pattern[row]] += 1

    for leaf in range(len(values)):
        _failures(patterns, count, paths[leaf, 0], paths[leaf, 1], slots, fails)
        kinds = _renumber(fails, count, seen, sets)
        _clear(masses, kinds)
        their_kinds = 0  # the background's rows come first, and so do their sets
        for i in range(count):
            if counts[i]:
                masses[fails[i]] += counts[i] * values[leaf]
                their_kinds = max(their_kinds, fails[i] + 1)
        _answer(sets, kinds, masses, their_kinds, width, shares, codes[4], codes[5], answers)
        for slot in range(width):
            _add(table[slot], count, answers[slot * kinds :], fails)

    for slot in range(width):
        _add(out[players[slot]], rows - background, table[slot], pattern[background:])


@_compiled
def walk(  # noqa: C901  (a search with its own stack, as Numba cannot cache a recursive function)
    left: Ints,
    right: Ints,
    players: Ints,
    values: Floats,
    turns: Bools,
    theirs: Ints,
    everyone: Ints,
    shares: Floats,
    stack: Ints,
    sides: Ints,
    out: Floats,
) -> None:
    """Add a tree to out[player, row], at any depth. The background travels 64 rows at a time, as a word's bits.

    `sides[0]` says where each player is taken from: 1 the event, -1 the background, 0 undecided. `sides[1]` lists
    the decided players in order.
    """
    side, trail = sides[0], sides[1]
    for row in range(out.shape[1]):
        for word in range(len(everyone)):
            node, rows, a, b, top = 0, everyone[word], 0, 0, 0
            while True:
                while left[node] >= 0:
                    player = players[node]
                    if turns[node, row]:
                        near, far, apart = left[node], right[node], rows & ~theirs[word, node]
                    else:
                        near, far, apart = right[node], left[node], rows & theirs[word, node]
                    node = near
                    if not apart or side[player] > 0:
                        continue
                    if apart != rows:
                        stack[top, 0], stack[top, 1], stack[top, 2], stack[top, 3] = near, rows ^ apart, a + b, -1
                        top += 1
                    if not side[player]:
                        stack[top, 0], stack[top, 1], stack[top, 2], stack[top, 3] = near, apart, a + b, player
                        top += 1
                        side[player], trail[a + b] = -1, player
                        b += 1
                    node, rows = far, apart
                mass = 0
                while rows:
                    rows &= rows - 1
                    mass += 1
                gain, loss = mass * values[node] * shares[a, b], mass * values[node] * shares[b, a]
                for i in range(a + b):
                    out[trail[i], row] += gain if side[trail[i]] > 0 else -loss
                top -= 1
                while a + b > (stack[top, 2] if top >= 0 else 0):
                    player = trail[a + b - 1]
                    a, b = a - (side[player] > 0), b - (side[player] < 0)
                    side[player] = 0
                if top < 0:
                    break
                node, rows, player = stack[top, 0], stack[top, 1], stack[top, 3]
                if player >= 0:
                    side[player], trail[a + b] = 1, player
                    a += 1
