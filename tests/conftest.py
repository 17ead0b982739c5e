import os
import sys
from pathlib import Path

import pytest

from tests.support import needs
from tests.support.model import Model
from tests.support.project import Project

CLIS = Path(__file__).parent / "clis" / "node_modules" / ".bin"
PRIVATE = ("GIT_", "TENET_", "ANTHROPIC_", "CLAUDE", "CODEX_", "OPENAI_", "OPENCODE", "XDG_")


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """No test sees the user's git configuration, state folder or agent credentials."""
    home = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(PRIVATE):
            monkeypatch.delenv(name)
    real_home = os.environ.get("HOME", "")
    for name, folder in {"RUSTUP_HOME": ".rustup", "CARGO_HOME": ".cargo"}.items():
        monkeypatch.setenv(name, os.environ.get(name, f"{real_home}/{folder}"))
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", playwright_browsers(real_home))
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    tools = [str(Path(sys.executable).parent), str(CLIS)]
    monkeypatch.setenv("PATH", os.pathsep.join([*tools, os.environ["PATH"]]))


def playwright_browsers(home):
    cache = "Library/Caches" if sys.platform == "darwin" else ".cache"
    return os.environ.get("PLAYWRIGHT_BROWSERS_PATH", f"{home}/{cache}/ms-playwright")


@pytest.fixture
def project(tmp_path):
    made = Project(tmp_path).create()
    yield made
    made.close()


@pytest.fixture
def model(project):
    """The project's author becomes the real Claude Code, talking to this scripted model."""
    needs.program("claude")
    with Model() as scripted:
        project.env |= scripted.env
        project.configure(roles={"default": "script", "author": "claude"})
        yield scripted
