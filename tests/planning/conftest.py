import pytest

from tests.planning.support import Planning


@pytest.fixture
def planning(project):
    return Planning(project)
