"""What the model relies on, which features moved its output, and whether it made the logged scores at all."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from math import inf, sqrt

from governance.cases import Origin, scale
from governance.checks.check import Evidence, Measure, Measured, Metric, Probe, estimated
from governance.findings import Finding, Status
from governance.runs import Stage
from governance.stats.base import Estimate
from governance.stats.movement import Signal
from governance.stats.proportions import share
from governance.summaries.attribution import Attribution, Effects, Moments, Replays
from governance.words import counted, listed, number, signed

_CHECK, SHIFT = "attribution", "mean_shap_shift"
_MOST_DIFFERING = 0.01
_LEAST_SHIFT = 0.2  # of the standard deviation of the model's output
_LEAST_OF_OWN, _LEAST_OF_SPREAD = 0.3, 0.1  # of a feature's importance, and of that standard deviation


def attribution(evidence: Evidence) -> Measured:
    now = evidence.summary.attribution
    if now is None or now.origin is None:
        yield Finding(_CHECK, "replay_mismatch_share", None, now.problem if now else "", Status.ERROR)
        return
    yield (replay := _replay(now.replays, now.origin))
    yield _unexplained(now.replays)
    if replay.status is Status.BREACH:
        why = "The contributions would describe a model that did not make these scores."
        yield Finding(_CHECK, SHIFT, None, why, Status.INSUFFICIENT_DATA)
        return
    then = usual(now, evidence.profile.summary.attribution if evidence.profile else None)
    for label, effects in now.effects.items():
        for item in _effects(effects, then.effects[label] if then else None, now.origin, centred=_is_centred(evidence)):
            finding = replace(item if isinstance(item, Finding) else item.finding, class_label=label or None)
            yield finding if isinstance(item, Finding) else replace(item, finding=finding)
    if not (then and now.effects):
        why = (
            "The reference was not scored by this model; adopt one that was."
            if now.effects
            else "Too few events were explained."
        )
        yield Finding(_CHECK, SHIFT, None, why, Status.INSUFFICIENT_DATA)


def usual(now: Attribution, reference: Attribution | None) -> Attribution | None:
    """Return the reference's attribution, if it is of the same model and background."""
    return reference if reference and reference.effects and now.is_like(reference) else None


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    """Order the findings about features by their effect on the model's output. The rest keep their places."""
    found = list(findings)
    shifts = sorted(
        (abs(f.value), f.model_version or "", f.column or "") for f in found if f.metric == SHIFT and f.value
    )
    pulls = {(version, column): size for size, version, column in shifts}
    for check in ("quality", "drift", _CHECK):
        own = {i: pulls.get((f.model_version or "", f.column or "")) for i, f in enumerate(found) if f.check == check}
        places = {place: pull for place, pull in own.items() if pull is not None}
        ordered = [found[place] for place in sorted(places, key=places.__getitem__, reverse=True)]
        for place, finding in zip(places, ordered, strict=True):
            found[place] = finding
    return found


def _is_centred(evidence: Evidence) -> bool:
    """Measured from a sample of the reference, each feature's mean contribution in the reference is nil."""
    spec = evidence.model.explain
    return bool(spec and spec.files and spec.baseline == "reference")


def _replay(replays: Replays, origin: Origin) -> Finding:
    metric, n, differing = "replay_mismatch_share", replays.compared, replays.differing
    if not n:
        reason = "No sampled event has both a logged and a replayed score."
        return Finding(_CHECK, metric, None, reason, Status.INSUFFICIENT_DATA, n=0)
    status, reason = Status.OK, f"All {counted(n, 'sampled score')} are reproduced by {origin.name}."
    if differing:
        status = Status.BREACH if differing / n > _MOST_DIFFERING else Status.WARN
        reason = (
            f"{differing:,} of {counted(n, 'sampled score')} are not reproduced by {origin.name}, and differ by "
            f"{number(replays.gaps / differing)} on average. Another model is live, or it had other inputs."
        )
    elif replays.by_earlier:
        status = Status.WARN
        reason = f"{replays.by_earlier:,} of {counted(n, 'sampled score')} were made by an earlier model file."
    return replace(estimated(_CHECK, metric, share(differing, n), reason), status=status, limit=_MOST_DIFFERING)


