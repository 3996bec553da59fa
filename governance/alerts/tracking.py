"""What one window does to a model's incidents. Nothing here reads or writes the store."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from governance.alerts import symptoms
from governance.alerts.diagnosis import diagnosed, is_grave, when
from governance.alerts.observation import Observation, Sign
from governance.store.incidents import MONITOR, Incident, Kind, Severity, State, Step, Symptom
from governance.words import listed

_WORSE = 3  # times the strain that people know of
_ECHO = 7  # windows for which a fault that is gone can still breach, by being pooled with them


def advance(incidents: Sequence[Incident], seen: Observation, now: datetime) -> Iterator[Step | Incident]:
    """Yield the steps that a window causes, and the incidents that it changes in ways not worth a step.

    `incidents` are those that are open or ended lately.
    """
    homes: defaultdict[int | None, list[Sign]] = defaultdict(list)
    for sign in seen.signs:
        if (home := _home(sign, incidents, seen)) or not _is_echo(sign, incidents, seen):
            homes[home].append(sign)
    for incident in incidents:
        if incident.state is not State.RESOLVED or incident.id in homes:
            # A new fault worsens the effects that an older one has, and its own message covers that.
            change = _continued(incident, homes[incident.id], seen, now, announced=None in homes)
            if change != incident:
                yield change
    if None in homes:
        yield _opened(homes[None], incidents, seen, now)


def _home(sign: Sign, incidents: Sequence[Incident], seen: Observation) -> int | None:
    """Find the incident that a sign belongs to. One that has ended still takes late news of its own windows."""
    possible = [
        (incident, symptom)
        for incident in sorted(incidents, key=lambda each: (each.state is State.RESOLVED, -each.id))
        if incident.open_through is None or _covers(incident, seen)
        for symptom in incident.symptoms
        if incident.open_through is not None or not symptoms.is_past(symptom, seen.step)
    ]
    for belongs in (
        lambda _, symptom: symptom.finding.subject == sign.finding.subject,
        lambda _, symptom: symptoms.is_same_trouble(symptom, sign.finding),
        lambda incident, symptom: symptoms.began_with(symptom, sign, seen, began=incident.began),
        lambda _, symptom: symptoms.accounts_for(symptom, sign, seen),
    ):
        if found := [incident.id for incident, symptom in possible if belongs(incident, symptom)]:
            return found[0]
    return None


def _covers(incident: Incident, seen: Observation) -> bool:
    return incident.began <= seen.window.start <= (incident.open_through or seen.window.start)


def _is_echo(sign: Sign, incidents: Sequence[Incident], seen: Observation) -> bool:
    """Whether a weak breach is only the trace of a fault that has just ended, pooled with the windows since."""

    def echoes(symptom: Symptom) -> bool:
        if sign.onset is None or sign.strain >= symptoms.FAINT or seen.window.start >= symptom.last + _ECHO * seen.step:
            return False
        if symptom.since:
            return sign.onset <= symptom.last
        return symptom.finding.subject == sign.finding.subject and sign.strain < symptom.strain  # fixed, then resolved

    return any(echoes(symptom) for each in incidents if each.open_through is not None for symptom in each.symptoms)


def _opened(signs: Sequence[Sign], others: Sequence[Incident], seen: Observation, now: datetime) -> Step:
    earlier = [symptom for incident in others for symptom in incident.symptoms]
    found = [symptoms.started(sign, seen, earlier) for sign in signs]
    start = seen.window.start
    blank = Incident(seen.model.name, Severity.WARNING, State.OPEN, (), (), start, start, "", now)
    incident = diagnosed(blank, [replace(symptom, known=symptom.strain) for symptom in found], seen.model)
    return Step(Kind.OPENED, incident, MONITOR, f"Found in the window of {when(start, seen.model)}.", now)


def _continued(
    before: Incident, signs: Sequence[Sign], seen: Observation, now: datetime, *, announced: bool
) -> Step | Incident:
    found, worse = _weighed(before, _followed(before, signs, seen), seen)
    incident = diagnosed(before, found, seen.model)

    def step(kind: Kind, why: str, state: State = incident.state) -> Step:
        until = incident.snoozed_until if state is State.SNOOZED else None
        return Step(kind, replace(incident, state=state, snoozed_until=until), MONITOR, why, now)

    if incident.state is not State.RESOLVED:
        if all(symptoms.has_recovered(symptom, seen.step) for symptom in found):
            incident = replace(incident, resolved_at=now, open_through=max(map(symptoms.latest, found)))
            return step(Kind.RESOLVED, _recovery(incident, seen), State.RESOLVED)
        if signs and incident.snoozed_until and incident.snoozed_until <= now:
            return step(Kind.WOKEN, "The snooze has ended, and it still breaches.", State.OPEN)
        state = State.SNOOZED if incident.state is State.SNOOZED else State.OPEN
        if harm := _new_harm(before, incident):
            return step(Kind.ESCALATED, f"It has become critical. {harm.finding.reason}", state)
        if worse and not announced:
            return step(Kind.ESCALATED, f"It has grown much worse. {worse.finding.reason}", state)
    news = _news(before, incident)
    return step(Kind.UPDATED, news) if news else incident


def _followed(incident: Incident, signs: Sequence[Sign], seen: Observation) -> list[Symptom]:
    """Bring each symptom up to this window, and add the new ones."""
    new, found = {sign.finding.subject: sign for sign in signs}, []
    for symptom in incident.symptoms:
        sign = new.pop(symptom.finding.subject, None)
        found.append(symptoms.breached(symptom, sign, seen) if sign else symptoms.rested(symptom, seen))
    found += [symptoms.started(sign, seen) for sign in new.values()]
    pulls = {symptom.finding.column: symptom.pull for symptom in incident.symptoms}
    if seen.window.start == max(symptom.last for symptom in found):
        pulls |= seen.pulls
    return [replace(symptom, pull=pulls.get(symptom.finding.column, 0.0)) for symptom in found]


def _weighed(before: Incident, found: Sequence[Symptom], seen: Observation) -> tuple[list[Symptom], Symptom | None]:
    """Return the symptoms, and the one that shows a real worsening, if any does.

    Evidence that dates from the fault's start only shows better what was announced, however strong it gets.
    """
    known = max(symptom.known for symptom in before.symptoms)
    settled = before.first_window + 1.5 * seen.step
    worse = [symptom for symptom in found if symptom.onset > settled and symptom.strain >= _WORSE * known]
    weighed = [
        replace(symptom, known=max(symptom.known, symptom.strain)) if worse or symptom.onset <= settled else symptom
        for symptom in found
    ]
    return weighed, max(worse, key=lambda symptom: symptom.strain, default=None)


def _new_harm(before: Incident, after: Incident) -> Symptom | None:
    """Return the symptom that turns a warning critical, unless it dates from the start and is part of that news."""
    grave = (symptom for symptom in after.symptoms if is_grave(symptom.finding))
    later = (symptom for symptom in grave if symptom.began > before.first_window)
    return next(later, None) if before.severity is Severity.WARNING else None


def _recovery(incident: Incident, seen: Observation) -> str:
    cleared = [symptom.cleared for symptom in incident.symptoms if symptom.cleared]
    return cleared[0] if cleared else f"It has been within limits since {when(incident.last_window, seen.model)}."


def _news(before: Incident, after: Incident) -> str:
    checks = [f"the {check} check" for check in after.checks if check not in before.checks]
    if spread := [*checks, *(column for column in after.columns if column not in before.columns)]:
        return f"It also shows in {listed(spread)}."
    if after.severity is not before.severity:
        return f"It is now {after.severity}."
    return f"The likeliest column is now {after.columns[0]}." if after.columns[:1] != before.columns[:1] else ""
