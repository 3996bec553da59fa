"""What a check is: a function from evidence to findings, with a catalogue entry for each of its metrics."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from governance.config import Model
from governance.findings import Finding
from governance.runs import Stage
from governance.stats.movement import Signal
from governance.summaries.reference import Profile
from governance.summaries.summary import Summary, Version


@dataclass(frozen=True)
class Evidence:
    """One model version in one window."""

    model: Model
    version: Version
    summary: Summary
    profile: Profile | None  # the reference, if there is one

    @property
    def own_profile(self) -> Profile | None:
        """The reference for scores and outcomes, which one version cannot borrow from another."""
        return self.profile if self.profile and self.profile.version == self.version else None


@dataclass(frozen=True, slots=True)
class Probe:
    """A finding that awaits its verdict, with the signal to judge it by.

    Several probes may share a subject if their parts differ, like the levels of one column. The worst is reported.
    """

    finding: Finding
    signal: Signal
    least: float  # the least deviation that matters, in the signal's units
    sides: tuple[int, ...] = (1, -1)  # the directions that can breach
    part: str = ""
    enough: float = 30  # the signal's n, over one window or several, below which it cannot pass
    anchored: bool = False  # `expected` is the truth, so a deviation is a fault even if the reference had it too
    negligible: bool = False  # the check has seen that the change is too small to matter in the column's own units
    tries: int = 1  # the signal is the most extreme of this many
    shown: Callable[[float], float] = float  # from the signal's units to the finding's


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    meaning: str
    worse: Literal["higher", "lower", "either"]
    tolerance: str = ""  # the least effect that breaches; empty for a metric that is described and not judged
    unit: Literal["number", "share", "count"] = "number"
    source: str = ""


@dataclass(frozen=True)
class Check:
    name: str
    question: str
    advice: str  # what to do about a breach
    stage: Stage
    weight: float  # its part of a model's false-alarm budget
    measure: Callable[[Evidence], Iterable[Finding | Probe]]
    metrics: tuple[Metric, ...]
