"""What a window's explanations come to: sums that add, a tally of the replay, and dots for the charts."""

from dataclasses import dataclass, field, replace

import numpy as np

from governance.cases import Origin
from governance.stats.base import Estimate, Floats
from governance.summaries.algebra import add
from governance.summaries.dots import Dots


@dataclass(frozen=True)
class Moments:
    n: int
    total: float
    absolute: float
    squares: float

    @classmethod
    def of(cls, values: Floats) -> "Moments":
        return cls(values.size, float(values.sum()), float(np.abs(values).sum()), float(np.square(values).sum()))

    @property
    def mean(self) -> float:
        return self.total / self.n

    @property
    def size(self) -> float:
        """The mean absolute value."""
        return self.absolute / self.n

    def variance(self, about: float) -> float:
        """The variance of the values, given their mean, or of their absolute values, given their size."""
        return max(self.squares / self.n - about**2, 0.0)

    def importance(self) -> Estimate:
        return Estimate.normal(self.size, (self.variance(self.size) / self.n) ** 0.5, self.n, least=0.0)


@dataclass(frozen=True)
class Effects:
    """The contributions to one output."""

    features: dict[str, Moments]
    together: Moments  # of each event's sum over the features


@dataclass(frozen=True)
class Replays:
    sampled: int = 0
    compared: int = 0  # those that have both a logged and a replayed score
    differing: int = 0
    gaps: float = 0.0  # summed over those that differ
    by_earlier: int = 0  # those that only a file kept from before reproduces
    unexplained: int = 0  # those that the model cannot score, or whose contributions do not add up


@dataclass(frozen=True)
class Attribution:
    origin: Origin | None = None
    effects: dict[str, Effects] = field(default_factory=dict)  # by class, or under "" for a single output
    replays: Replays = Replays()
    dots: dict[str, Dots] = field(default_factory=dict)  # likewise
    problem: str = ""  # why there is no origin

    def __add__(self, later: "Attribution") -> "Attribution":
        """Dots do not add, nor do the contributions of two models: the later window's stand."""
        standing = later if later.effects or not self.effects else self
        effects = add(self.effects, later.effects) if self.is_like(later) else standing.effects
        return replace(standing, effects=effects, replays=add(self.replays, later.replays))

    def is_like(self, other: "Attribution") -> bool:
        ours, theirs = self.origin, other.origin
        if ours is None or theirs is None:
            return False
        same_model = (ours.digest or ours.name) == (theirs.digest or theirs.name)
        return same_model and (ours.output, ours.background) == (theirs.output, theirs.background)
