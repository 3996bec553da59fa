"""What every request has to hand: the configuration, the store and the visitor."""

from dataclasses import dataclass
from datetime import datetime

from flask import abort, current_app, g, request

from governance.config import Config, Monitored
from governance.config.web import Permission
from governance.pipeline.claim import Clock
from governance.store import Store
from governance.windows import parse_instant


@dataclass
class Site:
    config: Config
    store: Store
    clock: Clock
    guarded: bool  # once sign-in has been set up it stays required, even if the users' file is lost


@dataclass(frozen=True)
class Visitor:
    account: str | None  # none until sign-in is set up
    can: frozenset[Permission]
    can_sign_out: bool = False

    @property
    def name(self) -> str:
        """As the evidence records it."""
        return self.calling_themselves("someone at this machine")

    def calling_themselves(self, given: str) -> str:
        return self.account or (given and f"{given} (not signed in)")


def site() -> Site:
    found: Site = current_app.extensions["governance"]
    return found


def visitor() -> Visitor:
    found: Visitor = g.visitor
    return found


def model_named(name: str) -> Monitored:
    return site().config.models.get(name) or abort(404, f"There is no model {name!r}.")


def moment_asked(key: str, model: Monitored) -> datetime | None:
    """Read a date or a time from the request, in the model's zone."""
    return parse_instant(request.values.get(key), repr(key), model.timezone)
