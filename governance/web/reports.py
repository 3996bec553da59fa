"""Reports, drawn from the store when they are asked for, and the issuing and signing of a period's."""

from io import BytesIO
from pathlib import PurePosixPath

from flask import Blueprint, abort, redirect, request, send_file, url_for
from flask.typing import ResponseReturnValue

from governance.config.web import Permission
from governance.reports import files
from governance.reports.documents import Document, Documents
from governance.store import issued
from governance.store.issued import Decision
from governance.web import layout
from governance.web.access import needs
from governance.web.site import model_named, site, visitor
from governance.windows import Window, instant, parse_time

blueprint = Blueprint("reports", __name__)


@blueprint.get("/windows/<path:name>")
@needs(Permission.VIEW)
def of_window(name: str) -> ResponseReturnValue:
    return _shown(_documents(name, "pdf").window(request.args.get("at")), name)


@blueprint.get("/reports/<path:place>")
@needs(Permission.VIEW)
def as_filed(place: str) -> ResponseReturnValue:
    """Follow a message's link, which names a window's report by its place in the reports' folder."""
    for model in site().config.models.values():
        start = instant(parse_time(PurePosixPath(place).stem, "A report's name"), model.timezone)
        if files.location(model, Window(start, start)).as_posix() == place:
            return redirect(url_for(".of_window", name=model.name, at=start.isoformat()))
    return abort(404, "No model has a report of that name.")


@blueprint.get("/periods/<path:name>")
@needs(Permission.VIEW)
def of_period(name: str) -> ResponseReturnValue:
    period, as_of = request.args.get("period", ""), request.args.get("as_of") or None
    document = _documents(name, "pdf", "csv", "json").period(period, as_of)
    return _shown(document, name, "web/issuing.html", title=period, as_of=as_of)


@blueprint.post("/periods/<path:name>")
@needs(Permission.VIEW, Permission.ACT)
def issue(name: str) -> ResponseReturnValue:
    report_id = _documents(name).issue(request.form["period"], visitor().name)
    return redirect(url_for(".as_issued", name=name, report_id=report_id), 303)


@blueprint.get("/issued/<int:report_id>/<path:name>")
@needs(Permission.VIEW)
def as_issued(report_id: int, name: str) -> ResponseReturnValue:
    document = _documents(name, "pdf").issued(report_id)
    with site().store.reading() as connection:
        found, every = issued.get(connection, name, report_id), issued.of_model(connection, name)
        sign_offs = issued.signed(connection, [found])
    later = [each for each in every if each.period == found.period and each.id > found.id]
    return _shown(document, name, "web/signing.html", issue=found, later=later, sign_offs=sign_offs)


@blueprint.post("/issued/<int:report_id>/<path:name>")
@needs(Permission.VIEW, Permission.ACT)
def sign(report_id: int, name: str) -> ResponseReturnValue:
    role, decision, comment = (request.form[key] for key in ("role", "decision", "comment"))
    who = visitor().calling_themselves(request.form.get("name", "").strip())
    if decision not in list(Decision):
        abort(400, f"The decisions are {', '.join(Decision)}.")
    with layout.noticed("Your sign-off is recorded."), site().store.writing() as connection:
        found = issued.get(connection, model_named(name).name, report_id)
        issued.sign(connection, found, who, role, Decision(decision), comment, site().clock())
    return redirect(url_for(".as_issued", name=name, report_id=report_id), 303)


def _documents(name: str, *downloads: str) -> Documents:
    wanted, formats = request.args.get("format", "html"), ("html", *downloads)
    if wanted not in formats:
        abort(400, f"The formats are {', '.join(formats)}.")
    return Documents(site().store, site().config, model_named(name), wanted, site().clock())


def _shown(document: Document, name: str, panel: str | None = None, **context: object) -> ResponseReturnValue:
    path, content = document
    if isinstance(content, str):
        return layout.framed(content, panel, model=model_named(name), **context)
    folder = path.relative_to(site().config.reports.dir).parts[0]
    return send_file(BytesIO(content), as_attachment=True, download_name=f"{folder}-{path.name}")
