import shutil

import pytest

from tests.pipeline.delivery.parts import Office, Receiver, midnight
from tests.project import Project


@pytest.fixture
def receiver():
    with Receiver() as started:
        yield started


@pytest.fixture
def office(project, receiver):
    return Office(project, receiver)


@pytest.fixture(scope="session")
def _evaluated(tmp_path_factory):
    with Receiver() as unused:
        office = Office(Project(tmp_path_factory.mktemp("evaluated")), unused).set_up(faulty=[16])
    office.project.configure()
    assert office.run(17).exit_status == 3
    return office.project.folder


@pytest.fixture
def breached(office, _evaluated):
    """The office on day 17, with an open incident that no channel has heard of."""
    shutil.copytree(_evaluated, office.project.folder, dirs_exist_ok=True)
    office.now = midnight(17)
    return office.configure()
