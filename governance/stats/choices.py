"""The words for intervals and decisions. The configuration uses them, and must load without SciPy."""

from typing import Literal

# Only an interval for an outcome, or a set of classes, has a coverage that labels can show.
Target = Literal["probability", "mean", "outcome", "class"]
Policy = Literal["point", "mass", "interval"]
Ranking = Literal["z", "mass"]

MASS_LEVEL = 0.3
TOP = 100
