"""Worktrees made ready for a project's commands: copied files, `setup`, a port and an environment."""

import contextlib
import os
import shutil
import threading
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tenet.agents import ports
from tenet.agents.calls import Errand
from tenet.agents.supervisor import Finished
from tenet.agents.workspace import Workspace
from tenet.errors import TenetError
from tenet.git.repo import Repo
from tenet.git.worktree import Worktree, write_excludes
from tenet.places import shipped, state_home
from tenet.records.config import Config
from tenet.records.verdict import Finding, blocker
from tenet.text import digest, plain, shorten

# Never part of a change, even where the project has no .gitignore yet.
_LITTER = """\
/.tenet/local/
__pycache__/
.pytest_cache/
.mypy_cache/
.ruff_cache/
.hypothesis/
*.egg-info/
.venv/
node_modules/
.DS_Store
"""


class Failed(Exception):
    """One of the project's own commands failed."""

    def __init__(self, label: str, line: str, finished: Finished) -> None:
        output = shorten(plain(finished.stdout or finished.stderr).strip(), 6000)
        super().__init__(f"The {label} `{line}` {finished.outcome}.\n{output}".strip())
        self.finding: Finding = blocker(str(self), "test" if label == "test command" else "harness")


class Bench:
    """One run's worktrees. Scratch copies are reused, with everything untracked removed each time."""

    def __init__(self, repo: Repo, config: Config, name: str) -> None:
        self.repo, self.config = repo, config
        home = state_home() / "worktrees"
        if home.is_relative_to(repo.root) and repo.root != Path.home():
            raise TenetError(
                f"Tenet's state folder, {home}, is inside this checkout.",
                hint="Set XDG_STATE_HOME to a folder outside it.",
            )
        self.tag = f"tenet-{digest(str(repo.common_dir), name)[:10]}"
        self.folder = home / self.tag
        self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        self.excludes = write_excludes(repo, self.folder / "excludes", _LITTER)
        # Read once: the user may edit them, or switch branch, while the run goes on.
        self.copied = _ignored_files(repo, config.copy)
        self._idle: list[Worktree] = []
        self._made = 0
        self._lock = threading.Lock()

    def worktree(self, name: str) -> Worktree:
        return Worktree(self.repo, self.folder / f"{self.tag}-{name}")

    def names(self) -> set[str]:
        """Of the worktrees that exist, or of which git or the disk has a trace."""
        folders = (self.folder, self.repo.common_dir / "worktrees")
        return {
            p.name.removeprefix(f"{self.tag}-") for folder in folders for p in folder.glob(f"{self.tag}-*")
        }

    @contextlib.contextmanager
    def workspace(self, worktree: Worktree, errand: Errand, speaker: str) -> Iterator[Workspace]:
        settings = {"commit.gpgsign": "false", "core.excludesFile": str(self.excludes)}
        first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        env = {**self.repo.identity, **errand.env, "GIT_CONFIG_COUNT": str(first + len(settings))}
        for index, (key, value) in enumerate(settings.items(), first):
            env |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        env |= {
            "PYTHONPATH": os.pathsep.join(
                filter(None, [str(shipped("hooks/python")), os.environ.get("PYTHONPATH")])
            ),
            "TENET_WORKTREE": str(worktree.path),
            "TENET_CHECKOUT": str(self.repo.root),
        }
        with ports.reserve() as port:
            yield Workspace(worktree.path, port, errand.scope, env, partial(errand.log, speaker))

    def set_up(self, workspace: Workspace) -> None:
        """Raises Failed."""
        for path, (content, mode) in self.copied.items():
            target = workspace.path / path
            if not os.path.lexists(target) and target.resolve().is_relative_to(workspace.path):
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(content)
                target.chmod(mode)
        for line in self.config.setup:
            if not (finished := workspace.run(line, self.config.limits.check_minutes * 60)).ok:
                raise Failed("set-up command", line, finished)

    @contextlib.contextmanager
    def copy(self, commit: str, errand: Errand, speaker: str, *, set_up: bool = True) -> Iterator[Workspace]:
        """A scratch copy of a commit. Nothing done in it can reach what lands."""
        with self._lock:
            reused = bool(self._idle)
            self._made += not reused
            worktree = self._idle.pop() if reused else self.worktree(f"copy-{self._made}")
        try:
            if reused and worktree.exists and (worktree.path / ".git").is_file():
                worktree.switch(commit)
                worktree.clean(ignored_too=True)
            else:
                worktree.create(commit)
                worktree.switch(commit)
            with self.workspace(worktree, errand, speaker) as workspace:
                if set_up:
                    self.set_up(workspace)
                yield workspace
        finally:
            with self._lock:
                self._idle.append(worktree)

    def remove_copies(self) -> None:
        self._idle.clear()
        for name in self.names():
            if name.startswith("copy-"):
                self.worktree(name).remove()

    def close(self) -> None:
        self.remove_copies()
        if not self.names():
            shutil.rmtree(self.folder, ignore_errors=True)


def _ignored_files(repo: Repo, patterns: tuple[str, ...]) -> dict[str, tuple[bytes, int]]:
    matched = [path for pattern in patterns for path in repo.root.glob(pattern)]
    # A folder named .env is a virtual environment, which breaks when it is moved.
    folders = [path for path in matched if path.is_dir() and not (path / "pyvenv.cfg").exists()]
    files = [
        path for path in (*matched, *(p for folder in folders for p in folder.rglob("*"))) if path.is_file()
    ]
    if sum(path.stat().st_size for path in files) > 64 << 20:
        raise TenetError(
            "The files named by `copy` exceed 64 MB.", hint="Make or fetch large ones in `setup`."
        )
    names = {path.relative_to(repo.root).as_posix(): path for path in files}
    tracked = repo.tracked(patterns) if names else set()
    return {n: (p.read_bytes(), p.stat().st_mode & 0o777) for n, p in names.items() if n not in tracked}
