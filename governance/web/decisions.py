"""Looking up why one decision was made. The event's id travels in a form, so no address bar or proxy's log has it."""

import threading

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from governance.config.web import Permission
from governance.errors import GovernanceError
from governance.store import activity, pseudonyms
from governance.web import layout
from governance.web.access import needs
from governance.web.site import model_named, moment_asked, site, visitor

blueprint = Blueprint("decisions", __name__)

_TURN = threading.Lock()  # each look-up may load a model


@blueprint.get("/decisions")
@needs(Permission.PERSONAL)
def search() -> str:
    return layout.page("web/search.html", problem="")


@blueprint.post("/decisions")
@needs(Permission.PERSONAL)
def look_up() -> ResponseReturnValue:
    from governance.pipeline.explaining.issuing import issue  # slow to import, and seldom needed

    model, event_id = model_named(request.form["model"]), request.form["event"].strip()
    store, who, now = site().store, visitor().name, site().clock()
    try:
        version, moment = request.form.get("version") or None, moment_asked("at", model)
        with _TURN:
            found = issue(store, site().config, model, event_id, who, now, version=version, moment=moment)
    except GovernanceError as error:
        with store.writing() as connection:  # even a refusal tells whether the event exists
            activity.record(connection, who, "explain failed", pseudonyms.of(connection, model.name, event_id), now)
        return layout.page("web/search.html", problem=str(error)), 422
    letter = found.letter if request.form.get("show") == "letter" else None
    return layout.framed(letter or found.internal, "web/decision.html", found=found, is_letter=bool(letter))
