import pytest

from tenet.install import project as installing
from tenet.install.changes import apply
from tenet.records.config import Config
from tests.everyday.talk import Talk

LINES = "".join(f"{word}\n" for word in "one two three four five six seven eight nine".split())  # noqa: SIM905


@pytest.fixture
def talk(project, monkeypatch):
    """A conversation in a clean checkout that has Tenet installed, and the files a.txt and b.txt."""
    monkeypatch.setenv("STAGE", str(project.stage))
    apply(project.root, installing.installation(project.root, Config()))
    project.git("add", ".")
    project.commit({"a.txt": LINES, "b.txt": LINES})
    return Talk(project)
