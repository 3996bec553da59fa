"""Reports, drawn from the store when they are asked for, and the issuing and signing of a period's."""

from datetime import datetime
from io import BytesIO
from pathlib import PurePosixPath

from flask import Blueprint, Response, abort, redirect, request, send_file, url_for
from flask.typing import ResponseReturnValue

from governance.config import Monitored
from governance.config.web import Permission
from governance.reports import files, pdf, period, window
from governance.store import issued
from governance.store.issued import Decision
from governance.web import layout
from governance.web.access import needs
from governance.web.site import model_named, moment_asked, site, visitor
from governance.windows import Window, instant, parse_time

blueprint = Blueprint("reports", __name__)


@blueprint.get("/windows/<path:name>")
@needs(Permission.VIEW)
def of_window(name: str) -> str:
    model = model_named(name)
    with site().store.snapshot() as connection:
        report = window.load(connection, model, moment_asked("at", model))
        if report is None:
            abort(404, f"No window of {name} has been evaluated at that time.")
        return layout.framed(files.render_window(connection, site().config, report), model=model)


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
    model = model_named(name)
    span, known_at = period.parse(request.args.get("period", ""), model.timezone), moment_asked("as_of", model)
    with site().store.snapshot() as connection:
        report = period.load(connection, model, span, site().clock(), known_at)
    title = period.name(span, model.timezone)
    match kind := request.args.get("format", "html"):
        case "html":
            page = period.render(report, site().config.reports)
            return layout.framed(page, "web/issuing.html", model=model, title=title, past=known_at is not None)
        case "csv":
            content = period.as_csv(report)
        case "json":
            content = period.as_json(report)
        case "pdf":
            content = pdf.convert(period.render(report, site().config.reports))
        case _:
            abort(400, "The formats are html, csv, json and pdf.")
    return _download(content, model, title, kind, known_at)


@blueprint.post("/periods/<path:name>")
@needs(Permission.VIEW, Permission.ACT)
def issue(name: str) -> ResponseReturnValue:
    model = model_named(name)
    span = period.parse(request.form["period"], model.timezone)
    made = period.issue(site().store, site().config, model, span, visitor().name, site().clock())
    return redirect(url_for(".as_issued", name=name, report_id=made.id), 303)


@blueprint.get("/issued/<int:report_id>/<path:name>")
@needs(Permission.VIEW)
def as_issued(report_id: int, name: str) -> ResponseReturnValue:
    model = model_named(name)
    with site().store.snapshot() as connection:
        found = issued.get(connection, name, report_id)
        page = period.issued_page(connection, site().config, model, found)
        every, sign_offs = issued.of_model(connection, name), issued.signed(connection, [found])
    if request.args.get("format") == "pdf":
        return _download(pdf.convert(page), model, f"{period.name(found.period, model.timezone)}-no-{found.id}", "pdf")
    later = [each for each in every if each.period == found.period and each.id > found.id]
    return layout.framed(page, "web/signing.html", model=model, issue=found, later=later, sign_offs=sign_offs)


@blueprint.post("/issued/<int:report_id>/<path:name>")
@needs(Permission.VIEW, Permission.ACT)
def sign(report_id: int, name: str) -> ResponseReturnValue:
    role, decision, comment = (request.form[key] for key in ("role", "decision", "comment"))
    if decision not in list(Decision):
        abort(400, f"The decisions are {', '.join(Decision)}.")
    with layout.noticed("Your sign-off is recorded."), site().store.writing() as connection:
        found = issued.get(connection, model_named(name).name, report_id)
        issued.sign(connection, found, visitor().name, role, Decision(decision), comment, site().clock())
    return redirect(url_for(".as_issued", name=name, report_id=report_id), 303)


def _download(content: bytes, model: Monitored, title: str, kind: str, known_at: datetime | None = None) -> Response:
    place = files.period_location(model, title, known_at)
    return send_file(BytesIO(content), as_attachment=True, download_name=f"{place.parts[0]}-{place.stem}.{kind}")
