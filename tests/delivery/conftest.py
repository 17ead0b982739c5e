import contextlib
import copy
import shutil

import pytest
from click.testing import CliRunner

from tenet.cli.main import cli
from tests.support.project import Project


class Quick(Project):
    def tenet(self, *args, code=0):
        """In this process, which saves starting Python, unless a runner may start and take over signals."""
        merges = "--update" in args or (args[0] == "land" and any((self.stage / "scripts").iterdir()))
        if merges or args[0] not in ("land", "pr", "clean", "report"):
            return super().tenet(*args, code=code)
        with contextlib.chdir(self.root):
            result = CliRunner().invoke(cli, args, env=self.env, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output


@pytest.fixture(scope="session")
def finished_once():
    return {}


@pytest.fixture
def finished(tmp_path, tmp_path_factory, finished_once):
    """A project whose run `plan` has landed one job, which rewrote shared.txt and added a.txt."""
    if not finished_once:
        made = Project(tmp_path_factory.mktemp("finished")).create()
        made.configure(test="! test -e a.txt || ! grep -qs bad rule.txt", final_reviews=0)
        made.commit({"shared.txt": "old\n", "notes.txt": "notes\n"})
        made.plan(spec="# The plan\n\n- R1: It works.\n", a={"kind": "chore", "covers": "R1"})
        made.script("author.a", "work; echo run > shared.txt")
        made.run()
        finished_once["project"] = made
    original = finished_once["project"]
    shutil.copytree(original.root, tmp_path / "repo")
    project = Quick(tmp_path)
    project.configure(**copy.deepcopy(original.settings) | {"agents": project.settings["agents"]})
    project.git("status")
    yield project
    project.close()


@pytest.fixture
def remote(tmp_path):
    """Gives a project a bare `origin`, and returns a second person's clone of it."""

    def connect(project):
        bare = tmp_path / "origin.git"
        project.git("init", "-q", "--bare", "-b", "main", str(bare))
        project.git("remote", "add", "origin", str(bare))
        project.git("push", "-qu", "origin", "main")
        other = Project(tmp_path / "other")
        other.git("clone", "-q", str(bare), ".")
        other.git("config", "user.name", "Other")
        other.git("config", "user.email", "other@example.invalid")
        return other

    return connect


@pytest.fixture
def without_gh(tmp_path):
    """A PATH with all that Tenet and the scripted agents need, and no `gh`."""
    (folder := tmp_path / "bin").mkdir()
    for name in ("tenet", "git", "sh", "cat", "grep", "mv", "rm", "mkdir", "sleep"):
        (folder / name).symlink_to(shutil.which(name))
    return {"PATH": str(folder)}
