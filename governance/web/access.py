"""Who is asking, and whether they may. Each view says what it needs; one that says nothing is closed to all."""

import logging
from collections.abc import Callable
from hashlib import sha256
from typing import TypeVar

from flask import Blueprint, abort, current_app, g, redirect, request, session, url_for
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized

from governance.config.web import Permission, ProxySpec
from governance.store import activity
from governance.web import guard, layout, users
from governance.web.passwords import Doorkeeper
from governance.web.site import Visitor, site
from governance.web.users import User

View = TypeVar("View", bound=Callable[..., ResponseReturnValue])

blueprint = Blueprint("access", __name__)
log = logging.getLogger(__name__)

NEEDS: dict[Callable[..., object], tuple[Permission, ...]] = {}


def needs(*permissions: Permission) -> Callable[[View], View]:
    def mark(view: View) -> View:
        NEEDS[view] = permissions
        return view

    return mark


def admit() -> ResponseReturnValue | None:
    known = users.load(site().config.web.users)  # for each request, so that a change holds at once
    if known:
        site().guarded = True
    g.visitor = _identify(known)
    needed = NEEDS[current_app.view_functions[request.endpoint]] if request.endpoint else ()
    if needed and g.visitor is None:
        return _ask_who()
    if lacking := [permission for permission in needed if permission not in g.visitor.can]:
        if request.path == "/" and Permission.PERSONAL in g.visitor.can:
            return redirect(url_for("decisions.search"))
        grant = f"governance users add NAME --can {lacking[0]}"
        abort(403, f"This needs a user with the permission '{lacking[0]}'. An operator gives it with `{grant}`.")
    return None


@blueprint.get("/sign-in")
@needs()
def sign_in_form() -> ResponseReturnValue:
    return redirect("/") if g.visitor or site().config.web.proxy else layout.page("web/sign_in.html", problem="")


@blueprint.post("/sign-in")
@needs()
def sign_in() -> ResponseReturnValue:
    name = request.form["name"].strip()
    user = users.load(site().config.web.users).get(name)
    if site().config.web.proxy or not _has_password(user, name, request.form["password"]):
        return layout.page("web/sign_in.html", problem="That name and password do not match."), 401
    with site().store.writing() as connection:
        activity.record(connection, name, "signed in", "the web pages", site().clock())
    wanted = session.get("wanted", "/")  # from our own signed cookie, so no link can choose it
    session.clear()
    session.update(name=name, stamp=_stamp(user))
    return redirect(wanted, 303)


@blueprint.post("/sign-out")
@needs()
def sign_out() -> ResponseReturnValue:
    session.clear()
    return redirect(url_for(".sign_in_form"), 303)


def _identify(known: dict[str, User]) -> Visitor | None:
    spec = site().config.web
    if not site().guarded:
        return Visitor(None, spec.without_sign_in)
    if spec.proxy and (name := _named_by(spec.proxy)):
        return Visitor(name, frozenset(known[name].can) if name in known else spec.proxy.can)
    given = request.authorization
    if given and given.type == "basic" and layout.is_for_programs():
        name = given.username or ""
        admitted = _has_password(known.get(name), name, given.password or "")
        return Visitor(name, frozenset(known[name].can)) if admitted else None
    name = session.get("name", "")
    if not spec.proxy and name in known and session.get("stamp") == _stamp(known[name]):
        return Visitor(name, frozenset(known[name].can), can_sign_out=True)
    return None


def _named_by(proxy: ProxySpec) -> str:
    peer = guard.address(request.remote_addr or "")
    if peer is None or not any(peer in network for network in proxy.addresses):
        return ""
    return request.headers.get(proxy.header, "").encode("latin-1").decode(errors="replace").strip()


def _has_password(user: User | None, name: str, password: str) -> bool:
    doorkeeper: Doorkeeper = current_app.extensions["doorkeeper"]
    admitted = doorkeeper.admits(user, name, password, request.remote_addr, site().clock())
    if not admitted:  # an unknown name may be a password in the wrong box
        log.warning("A sign-in as %s from %s failed.", name if user else "an unknown user", request.remote_addr)
    return admitted


def _stamp(user: User | None) -> str:
    """A new password ends the sessions that were begun with the old."""
    return sha256(str(user and user.password_hash).encode()).hexdigest()


def _ask_who() -> ResponseReturnValue:
    if layout.is_for_programs():
        challenge = WWWAuthenticate("basic", {"realm": "model-governance"})
        raise Unauthorized("Give a user's name and password.", www_authenticate=challenge)
    if site().config.web.proxy:
        abort(403, "Open these pages through the proxy that signs you in.")
    if request.method == "GET":
        session["wanted"] = layout.own_address()
    return redirect(url_for("access.sign_in_form"), 303)
