"""The course of one breaching subject: when it began, what it belongs with, and when it has recovered."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timedelta

from governance.alerts.observation import Observation, Sign
from governance.config import Monitored
from governance.findings import Finding
from governance.store.incidents import Symptom

_UNFAMILIAR = ("out_of_range_share", "unseen_share")  # a season or a new product does this, with the feed intact
_QUIET = 3  # windows without a breach, after which a symptom no longer explains new ones
FAINT = 2  # times the limit
_CALM = 0.5  # of the limit. Between this and the limit a fault is neither back nor gone, so it cannot flap.
_LINGERING = 4  # times the usual wait, after which staying under the limit is recovery enough


def started(sign: Sign, seen: Observation, earlier: Iterable[Symptom] = ()) -> Symptom:
    """A trouble that comes back is dated from after its `earlier` bouts."""
    start = seen.window.start
    bouts = [min(latest(old), start) for old in earlier if is_same_trouble(old, sign.finding)]
    onset = max([sign.onset or start, *bouts])
    return Symptom(sign.finding, start, start, onset, onset, sign.strain, seen.reference_id, recurring=bool(bouts))


def breached(symptom: Symptom, sign: Sign, seen: Observation) -> Symptom:
    start = seen.window.start
    if start < symptom.last:  # a revision of an older window
        return replace(symptom, first=min(symptom.first, start))
    return replace(
        symptom,
        finding=sign.finding,
        last=start,
        onset=sign.onset or symptom.onset,
        strain=sign.strain,
        reference_id=seen.reference_id,
        since={window: strain for window, strain in symptom.since.items() if window > start},
        cleared="",
    )


def rested(symptom: Symptom, seen: Observation) -> Symptom:
    """Note a window in which the subject did not breach. One that could not judge it changes nothing."""
    start, strain = seen.window.start, seen.relief(symptom.finding)
    if strain is None or start < symptom.last:
        return symptom
    cleared = symptom.cleared
    if strain < _CALM and seen.reference_id != symptom.reference_id:
        version = seen.model.versions.get(symptom.finding.model_version or "")
        reason = (version or seen.model).reference.reason
        cleared = f"A new reference was adopted: {reason}" if reason else "It is within limits of the new reference."
    elif strain < _CALM and start == symptom.first:
        cleared = "The window was revised, and no longer breaches."
    kept = sorted((symptom.since | {start: strain}).items())[-_LINGERING * _patience(symptom, seen.step) :]
    return replace(symptom, since=dict(kept), cleared=cleared)


def has_recovered(symptom: Symptom, step: timedelta) -> bool:
    wait, strains = _patience(symptom, step), list(symptom.since.values())
    calm = len(strains) >= wait and max(strains[-wait:]) < _CALM
    return bool(symptom.cleared) or calm or is_past(symptom, step)


def is_past(symptom: Symptom, step: timedelta) -> bool:
    return len(symptom.since) >= _LINGERING * _patience(symptom, step)


def is_same_trouble(symptom: Symptom, finding: Finding) -> bool:
    """Whether a finding is another view of it: a second metric, a segment, or its column's attribution."""
    own = symptom.finding
    explains = "attribution" in (own.check, finding.check) and finding.column is not None
    alike = own.check == finding.check or explains or (is_drift(own) and is_drift(finding))
    return own.status is finding.status and own.column == finding.column and alike


def began_with(symptom: Symptom, sign: Sign, seen: Observation, *, began: datetime) -> bool:
    """Whether a change started with a symptom that has not passed, in an incident that `began` at some time.

    The longer ago, the less exactly that is known. A second input at fault has to date from the very start, but an
    effect may set in whenever its cause grows.
    """
    onset = sign.onset or seen.window.start
    doubt = (seen.window.start - onset) / 2
    quiet = len(symptom.since) >= _QUIET
    if is_cause(sign.finding, seen.model) or sign.strain >= FAINT:  # a plain start, after the other has stopped
        quiet = quiet or all(each.finding.subject != symptom.finding.subject for each in seen.signs)
    if quiet and symptom.last < onset:
        return False
    if is_cause(symptom.finding, seen.model) and is_cause(sign.finding, seen.model):
        return abs(onset - began) <= 1.5 * seen.step + doubt
    if onset <= began and seen.window.start - began < _QUIET * seen.step:
        return True  # it breached right after the fault began, and chance has dated it earlier
    return any(abs(onset - start) <= 3.5 * seen.step + doubt for start in (symptom.began, symptom.onset))


def accounts_for(symptom: Symptom, sign: Sign, seen: Observation) -> bool:
    """Whether a sign is the score edging over its limit while an input is still at fault. A leap is news."""
    faint = is_drift(sign.finding) and not is_cause(sign.finding, seen.model) and sign.strain < FAINT
    return faint and is_cause(symptom.finding, seen.model) and len(symptom.since) < _QUIET


def is_drift(finding: Finding) -> bool:
    """Whether values have moved, with no sign that the feed is broken or the model harmed."""
    moved = finding.check == "drift" or (finding.check == "attribution" and finding.column is not None)
    return moved or finding.metric in _UNFAMILIAR


def is_cause(finding: Finding, model: Monitored) -> bool:
    """Whether it is about what goes into the model. All else may be an effect of that."""
    return finding.check in ("quality", "drift") and finding.column not in model.columns.outputs


def latest(symptom: Symptom) -> datetime:
    """Return the start of the last window that judged it."""
    return max(symptom.since, default=symptom.last)


def _patience(symptom: Symptom, step: timedelta) -> int:
    """The calm windows that make a recovery: as many as it lasted, from 3 to 7, and more if it has been back."""
    if step >= timedelta(weeks=1):
        return 4 if symptom.recurring else 2
    if symptom.recurring:
        return max(14, timedelta(days=2) // step)
    return min(max(round((symptom.last - symptom.first) / step) + 1, 3), 7)
