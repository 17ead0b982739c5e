import pytest

from tests.planning.support import Planning


@pytest.fixture
def planning(project, monkeypatch):
    monkeypatch.chdir(project.root)
    return Planning(project)
