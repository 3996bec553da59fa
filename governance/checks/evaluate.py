"""Running a stage's checks on one window, and learning their ordinary movement from a reference."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from governance.checks import limits, quality, segments
from governance.checks.catalogue import MEASURES, budget
from governance.checks.check import Evidence, Measure, Measured, Probe, isolated
from governance.checks.gross import unexcused
from governance.checks.judge import Verdict, judge
from governance.checks.ripeness import Ripeness
from governance.checks.sensitivity import Sensitivity, sensitivity
from governance.config import Model, Monitored
from governance.findings import Finding, Status
from governance.runs import Result, Signals, Stage, Summaries
from governance.stats import movement
from governance.stats.base import changed
from governance.summaries.reference import Key, Reference
from governance.summaries.summary import Summary, Version

# However long a window is, and in a one-off check, a healthy model breaches at most this often.
MOST_FALSE_ALARMS = 0.01


@dataclass(frozen=True)
class Setting:
    """What a window is judged against."""

    model: Model
    reference: Reference | None
    alpha: float = MOST_FALSE_ALARMS  # the chance of any false breach in this window
    seasons: Mapping[str, int] = field(default_factory=dict)
    history: Sequence[Signals] = ()  # of the windows before, latest first
    earlier: Sequence[Summaries] = ()  # their final outcomes, likewise
    ripeness: Ripeness = field(default_factory=Ripeness)
    unplaceable: int = 0


@dataclass(frozen=True, slots=True)
class _Series:
    """One signal in the windows before, looked up only as far back as it is read, which is seldom over a week."""

    windows: Sequence[Signals]
    key: Key

    def __iter__(self) -> Iterator[movement.Signal | None]:
        return (signals.get(self.key) for signals in self.windows)


def stages(model: Model) -> list[Stage]:
    """Return the stages that need the events alone."""
    return [Stage.INPUTS, Stage.OUTCOMES] if model.columns.outputs and model.columns.label else [Stage.INPUTS]


def evaluate(stage: Stage, summaries: Summaries, setting: Setting) -> Result:
    measured = list(_measure(stage, summaries, setting))
    alphas = _alphas((item for _, item in measured), setting)
    signals: Signals = {}
    verdicts: dict[tuple[Version, object], Verdict] = {}
    for version, item in measured:
        if isinstance(item, Finding):
            verdict = Verdict(item)
        elif setting.ripeness.pending and not item.early:
            verdict = Verdict(_withheld(item.finding, setting.ripeness.pending))
        else:
            key = item.key(version)
            probe, learned = _in_season(item, key, setting)
            history = _Series(setting.history, key)
            verdict = judge(probe, history, learned, alphas[key.check])
            if isinstance(setting.model, Monitored):
                verdict = unexcused(verdict, probe, history, learned, setting.model.window.nominal)
            signals[key] = changed(probe.signal, strain=verdict.strain, age=verdict.age)
        subject = version, verdict.finding.subject
        verdicts[subject] = min(verdicts[subject], verdict, key=_severity) if subject in verdicts else verdict
    provisional = setting.ripeness.pending is not None
    findings = tuple(_finished(verdict.finding, version, provisional) for (version, _), verdict in verdicts.items())
    return Result(limits.applied(findings, setting.model), summaries, signals)


def sensitivities(stage: Stage, summaries: Summaries, setting: Setting) -> Iterator[Sensitivity]:
    """Say how large a change each test would find, in windows like this one."""
    probes = [(version, item) for version, item in _measure(stage, summaries, setting) if isinstance(item, Probe)]
    alphas = _alphas((probe for _, probe in probes), setting)
    for version, probe in probes:
        yield sensitivity(*_in_season(probe, probe.key(version), setting), alphas[probe.finding.check])


def learn(windows: Iterable[tuple[Stage, Summaries, Setting]]) -> dict[Key, movement.Movement]:
    """Learn each signal's ordinary movement from the reference's own windows, in order."""
    seen: defaultdict[Key, list[tuple[movement.Signal, float, Mapping[str, int]]]] = defaultdict(list)
    for stage, summaries, setting in windows:
        for version, item in _measure(stage, summaries, setting):
            if isinstance(item, Probe) and not setting.ripeness.pending:
                seen[item.key(version)].append((item.signal, item.least, {} if item.anchored else setting.seasons))
    learned = {}
    for key, found in seen.items():
        signals, leasts, seasons = zip(*found, strict=True)
        cycles = {name: np.array([places[name] for places in seasons]) for name in seasons[0]}
        learned[key] = movement.learn(signals, cycles, float(np.median(leasts)))
    return {key: moved for key, moved in learned.items() if moved is not None}


def _measure(stage: Stage, summaries: Summaries, setting: Setting) -> Iterator[tuple[Version, Finding | Probe]]:
    model, reference = setting.model, setting.reference
    measures = [measure for measure in MEASURES if measure.stage is stage and measure.applies(model)]
    if stage is Stage.INPUTS:
        rows = sum(summary.inputs.rows for summary in summaries.values() if summary.inputs)
        yield from ((None, item) for item in quality.traffic(rows, reference))
        yield from ((None, item) for item in quality.timeless(setting.unplaceable, rows, setting.history))
        if reference:
            yield from ((None, item) for item in segments.traffic(summaries, model, reference))
    if not summaries:
        for check, metric in {m.check: m.metrics[0].name for m in reversed(measures) if m.check != "quality"}.items():
            yield None, Finding(check, metric, None, "There are no events.", Status.INSUFFICIENT_DATA, n=0)
    for version, summary in summaries.items():
        earlier = [window.get(version, Summary()) for window in setting.earlier]
        profile = reference.profile(version) if reference else None
        evidence = Evidence(model, version, summary, profile, None, setting.ripeness, earlier)
        for measure in measures:
            yield from ((version, item) for item in _take(measure, evidence))
            for segment in summary.segments if measure.by_segment else ():
                yield from ((version, _of(segment, item)) for item in _take(measure, evidence.within(segment)))


def _take(measure: Measure, evidence: Evidence) -> Measured:
    return isolated(measure.function(evidence), measure.check, measure.metrics[0].name)


def _of(segment: str, item: Finding | Probe) -> Finding | Probe:
    if isinstance(item, Finding):
        return changed(item, segment=segment)
    return changed(item, finding=changed(item.finding, segment=segment))


def _alphas(measured: Measured, setting: Setting) -> dict[str, float]:
    """Return the chance of a false breach that each test may take, by its check."""
    tests, parts = Counter(item.finding.check for item in measured if isinstance(item, Probe)), budget(setting.model)
    return {check: min(setting.alpha, MOST_FALSE_ALARMS) * parts[check] / count for check, count in tests.items()}


def _in_season(probe: Probe, key: Key, setting: Setting) -> tuple[Probe, movement.Movement | None]:
    """Return the probe with its calendar effect allowed for, as later windows need it, and its ordinary movement."""
    like = key._replace(metric=probe.moves_like) if probe.moves_like else key
    learned = setting.reference.movement(like) if setting.reference else None
    if learned and not probe.anchored:
        expected = probe.signal.expected + learned.usual(setting.seasons)
        probe = changed(probe, signal=changed(probe.signal, expected=expected))
    if learned and probe.clumps and setting.reference:
        moved = setting.reference.movement(key._replace(check="drift", metric="location", part="")) or learned
        learned = changed(learned, clumping=min(moved.variance, 1) ** probe.clumps, persistence=moved.persistence)
    elif learned and key.check == "quality":  # a feed that broke twice in the reference is broken the third time too
        learned = changed(learned, records={})
    return probe, learned


def _withheld(finding: Finding, why: str) -> Finding:
    status = min(finding.status, Status.INSUFFICIENT_DATA, key=lambda status: status.rank)
    return changed(finding, status=status, reason=f"{finding.reason} {why}")


def _severity(verdict: Verdict) -> tuple[int, float]:
    return verdict.finding.status.rank, -verdict.strain


def _finite(number: float | None) -> float | None:
    return float(number) if number is not None and math.isfinite(number) else None


def _finished(finding: Finding, version: Version, provisional: bool) -> Finding:
    """Stamp a finding, and leave in it only numbers that JSON and SQL can hold. One without a value never passes."""
    undefined = finding.value is not None and math.isnan(finding.value) and finding.status in (Status.OK, Status.INFO)
    return changed(
        finding,
        value=_finite(finding.value),
        lower=_finite(finding.lower),
        upper=_finite(finding.upper),
        limit=_finite(finding.limit),
        n=None if finding.n is None else int(finding.n),
        status=Status.INSUFFICIENT_DATA if undefined else finding.status,
        model_version=version,
        provisional=provisional,
    )
