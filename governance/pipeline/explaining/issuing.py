"""One decision's documents: issued once, and the same ever after."""

from datetime import datetime, timedelta

from governance import sources
from governance.cases import Event, Issued, RefusalError
from governance.config import Config, Monitored
from governance.errors import InputError
from governance.pipeline.explaining import events
from governance.pipeline.explaining.casework import Casework, news
from governance.pipeline.explaining.explainer import Explainer
from governance.pipeline.explaining.loading import Loader
from governance.pipeline.explaining.setup import spec_of
from governance.reports import explanation
from governance.sources import lookup
from governance.store import Store, activity, cases, incidents, personal, pseudonyms, runs
from governance.windows import Window
from governance.words import listed, quoted


def issue(
    store: Store,
    config: Config,
    model: Monitored,
    event_id: str,
    who: str,
    now: datetime,
    *,
    version: str | None = None,
    moment: datetime | None = None,
    again: bool = False,
    loader: Loader | None = None,
) -> Issued:
    """Return an event's documents, and note who asked. `version` and `moment` choose among events that share an id."""
    event_id = _permitted(store, model, event_id)
    window = Window(moment, moment + timedelta(seconds=1)) if moment else None

    def is_meant(event: Event) -> bool:
        return version in (None, event.version) and (window is None or window.start <= event.time < window.end)

    with store.reading() as connection:
        stored = {key: c for key, c in cases.current(connection, model.name, [event_id]).items() if is_meant(c.event)}
    with Explainer(store, model, spec_of(model), now, loader) as explainer:
        casework, found = Casework(explainer, again), []
        if not stored or not all(map(casework.stands, stored.values())):
            source, layout = sources.open_source(model.source), events.layout(model, explainer.spec)
            events.require(source, model, explainer.spec)
            found = list(filter(is_meant, events.of_batches(lookup.find(source, layout, [event_id], window), model)))
        _require_one([*found, *(case.event for case in stored.values())], model, event_id)
        (case,) = casework.cases(found, stored)
    if case.refusal:
        raise RefusalError(f"No explanation is issued for event {quoted(event_id)}. {case.refusal}")
    with store.writing() as connection:
        activity.record(connection, who, "explain", pseudonyms.of(connection, model.name, event_id), now)
        history = cases.issued(connection, model.name, event_id)
        same = [each for each in history if each.case.event.key == case.event.key]
        if same and same[-1].case == case and not again:
            return same[-1]
        cases.save(connection, model.name, news([case], stored), now)
        troubles = incidents.open_during(connection, model.name, model.calendar.holding(case.event.time))
        watched = troubles or runs.holding(connection, model.name, case.event.time)
        number = history[-1].number + 1 if history else 1
        issued = explanation.render(config.reports, model, case, troubles if watched else None, number, who, now)
        cases.save_issued(connection, model.name, issued)
    return issued


def earlier(store: Store, model: Monitored, event_id: str, number: int, who: str, now: datetime) -> Issued:
    """Return what was issued about an id before it was issued again."""
    event_id = _permitted(store, model, event_id)
    with store.writing() as connection:
        history = cases.issued(connection, model.name, event_id)
        found = next((each for each in history if each.number == number), None)
        if found is None:
            held = listed([str(each.number) for each in history], 20) or "none"
            raise InputError(f"Event {quoted(event_id)} has no issue {number}. Those in the store: {held}.")
        activity.record(connection, who, "explain", pseudonyms.of(connection, model.name, event_id), now)
    return found


def _permitted(store: Store, model: Monitored, event_id: str) -> str:
    event_id = event_id.strip()
    if not event_id or not event_id.isprintable():
        raise InputError(f"{quoted(event_id)} is not an event's id. Give it as column {model.columns.id!r} holds it.")
    with store.reading() as connection:
        if personal.erased(connection, model.name, [event_id]):
            raise InputError(f"Event {quoted(event_id)} was erased on request, so nothing is issued about it.")
    return event_id


def _require_one(found: list[Event], model: Monitored, event_id: str) -> None:
    distinct = sorted({event.key: event for event in found}.values(), key=lambda event: event.time)
    if not distinct:
        raise InputError(
            f"Model {model.name!r} has no event {quoted(event_id)} in its source or in the store. "
            f"Check the id against column {model.columns.id!r}."
        )
    if len(distinct) > 1:
        versions = [f" by version {event.version}" if event.version else "" for event in distinct]
        times = [
            f"at {e.time.astimezone(model.timezone):%Y-%m-%dT%H:%M:%S}{v}"
            for e, v in zip(distinct, versions, strict=True)
        ]
        raise InputError(f"Event {quoted(event_id)} was scored {listed(times)}. Choose one with --version or --at.")
