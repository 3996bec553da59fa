"""All models at a glance, and one model's history."""

from flask import Blueprint

from governance.config.web import Permission
from governance.store import activity, outbox
from governance.web import history, layout, standing
from governance.web.access import needs
from governance.web.site import model_named, moment_asked, site

blueprint = Blueprint("models", __name__)

_MOST_ACTS = 200


@blueprint.get("/")
@needs(Permission.VIEW)
def overview() -> str:
    with site().store.reading() as connection:
        standings = standing.of(connection, site().config.models.values(), site().clock())
        stuck = sum(entry.error is not None for entry in outbox.undelivered(connection))
    return layout.page("web/overview.html", standings=standings, stuck=stuck)


@blueprint.get("/models/<path:name>")
@needs(Permission.VIEW)
def one(name: str) -> str:
    model = model_named(name)
    with site().store.snapshot() as connection:
        (now,) = standing.of(connection, [model], site().clock())
        past = history.load(connection, model, moment_asked("until", model))
    return layout.page("web/model.html", model=model, standing=now, history=past)


@blueprint.get("/activity")
@needs(Permission.VIEW)
def acts() -> str:
    with site().store.reading() as connection:
        return layout.page("web/activity.html", acts=activity.latest(connection, _MOST_ACTS))
