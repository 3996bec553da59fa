"""What a model's events looked like while all was well, and how much they moved from window to window."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from governance.stats.movement import Movement
from governance.summaries.histogram import Histogram
from governance.summaries.inputs import Grids
from governance.summaries.levels import Levels
from governance.summaries.shape import Shape
from governance.summaries.summary import Summary, Version
from governance.windows import Window


class Key(NamedTuple):
    """Names a signal: a finding's subject, and which of its several signals this is."""

    check: str
    metric: str
    column: str | None
    segment: str | None
    class_label: str | None
    version: Version
    part: str


@dataclass(frozen=True)
class Profile:
    """The reference of one model version."""

    version: Version
    grids: Grids
    summary: Summary

    @property
    def rows(self) -> int:
        return self.summary.inputs.rows if self.summary.inputs else 0

    def column(self, name: str) -> Histogram | Levels | None:
        return self.summary.inputs.column(name) if self.summary.inputs else None

    @cached_property
    def segments(self) -> dict[str, "Profile"]:
        return {name: replace(self, summary=part) for name, part in self.summary.segments.items()}

    @cached_property
    def shapes(self) -> dict[str, Shape]:
        """The numeric columns that have values."""
        histograms = self.summary.inputs.numeric if self.summary.inputs else {}
        return {name: Shape(self.grids.numeric[name], counted) for name, counted in histograms.items() if counted.n}


@dataclass(frozen=True)
class Reference:
    origin: str  # the name of its source
    period: Window | None
    profiles: tuple[Profile, ...]
    windows: int = 0  # how many whole windows it spans
    rows_per_window: float | None = None
    movements: dict[Key, Movement] = field(default_factory=dict)

    def profile(self, version: Version) -> Profile:
        """Return a version's own profile. One that has none borrows the largest, which is good for its features."""
        own = [profile for profile in self.profiles if profile.version == version]
        return own[-1] if own else max(self.profiles, key=lambda profile: profile.rows)

    def grids(self, version: Version) -> Grids:
        return self.profile(version).grids

    def movement(self, key: Key) -> Movement | None:
        return self.movements.get(key) or self.movements.get(key._replace(version=self.profile(key.version).version))

    def adopting(self, version: Version, other: "Reference") -> "Reference":
        """Return this reference with one version's profile taken from another."""
        theirs = other.profile(version)
        adopted = replace(theirs, version=version)
        movements = {key: moved for key, moved in self.movements.items() if key.version != version}
        movements |= {k._replace(version=version): m for k, m in other.movements.items() if k.version == theirs.version}
        return replace(self, profiles=(*self.profiles, adopted), movements=movements)
