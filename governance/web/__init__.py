"""The pages that `governance serve` hosts."""

from flask import Flask

from governance.config import Config
from governance.store import Store
from governance.web import health


def create_app(config: Config, store: Store) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.register_blueprint(health.blueprint(config, store))
    return app
