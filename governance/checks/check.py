"""What a check is: a function from evidence to findings, with a catalogue entry for each of its metrics."""

import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from governance.config import Model
from governance.findings import Finding, Status
from governance.runs import Stage
from governance.stats.base import Estimate
from governance.stats.movement import Signal
from governance.summaries.reference import Key, Profile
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

    finding: Finding  # a status set here is the best that it can get
    signal: Signal
    least: float  # the least deviation that matters, in the signal's units
    sides: tuple[int, ...] = (1, -1)  # the directions that can breach
    warns_both_ways: bool = False  # the other direction is worth a warning
    part: str = ""
    enough: float = 30  # the signal's n, over one window or several, below which it cannot pass
    anchored: bool = False  # `expected` is the truth, so a deviation is a fault even if the reference had it too
    negligible: bool = False  # the check has seen that the change is too small to matter in the column's own units
    tries: int = 1  # the signal is the most extreme of this many
    spans: tuple[int, ...] = (1, 3, 7)  # the numbers of windows to look back over
    moves_like: str | None = None  # a metric in the same units, whose ordinary movement stands in for this one's
    shown: Callable[[float], float] = float  # from the signal's units to the finding's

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


@dataclass(frozen=True)
class Check:
    name: str
    question: str
    advice: str  # what to do about a breach
    weight: float  # its part of a model's false-alarm budget; the weights of all checks add up to at most 1
    measures: Mapping[Stage, Callable[[Evidence], Measured]]
    metrics: tuple[Metric, ...]


def estimated(check: str, metric: str, estimate: Estimate, reason: str, column: str | None = None) -> Finding:
    """Make a finding of a value that has an interval."""
    value, lower, upper = estimate.value, estimate.lower, estimate.upper
    return Finding(check, metric, value, reason, column=column, lower=lower, upper=upper, n=estimate.n)


def isolated(measured: Measured, check: str, metric: str, column: str | None = None) -> Measured:
    """Turn a failure into a finding, so that it costs other columns and checks nothing."""
    try:
        yield from measured
    except Exception as error:
        logging.getLogger(__name__).debug("The %s check failed", check, exc_info=True)
        yield Finding(check, metric, None, f"The {check} check failed ({type(error).__name__}).", Status.ERROR, column)
