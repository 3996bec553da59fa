"""Drawing a page with the reports' templates, and putting the site's bar on a report."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote

from flask import flash, g, get_flashed_messages, request, url_for
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError, generate_csrf
from werkzeug.exceptions import HTTPException

from governance.errors import GovernanceError, InputError
from governance.reports import pages
from governance.web.site import site

_BODY = re.compile(r"<body[^>]*>")


def page(template: str, **context: object) -> str:
    return framed(_render(template, **context))


def framed(document: str, panel: str | None = None, **context: object) -> str:
    """Put the bar, and a panel of forms if one is named, at the top of a whole page. Neither shows on paper."""
    bar = _render("web/bar.html", panel=panel, notices=get_flashed_messages(with_categories=True), **context)
    return _BODY.sub(lambda tag: tag[0] + bar, document, count=1)


@contextmanager
def noticed(done: str) -> Iterator[None]:
    """Tell the visitor, on the next page, that what they asked for was done or why it was not."""
    try:
        yield
    except InputError as error:
        flash(str(error), "problem")
    else:
        flash(done, "done")


def is_for_programs() -> bool:
    return request.path.startswith("/api/") or request.path == "/metrics"


def own_address() -> str:
    query = request.query_string.decode(errors="replace")
    return "/" + quote(request.path.lstrip("/")) + (f"?{query}" if query else "")


def failure(error: HTTPException | GovernanceError | OverflowError) -> ResponseReturnValue:
    """Say what went wrong in a sentence, as a page or as JSON."""
    headers = {}
    match error:
        case CSRFError():
            status, text = 400, "This form has expired, or came from another site. Open its page again."
        case HTTPException():
            status, text = error.code or 500, error.description or error.name
            headers = {name: value for name, value in error.get_headers() if name != "Content-Type"}
        case OverflowError():
            status, text = 400, "A date or a number is out of range."
        case InputError() if g.get("visitor"):
            status, text = 400, str(error)
        case _:
            status, text = 503, str(error) if g.get("visitor") else "The service cannot answer. Its log says why."
    if status == 503:
        logging.getLogger(__name__).error("%s", error)
    if is_for_programs():
        return {"error": text}, status, headers
    return page("web/failure.html", status=status, text=text), status, headers


def _render(template: str, **context: object) -> str:
    shared = {"url_for": url_for, "csrf_token": generate_csrf, "request": request, "visitor": g.get("visitor")}
    with pages.letterhead(site().config.reports):
        return pages.render(template, models=site().config.models, **shared, **context)
