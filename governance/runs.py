"""A run: one stage of one window, evaluated once. A later run of the same is a revision, and replaces nothing."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from governance.findings import Finding, Status
from governance.stats.movement import Signal
from governance.summaries.reference import Key
from governance.summaries.summary import Summary, Version
from governance.windows import Window

Signals = dict[Key, Signal]
Summaries = dict[Version, Summary]


class Stage(StrEnum):
    INPUTS = "inputs"
    OUTCOMES = "outcomes"
    EXPLANATIONS = "explanations"
    UNCERTAINTY = "uncertainty"  # of intervals that are fitted here, for a model that logs none


ANALYSES = (Stage.EXPLANATIONS, Stage.UNCERTAINTY)  # the stages that need more than the events


@dataclass(frozen=True)
class Run:
    model: str
    stage: Stage
    window: Window
    revision: int
    as_of: datetime  # the time that the run took as the present
    rows: int
    statement: str  # what was read
    digest: str  # of all the data that the stage used
    fingerprint: str  # of the narrow columns among them, which are cheap to read again and compare
    status: Status  # the verdict on its findings as a whole
    provisional: bool
    settings_id: int
    reference_id: int
    id: int = 0  # given by the store


@dataclass(frozen=True)
class Result:
    """What the checks made of one stage of a window."""

    findings: tuple[Finding, ...]
    summaries: Summaries
    signals: Signals  # kept so that later windows can look back over this one
