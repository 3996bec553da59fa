"""The read-only JSON API. It gives what the command line's `--json` prints."""

import json
from collections.abc import Iterator

from flask import Blueprint, Response, request

from governance import export
from governance.config.web import Permission
from governance.reports import results
from governance.store import findings, incidents
from governance.web import standing
from governance.web.access import needs
from governance.web.site import model_named, moment_asked, site

blueprint = Blueprint("api", __name__, url_prefix="/api")

_BATCH = 20  # runs


@blueprint.get("/models")
@needs(Permission.VIEW)
def models() -> list[dict[str, object]]:
    with site().store.reading() as connection:
        standings = standing.of(connection, site().config.models.values(), site().clock())
    return [
        {
            "model": each.model.name,
            "status": each.status.value,
            "headline": each.headline,
            "lapse": each.lapse or None,
            "window_start": each.latest and export.iso(each.latest.start),
            "window_end": each.latest and export.iso(each.latest.end),
            "open_incidents": [incident.id for incident in each.incidents],
        }
        for each in standings
    ]


@blueprint.get("/findings/<path:name>")
@needs(Permission.VIEW)
def findings_of(name: str) -> Response:
    """Years of findings come to hundreds of megabytes, so they are sent as they are read."""
    store, moment = site().store, moment_asked("window", model_named(name))
    checks = results.checks(request.args.get("check"))
    with store.reading() as connection:
        chosen = results.runs_of(connection, name, moment)

    def pieces() -> Iterator[str]:
        separator = ""
        yield "["
        for start in range(0, len(chosen), _BATCH):
            with store.reading() as connection:
                found = findings.of_runs(connection, chosen[start : start + _BATCH], checks=checks)
            if found:
                records = [export.record(finding, name, run) for run, finding in found]
                yield separator + json.dumps(records, allow_nan=False)[1:-1]
                separator = ", "
        yield "]\n"

    return Response(pieces(), mimetype="application/json")


@blueprint.get("/incidents")
@needs(Permission.VIEW)
def all_incidents() -> list[dict[str, object]]:
    name = request.args.get("model")
    with site().store.reading() as connection:
        found = incidents.listed(connection, name and model_named(name).name, "all" in request.args)
    return [incidents.record(incident) for incident in found]