def _unexplained(replays: Replays) -> Finding:
    lost, n = replays.unexplained, replays.sampled
    reason = f"Each of the {counted(n, 'sampled event')} has contributions that add up."
    if lost:
        reason = (
            f"{lost:,} of {counted(n, 'sampled event')} cannot be scored, or have contributions that do not add up."
        )
    status = Status.ERROR if lost == n else Status.WARN if lost / n > _MOST_DIFFERING else Status.INFO
    return replace(estimated(_CHECK, "unexplained_share", share(lost, n), reason), status=status)


def _effects(now: Effects, then: Effects | None, origin: Origin, *, centred: bool) -> Iterator[Finding | Probe]:
    unit, shifts = scale(origin.output), {}
    spread = sqrt(then.together.variance(then.together.mean)) if then else 0.0
    for name, own in now.features.items():
        before = then.features.get(name) if then else None
        against = f", against {number(before.size)} in the reference" if before else ""
        reason = f"{name} moves an event's {unit} by {number(own.size)} on average{against}."
        size = estimated(_CHECK, "mean_abs_shap", own.importance(), reason, name)
        shifts[name] = _shift(own, before)
        moved = estimated(
            _CHECK, SHIFT, shifts[name], f"{name} {_moved(shifts[name].value, unit)} since the reference.", name
        )
        if before is None or not spread:
            yield from (size, moved) if centred else (size,)
            continue
        variance = max(own.variance(own.mean), before.variance(before.mean))
        yield Probe(moved, Signal(shifts[name].value, 0.0, own.n, variance, before.n), _LEAST_SHIFT * spread)
        variance = max(own.variance(own.size), before.variance(before.size))
        least = max(_LEAST_OF_OWN * before.size, _LEAST_OF_SPREAD * spread)
        yield Probe(size, Signal(own.size, before.size, own.n, variance, before.n), least, shown=lambda x: max(x, 0.0))
    if then:
        total = _shift(now.together, then.together)
        leading = sorted(shifts, key=lambda name: -abs(shifts[name].value))[:3]
        parts = listed([f"{name} ({signed(shifts[name].value)})" for name in leading])
        reason = f"Since the reference, the features together {_moved(total.value, unit)}. The largest parts: {parts}."
        yield estimated(_CHECK, "mean_output_shift", total, reason)


def _shift(now: Moments, then: Moments | None) -> Estimate:
    centre, variance, n = (then.mean, then.variance(then.mean), then.n) if then else (0.0, 0.0, inf)
    return Estimate.normal(now.mean - centre, sqrt(now.variance(now.mean) / now.n + variance / n), now.n)


def _moved(by: float, unit: str) -> str:
    return f"{'raised' if by > 0 else 'lowered'} the mean {unit} by {number(abs(by))}" if by else "moved nothing"


_SOURCE = "Lundberg and Lee (2017), with interventional expectations"
_METRICS = (
    Metric(
        "replay_mismatch_share",
        "Scores not reproduced",
        "Share of sampled events whose logged score differs from the one that the model gives for their inputs.",
        "higher",
        "1% of sampled events",
        "share",
    ),
    Metric(
        "unexplained_share",
        "Not explained",
        "Share of sampled events that the model cannot score, or whose contributions do not add up to its output.",
        "higher",
        unit="share",
    ),
    Metric(
        "mean_abs_shap",
        "Importance",
        "A feature's mean absolute SHAP value, on the scale of the model's output.",
        "either",
        "30% of its importance, and 0.1 standard deviations of the model's output",
        source=_SOURCE,
    ),
    Metric(
        SHIFT,
        "Effect on the mean score",
        "The change in a feature's mean SHAP value since the reference. Over all features these add up.",
        "either",
        "0.2 standard deviations of the model's output",
        source=_SOURCE,
    ),
    Metric("mean_output_shift", "Move of the mean score", "The sum of all the features' effects.", "either"),
)
MEASURES = (Measure(_CHECK, Stage.EXPLANATIONS, attribution, _METRICS),)
