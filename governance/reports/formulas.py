"""A calibration map as JSON and as SQL, for whoever deploys it."""

from itertools import pairwise
from typing import Any

import numpy as np

from governance.stats.recalibration import FARTHEST, NEAREST, WHOLE, Kind, Knots, Map, Sigmoid


def as_json(mapping: Map) -> dict[str, Any]:
    if isinstance(mapping, Knots):
        return {"scores": mapping.scores.tolist(), "probabilities": mapping.probabilities.tolist()}
    return {"intercept": mapping.intercept, "slope": mapping.slope}


def as_sql(mapping: Map, column: str, kind: Kind) -> str:
    """Write an expression of a quoted column. A missing or impossible score gives NULL."""
    branches = _lines(mapping, column) if isinstance(mapping, Knots) else _curve(mapping, column)
    if kind in WHOLE:
        branches.insert(0, f"WHEN {column} < 0 OR {column} > {WHOLE[kind]:g} THEN NULL")
    return "\n  ".join(["CASE", *branches]) + "\nEND"


def _lines(knots: Knots, column: str) -> list[str]:
    points = list(zip(knots.scores.tolist(), knots.probabilities.tolist(), strict=True))
    between = (
        f"WHEN {column} < {_real(x1)} THEN {_real(y0)} + {_real((y1 - y0) / (x1 - x0))} * ({column} - {_real(x0)})"
        for (x0, y0), (x1, y1) in pairwise(points)
    )
    (least, low), (most, high) = points[0], points[-1]
    return [
        f"WHEN {column} < {_real(least)} THEN {_real(low)}",
        *between,
        f"WHEN {column} >= {_real(most)} THEN {_real(high)}",
    ]


def _curve(curve: Sigmoid, column: str) -> list[str]:
    """The ends come first, so that LN never meets 0 and EXP never overflows."""
    branches, log_odds = [], column
    if whole := WHOLE.get(curve.kind):
        ends = NEAREST * whole, (1 - NEAREST) * whole
        low, high = curve(np.array(ends)).tolist()
        branches += [
            f"WHEN {column} <= {_real(ends[0])} THEN {_real(low)}",
            f"WHEN {column} >= {_real(ends[1])} THEN {_real(high)}",
        ]
        log_odds = f"LN({column} / ({whole:g}e0 - {column}))"  # the exponent keeps MySQL from dividing decimals
    line = f"{_real(curve.intercept)} + {_real(curve.slope)} * {log_odds}"
    return [
        *branches,
        f"WHEN {line} < {_real(-FARTHEST)} THEN {_real(NEAREST)}",
        f"WHEN {line} > {_real(FARTHEST)} THEN {_real(1 - NEAREST)}",
        f"ELSE 1.0 / (1.0 + EXP(-({line})))",
    ]


def _real(value: float) -> str:
    """Brackets keep two minus signs from meeting, which would start a comment."""
    return f"({value!r})" if value < 0 else repr(value)
