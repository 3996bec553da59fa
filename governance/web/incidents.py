"""The list of incidents, the steps of one, and a person's response to it."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial

from flask import Blueprint, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue

from governance.alerts import responses
from governance.config.web import Permission
from governance.store import incidents
from governance.store.incidents import Incident, Severity, State
from governance.web import layout
from governance.web.access import needs
from governance.web.site import site, visitor

blueprint = Blueprint("incidents", __name__)

_PAGE = 50
_SNOOZES = {"1 day": 1, "3 days": 3, "1 week": 7, "2 weeks": 14, "30 days": 30}


@blueprint.get("/incidents")
@needs(Permission.VIEW)
def listing() -> str:
    with site().store.reading() as connection:
        found = incidents.listed(connection, request.args.get("model"), include_resolved="all" in request.args)
    found.sort(key=lambda each: (each.state is State.RESOLVED, not _is_urgent(each), -each.id))
    skipped = max(request.args.get("skip", 0, type=int), 0)
    further = skipped + _PAGE if skipped + _PAGE < len(found) else None
    shown = found[skipped : skipped + _PAGE]
    return layout.page("web/incidents.html", incidents=shown, total=len(found), further=further, snoozes=_SNOOZES)


@blueprint.get("/incidents/<int:incident_id>")
@needs(Permission.VIEW)
def one(incident_id: int) -> str:
    with site().store.snapshot() as connection:
        incident, steps = incidents.get(connection, incident_id), incidents.steps(connection, incident_id=incident_id)
    return layout.page("web/incident.html", incident=incident, steps=steps, snoozes=_SNOOZES)


@blueprint.post("/incidents/<int:incident_id>")
@needs(Permission.VIEW, Permission.ACT)
def respond(incident_id: int) -> ResponseReturnValue:
    now, response = site().clock(), request.form["response"]
    days = _SNOOZES.get(request.form.get("for", ""), 0)
    takers: dict[str, Callable[..., Incident]] = {
        "acknowledged": responses.acknowledge,
        "snoozed": partial(responses.snooze, until=now + timedelta(days=days)),
        "resolved": responses.resolve,
    }
    if response not in takers:
        abort(400, f"An incident can be {', '.join(takers)}.")
    with layout.noticed(f"Incident {incident_id} is {response}."), site().store.writing() as connection:
        takers[response](connection, incident_id, who=visitor().name, why=request.form["why"], now=now)
    return redirect(url_for(".listing") if "list" in request.form else url_for(".one", incident_id=incident_id), 303)


def _is_urgent(incident: Incident) -> bool:
    return incident.severity is Severity.CRITICAL and incident.state is State.OPEN
