"""Which addresses the pages are offered on, which names they answer to, and what a browser may do with them."""

import re
from ipaddress import IPv4Address, IPv6Address, ip_address
from itertools import chain

from flask import Response, abort, request

from governance.config.web import WebSpec
from governance.errors import InputError
from governance.web import users
from governance.web.site import site

LARGEST_REQUEST = 64 * 1024  # bytes; the longest form is a sign-off's comment

_SET_UP = "Add a user with `governance users add NAME`, or set web.proxy."
_HEADERS = {
    # No page has a script, so none that slipped in with someone's data would run.
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; "
    "frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def has_sign_in(spec: WebSpec) -> bool:
    return bool(users.load(spec.users) or spec.proxy)


def check_address(spec: WebSpec, host: str) -> None:
    """Refuse to listen where another machine could read the pages without signing in."""
    if has_sign_in(spec):
        return
    if not is_loopback(host):
        raise InputError(f"--host {host} would open the pages to other machines, with no sign-in. {_SET_UP}")
    if spec.hosts:
        raise InputError(f"web.hosts would open the pages to other machines, with no sign-in. {_SET_UP}")


def check_request() -> None:
    """Another site can point a name of its own at this machine, and would then pass for us. It cannot with a number."""
    name = re.sub(r":\d+$", "", request.host).strip("[]").lower()
    if not is_loopback(name) and not (site().guarded and (name in site().config.web.hosts or address(name))):
        abort(400, "The pages do not answer to this name. Use localhost, or set up sign-in and add it to web.hosts.")
    if any("\0" in text for text in chain([request.path], request.args.values(), request.form.values())):
        abort(400, "The request holds a null character.")


def add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def is_loopback(host: str) -> bool:
    return number.is_loopback if (number := address(host)) else host == "localhost"


def address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None
