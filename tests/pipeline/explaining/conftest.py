import pytest

from tests.pipeline.explaining.lender import Desk


@pytest.fixture
def desk(cli, project):
    return Desk(cli, project)
