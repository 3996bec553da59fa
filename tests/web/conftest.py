import shutil
from contextlib import ExitStack

import pytest
from typer.testing import CliRunner

from governance.cli import app
from governance.config import load
from governance.pipeline import nightly
from tests.pipeline.delivery.parts import midnight
from tests.project import Project, events
from tests.web.parts import EXPLAIN, MARKUP, MODEL, PASSWORD, Bank, save_model


@pytest.fixture(scope="session")
def monitored(tmp_path_factory):
    frame = events(per_day=200)
    frame.loc[frame.index[-100:], "channel"] = MARKUP
    project = Project(tmp_path_factory.mktemp("monitored")).load(frame).configure(MODEL, rest=EXPLAIN)
    save_model(project.folder)
    assert nightly.run(load(project.config), clock=lambda: midnight(17)).exit_status == 3
    return project.folder, int(frame.query("day == 15").score.idxmax())


@pytest.fixture
def bank(project, monitored):
    folder, declined = monitored
    shutil.copytree(folder, project.folder, dirs_exist_ok=True)
    with ExitStack() as closing:
        yield Bank(project, declined, closing)


@pytest.fixture
def users_command(project):
    def call(*words, typed=PASSWORD):
        words = ["users", *words, "--config", str(project.config)]
        return CliRunner().invoke(app, words, input=f"{typed}\n", catch_exceptions=False)

    return call
