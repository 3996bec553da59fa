import pytest

from tests.delivery.parts import Office, Receiver


@pytest.fixture
def receiver():
    with Receiver() as started:
        yield started


@pytest.fixture
def office(project, receiver):
    return Office(project, receiver)
