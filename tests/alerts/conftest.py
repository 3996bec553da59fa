import pytest

from tests.alerts.timeline import Timeline


@pytest.fixture
def timeline(project):
    return Timeline(project)
