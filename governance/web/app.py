"""The application: its pages, and what every request passes on its way to them."""

import secrets
from datetime import timedelta

from flask import Flask
from flask_wtf import CSRFProtect
from werkzeug.exceptions import HTTPException

from governance.config import Config
from governance.errors import GovernanceError
from governance.pipeline.claim import Clock, system_clock
from governance.store import Store
from governance.web import access, api, decisions, guard, health, incidents, layout, models, reports
from governance.web.passwords import Doorkeeper
from governance.web.site import Site


def create_app(config: Config, store: Store, clock: Clock = system_clock) -> Flask:
    app, spec = Flask(__name__, static_folder=None), config.web
    app.config.update(
        SECRET_KEY=spec.secret_key.get_secret_value() if spec.secret_key else secrets.token_hex(),
        SESSION_COOKIE_NAME="governance",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=spec.https,
        PERMANENT_SESSION_LIFETIME=timedelta(hours=12),  # Flask holds every session's cookie to this age
        WTF_CSRF_TIME_LIMIT=None,  # as long as the session, since a report takes hours to read
        MAX_CONTENT_LENGTH=guard.LARGEST_REQUEST,
    )
    app.extensions.update(governance=Site(config, store, clock, guard.has_sign_in(spec)), doorkeeper=Doorkeeper())
    app.before_request(guard.check_request)
    app.before_request(access.admit)
    CSRFProtect(app)
    app.after_request(guard.add_headers)
    for kind in (HTTPException, GovernanceError, OverflowError):
        app.register_error_handler(kind, layout.failure)
    for module in (access, api, decisions, health, incidents, models, reports):
        app.register_blueprint(module.blueprint)
    return app
