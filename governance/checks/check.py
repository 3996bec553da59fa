"""What a check is: a function from evidence to findings, with a catalogue entry for each of its metrics."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from governance.checks.ripeness import Ripeness
from governance.config import Model
from governance.errors import explained
from governance.findings import Finding, Status
from governance.runs import Stage
from governance.stats.base import Estimate
from governance.stats.movement import SPANS, Signal
from governance.summaries.reference import Key, Profile
from governance.summaries.summary import Summary, Version


@dataclass(frozen=True)
class Evidence:
    """One model version in one window."""

    model: Model
    version: Version
    summary: Summary
    profile: Profile | None  # the reference, if there is one
    segment: str | None = None  # the one that the summaries here are of, if they are not of all events
    ripeness: Ripeness = field(default_factory=Ripeness)
    earlier: Sequence[Summary] = ()  # the final outcomes of the windows before, latest first

    @property
    def own_profile(self) -> Profile | None:
        """The reference for scores and outcomes, which one version cannot borrow from another."""
        return self.profile if self.profile and self.profile.version == self.version else None

    def within(self, segment: str) -> "Evidence":
        return replace(
            self,
            segment=segment,
            summary=self.summary.segments[segment],
            profile=self.profile.segments.get(segment) if self.profile else None,
            earlier=[summary.segments.get(segment, Summary()) for summary in self.earlier],
        )


@dataclass(frozen=True)
class Probe:
    """A finding that awaits its verdict, with the signal to judge it by.

    Several probes may share a subject if their parts differ, like the levels of one column. The worst is reported.
    """

    finding: Finding  # a status set here is the best that it can get
    signal: Signal
    least: float  # the least deviation that matters, in the signal's units
    sides: tuple[int, ...] = (1, -1)  # the directions that can breach
    warns_both_ways: bool = False  # the other direction is worth a warning
    part: str = ""
    enough: float = 30  # the signal's n, over one window or several, below which it cannot pass
    anchored: bool = False  # `expected` is the truth, so a deviation is a fault even if the reference had it too
    negligible: bool = False  # the check has seen that the change is too small to matter in the column's own units
    early: bool = False  # it can be judged while labels are still arriving
    tries: int = 1  # the signal is the most extreme of this many
    spans: tuple[int, ...] = SPANS  # the numbers of windows to look back over
    moves_like: str | None = None  # a metric in the same units, whose ordinary movement stands in for this one's
    # For a share of a column's values, which come in spells if the column's location moves much between windows:
    # the power of that movement that it shares. A tail has 1. A narrow band has 2, as either move empties it.
    clumps: int = 0
    pooled: Callable[[float], str] | None = None  # a clause that tells of the signal's value over several windows
    shown: Callable[[float], float] = float  # from the signal's units to the finding's

    @property
    def looks(self) -> int:
        """The chances that it has to breach in one window, which share its part of the budget."""
        return len(self.sides) * self.tries * len(self.spans)

    def key(self, version: Version) -> Key:
        f = self.finding
        return Key(f.check, f.metric, f.column, f.segment, f.class_label, version, self.part)


Measured = Iterable[Finding | Probe]


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    meaning: str
    worse: Literal["higher", "lower", "either"]
    tolerance: str = ""  # the least effect that breaches; empty for a metric that is described and not judged
    unit: Literal["number", "share", "count"] = "number"
    source: str = ""

    @property
    def description(self) -> str:
        return f"{self.meaning} Source: {self.source}." if self.source else self.meaning


@dataclass(frozen=True)
class Measure:
    """A part of a check, with the metrics that it reports."""

    check: str
    stage: Stage
    function: Callable[[Evidence], Measured]
    metrics: tuple[Metric, ...]
    applies: Callable[[Model], bool] = lambda _: True
    by_segment: bool = False  # it is also taken on each segment


def binary(model: Model) -> bool:
    return model.task == "binary"


def gives_probabilities(model: Model) -> bool:
    return binary(model) and model.score_kind != "raw"


def estimated(check: str, metric: str, estimate: Estimate, reason: str, column: str | None = None) -> Finding:
    """Make a finding of a value that has an interval."""
    value, lower, upper = estimate.value, estimate.lower, estimate.upper
    return Finding(check, metric, value, reason, column=column, lower=lower, upper=upper, n=estimate.n)


def isolated(measured: Measured, check: str, metric: str, column: str | None = None) -> Measured:
    """Turn a failure into a finding, so that it costs other columns and checks nothing."""
    try:
        yield from measured
    except Exception as error:
        yield Finding(check, metric, None, str(explained(error, f"The {check} check")), Status.ERROR, column)
