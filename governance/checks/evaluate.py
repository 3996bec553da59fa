"""Running a stage's checks on one window, and learning their ordinary movement from a reference."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from governance.checks import quality
from governance.checks.catalogue import CHECKS
from governance.checks.check import Evidence, Probe, isolated
from governance.checks.judge import Verdict, judge
from governance.config import Model
from governance.findings import Finding, Status
from governance.runs import Result, Signals, Stage, Summaries
from governance.stats import movement
from governance.summaries.reference import Key, Reference
from governance.summaries.summary import Version

# However long a window is, and in a one-off check, a healthy model breaches at most this often.
MOST_FALSE_ALARMS = 0.01
_MOSTLY_LABELLED = 0.99


@dataclass(frozen=True)
class Setting:
    """What a window is judged against."""

    model: Model
    reference: Reference | None
    alpha: float = MOST_FALSE_ALARMS  # the chance of any false breach in this window
    seasons: Mapping[str, int] = field(default_factory=dict)
    history: Sequence[Signals] = ()  # of the windows before, latest first
    unplaceable: int = 0


def stages(model: Model) -> list[Stage]:
    return [Stage.INPUTS, Stage.OUTCOMES] if model.columns.score and model.columns.label else [Stage.INPUTS]


def evaluate(stage: Stage, summaries: Summaries, setting: Setting) -> Result:
    measured = list(_measure(stage, summaries, setting))
    tests = Counter(item.finding.check for _, item in measured if isinstance(item, Probe))
    signals: Signals = {}
    verdicts: dict[tuple[Version, object], Verdict] = {}
    for version, item in measured:
        if isinstance(item, Finding):
            verdict = Verdict(item, 0.0)
        elif _awaits_labels(summaries, version):
            verdict = Verdict(_withheld(item.finding), 0.0)
        else:
            key = item.key(version)
            alpha = min(setting.alpha, MOST_FALSE_ALARMS) * CHECKS[key.check].weight / tests[key.check]
            signals[key], verdict = _judge(item, key, alpha, setting)
        subject = version, verdict.finding.subject
        verdicts[subject] = min(verdicts.get(subject, verdict), verdict, key=_severity)
    findings = tuple(
        _finished(verdict.finding, version, _awaits_labels(summaries, version))
        for (version, _), verdict in verdicts.items()
    )
    return Result(findings, summaries, signals)


def learn(windows: Iterable[tuple[Summaries, Setting]]) -> dict[Key, movement.Movement]:
    """Learn each signal's ordinary movement from the reference's own windows, in order."""
    seen: defaultdict[Key, list[tuple[movement.Signal, float, Mapping[str, int]]]] = defaultdict(list)
    for summaries, setting in windows:
        for stage in stages(setting.model):
            for version, item in _measure(stage, summaries, setting):
                if isinstance(item, Probe) and not (stage is Stage.OUTCOMES and _awaits_labels(summaries, version)):
                    seen[item.key(version)].append((item.signal, item.least, {} if item.anchored else setting.seasons))
    learned = {}
    for key, found in seen.items():
        signals, leasts, seasons = zip(*found, strict=True)
        cycles = {name: np.array([places[name] for places in seasons]) for name in seasons[0]}
        learned[key] = movement.learn(signals, cycles, float(np.median(leasts)))
    return {key: moved for key, moved in learned.items() if moved is not None}


def _measure(stage: Stage, summaries: Summaries, setting: Setting) -> Iterator[tuple[Version, Finding | Probe]]:
    reference = setting.reference
    if stage is Stage.INPUTS:
        rows = sum(summary.inputs.rows for summary in summaries.values() if summary.inputs)
        yield from ((None, item) for item in quality.traffic(rows, setting.unplaceable, reference))
    for check in (check for check in CHECKS.values() if stage in check.measures):
        headline = check.metrics[0].name
        if not summaries and check is not quality.CHECK:
            yield None, Finding(check.name, headline, None, "There are no events.", Status.INSUFFICIENT_DATA, n=0)
        for version, summary in summaries.items():
            evidence = Evidence(setting.model, version, summary, reference.profile(version) if reference else None)
            yield from ((version, item) for item in isolated(check.measures[stage](evidence), check.name, headline))


def _judge(probe: Probe, key: Key, alpha: float, setting: Setting) -> tuple[movement.Signal, Verdict]:
    """Return the signal with its calendar effect allowed for, as later windows need it, and the verdict."""
    like = key._replace(metric=probe.moves_like) if probe.moves_like else key
    learned = setting.reference.movement(like) if setting.reference else None
    if learned and not probe.anchored:
        expected = probe.signal.expected + learned.usual(setting.seasons)
        probe = replace(probe, signal=replace(probe.signal, expected=expected))
    return probe.signal, judge(probe, [signals.get(key) for signals in setting.history], learned, alpha)


def _awaits_labels(summaries: Summaries, version: Version) -> bool:
    outcomes = summaries[version].outcomes if version in summaries else None
    return outcomes is not None and outcomes.unknown > (1 - _MOSTLY_LABELLED) * outcomes.rows


def _withheld(finding: Finding) -> Finding:
    reason = f"{finding.reason} Some outcomes are not known yet, and those known first are seldom typical."
    return replace(finding, status=min(finding.status, Status.INSUFFICIENT_DATA, key=lambda s: s.rank), reason=reason)


def _severity(verdict: Verdict) -> tuple[int, float]:
    return verdict.finding.status.rank, -verdict.strain


def _finished(finding: Finding, version: Version, provisional: bool) -> Finding:
    """Stamp a finding, and leave in it only numbers that JSON and SQL can hold. One without a value never passes."""
    value, lower, upper, limit = (
        float(x) if x is not None and math.isfinite(x) else None
        for x in (finding.value, finding.lower, finding.upper, finding.limit)
    )
    undefined = finding.value is not None and math.isnan(finding.value) and finding.status in (Status.OK, Status.INFO)
    return replace(
        finding,
        value=value,
        lower=lower,
        upper=upper,
        limit=limit,
        n=None if finding.n is None else int(finding.n),
        status=Status.INSUFFICIENT_DATA if undefined else finding.status,
        model_version=version,
        provisional=provisional,
    )
