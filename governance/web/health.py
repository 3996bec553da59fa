"""`/healthz` and `/metrics`, for the programs that watch this one."""

from flask import Blueprint

from governance.config import Config
from governance.store import Store


def blueprint(config: Config, store: Store) -> Blueprint:
    pages = Blueprint("health", __name__)

    @pages.get("/healthz")
    def healthz() -> dict[str, str]:
        with store.reading():
            return {"status": "ok"}

    return pages
