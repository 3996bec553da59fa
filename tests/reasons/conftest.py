import pytest

from tests.reasons.lender import Desk


@pytest.fixture
def desk(cli, project):
    return Desk(cli, project)
