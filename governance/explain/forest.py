"""Send each tree down the cheapest exact route."""

from collections.abc import Sequence

import numpy as np

from governance.explain.records import Floats
from governance.explain.trees import Ints, Tree
from governance.explain.walk import walk


def forest_values(
    trees: Sequence[Tree], weight: float, owners: Ints, ours: Floats, theirs: Floats, out: Floats
) -> None:
    data = np.ascontiguousarray(np.hstack([theirs.T, ours.T]))
    gaps = np.isnan(data).any(axis=1)
    for tree in trees:
        players = owners[np.maximum(tree.column, 0)]
        walk(tree, players, tree.goes_left(data, gaps), len(theirs), weight / len(theirs), out[tree.output])
