import json
import os
import shutil
import uuid
from pathlib import Path

import pytest
import sqlalchemy as sa
from typer.testing import CliRunner

from governance.cli import app
from tests.project import Project

SERVERS = {
    "postgresql": os.environ.get("GOVERNANCE_TEST_POSTGRESQL", "postgresql://postgres@127.0.0.1:5432/postgres"),
    "mariadb": os.environ.get("GOVERNANCE_TEST_MARIADB", "mysql+pymysql://root@127.0.0.1:3306/mysql"),
}


def unavailable(reason):
    """Skip a test whose real part is not on this machine. CI must have them all."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None) or unavailable("Chromium is not on PATH")


@pytest.fixture(scope="session")
def public_data():
    if "GOVERNANCE_TEST_DATA" not in os.environ:
        unavailable("GOVERNANCE_TEST_DATA does not name the folder of public data sets")
    return Path(os.environ["GOVERNANCE_TEST_DATA"])


@pytest.fixture(scope="session")
def expected():
    """Load right answers that were computed in R or published."""
    return lambda name: json.loads((Path(__file__).parent / "expected" / f"{name}.json").read_text())


@pytest.fixture
def new_database(tmp_path):
    """Make an empty database on "sqlite", "postgresql" or "mariadb", and return its URL."""
    made = []

    def make(dialect):
        name = f"governance_{uuid.uuid4().hex[:12]}"
        if dialect == "sqlite":
            return f"sqlite:///{tmp_path / name}.db"
        server = sa.create_engine(SERVERS[dialect], isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
        try:
            with server.connect() as connection:
                connection.exec_driver_sql(f"CREATE DATABASE {name}")
        except sa.exc.OperationalError:
            unavailable(f"no {dialect} server answers; set GOVERNANCE_TEST_{dialect.upper()} to its URL")
        made.append((server, f"DROP DATABASE {name}" + (" WITH (FORCE)" if dialect == "postgresql" else "")))
        return server.url.set(database=name).render_as_string(hide_password=False)

    yield make
    for server, drop in made:
        with server.connect() as connection:
            connection.exec_driver_sql(drop)


@pytest.fixture
def cli():
    """Run the command line in this process. An exception that would reach the user as a traceback fails the test."""
    return lambda *words: CliRunner().invoke(app, [str(word) for word in words], catch_exceptions=False)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
