import shutil

import pytest

from benchmarks.guard.fixture import git, make_fixture
from tenet.guard import judge


class Checkout:
    def __init__(self, path, worktree=None):
        self.path, self.worktree = path, worktree

    def call(self, tool, **given):
        author_of = self.worktree and str(self.worktree)
        denial = judge(tool, given, author_of or str(self.path), str(self.path), author_of=author_of)
        assert denial is None or denial.rule != "guard-error", (given, denial)
        return denial

    def bash(self, command):
        return self.call("Bash", command=command)

    def rule(self, command):
        return getattr(self.bash(command), "rule", None)

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_bytes(text.encode())


@pytest.fixture(scope="session")
def repo(tmp_path_factory):
    """Shared by the tests that change nothing. No command in these tests is ever run."""
    make_fixture(path := tmp_path_factory.mktemp("guard") / "repo")
    git(path, "branch", "tenet/shop")
    return Checkout(path)


@pytest.fixture
def own(repo, tmp_path):
    return Checkout(shutil.copytree(repo.path, tmp_path / "repo"))


@pytest.fixture(scope="session")
def author(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    make_fixture(folder / "repo")
    git(folder / "repo", "worktree", "add", "-q", "--detach", str(folder / "cart"))
    return Checkout(folder / "repo", folder / "cart")
