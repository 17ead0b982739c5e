"""Worktrees made ready for a project's commands: copied files, `setup`, a port and an environment."""

import contextlib
import json
import os
import shutil
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from pathlib import Path

from tenet.agents import ports
from tenet.agents.calls import Errand
from tenet.agents.supervisor import Finished
from tenet.agents.workspace import Workspace
from tenet.errors import TenetError
from tenet.gate.pool import Place, Pool
from tenet.gate.warmth import Inputs, measure
from tenet.git.repo import Repo
from tenet.git.worktree import Worktree, identity, write_excludes
from tenet.places import shipped, state_home
from tenet.records.config import Config
from tenet.records.run import PLAN_FILES, RUNS
from tenet.records.verdict import Finding, blocker
from tenet.text import digest, plain, shorten

OCCUPANT = "tenet-occupant"  # In the git folder of a worktree that holds an author's work.
MAX_RECORDS = 100

# Never part of a change, even where the project has no .gitignore yet.
LITTER = """\
/.tenet/local/
__pycache__/
.pytest_cache/
.mypy_cache/
.ruff_cache/
.hypothesis/
*.egg-info/
.venv/
/venv/
node_modules/
.DS_Store
"""


class Failed(Exception):
    """One of the project's own commands failed."""

    def __init__(self, label: str, line: str, finished: Finished) -> None:
        output = shorten(plain(finished.stdout or finished.stderr).strip(), 6000)
        super().__init__(f"The {label} `{line}` {finished.outcome}.\n{output}".strip())
        self.finding: Finding = blocker(str(self), "test" if label == "test command" else "harness")
        self.timed_out = finished.ending == "timeout"


class Bench:
    """One run's worktrees. They are reused, and so is their `setup` where that gives the same result."""

    def __init__(self, repo: Repo, config: Config, name: str) -> None:
        self.repo, self.config = repo, config
        home = state_home() / "worktrees"
        if home.is_relative_to(repo.root) and repo.root != Path.home():
            raise TenetError(
                f"Tenet's state folder, {home}, is inside this checkout.",
                hint="Set XDG_STATE_HOME to a folder outside it.",
            )
        self.tag = f"tenet-{digest(identity(repo), name)[:10]}"
        self.folder = home / self.tag
        self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        self.excludes = write_excludes(repo, self.folder / "excludes", LITTER)
        # Read once: the user may edit them, or switch branch, while the run goes on.
        self.copied = ignored_files(repo, config.copy, "copy")
        # Apart, so that no worktree that an author has had is ever used to judge.
        self.desks, self.copies = Pool("desk", self.worktree), Pool("copy", self.worktree)
        self._name, self._inputs = name, Inputs(repo.objects, config)
        self._heavy = False
        self.light = lru_cache(maxsize=64)(self._light)
        self.occupants: dict[str, Place] = {  # By job.
            json.loads((worktree.git_dir / OCCUPANT).read_bytes())["job"]: Place(worktree)
            for worktree in map(self.worktree, self.names())
            if is_occupied(worktree)
        }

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
        with ports.reserve() as port:
            yield self.workspace_at(worktree, port, errand, speaker)

    def workspace_at(self, worktree: Worktree, port: int, errand: Errand, speaker: str) -> Workspace:
        python_path = filter(None, [str(shipped("hooks/python")), os.environ.get("PYTHONPATH")])
        env = {
            **errand.env,
            "PYTHONPATH": os.pathsep.join(python_path),
            "TENET_WORKTREE": str(worktree.path),
            "TENET_CHECKOUT": str(self.repo.root),
        }
        return Workspace(worktree.path, port, errand.scope, env, partial(errand.log, speaker))

    def author_env(self) -> dict[str, str]:
        """Lets an author commit unattended. Checks do not get this, since a project's tests may use git."""
        settings = {
            "commit.gpgsign": "false",
            "core.excludesFile": str(self.excludes),
            "user.name": self.repo.identity["GIT_AUTHOR_NAME"],
            "user.email": self.repo.identity["GIT_AUTHOR_EMAIL"],
        }
        first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        env = {"GIT_CONFIG_COUNT": str(first + len(settings))}
        for index, (key, value) in enumerate(settings.items(), first):
            env |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        return env

    def setup_key(self, commit: str, code: str | None = None) -> str | None:
        return self._inputs.key(code or self.repo.objects.code(commit)) if self.config.setup else None

    def lay_out(
        self, place: Place, workspace: Workspace, commit: str, code: str | None = None, *, set_up: bool = True
    ) -> None:
        """Put `code`, or the commit's own, in a worktree with nothing left of its last use. Raises Failed."""
        worktree, key = place.worktree, self.setup_key(commit, code) if set_up else None
        warm, place.warm, reused, began = place.warm, None, worktree.is_sound, time.monotonic()
        if not (warm and reused and warm.key == key and warm.restore(worktree.path)):
            warm = None
        if not reused:
            worktree.create(commit)
        worktree.switch(commit, code and self.repo.objects.with_records(code, commit))
        if reused:
            worktree.clean(warm.paths if warm else ())
        if set_up and not warm:
            self._set_up(workspace)
            warm = measure(worktree, key) if key else None
        place.warm, place.cost = warm, max(place.cost, time.monotonic() - began)

    def _set_up(self, workspace: Workspace) -> None:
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
    def copy(
        self, commit: str, errand: Errand, speaker: str, *, set_up: bool = True, records: bool = False
    ) -> Iterator[Workspace]:
        """A scratch copy of a commit. Nothing done in it can reach what lands."""
        place = self.copies.take(self.setup_key(commit) if set_up else None)
        try:
            with self.workspace(place.worktree, errand, speaker) as workspace:
                self.lay_out(place, workspace, commit if records else self.light(commit), set_up=set_up)
                yield workspace
        finally:
            self.copies.give(place)

    def prepare(self, commit: str, errand: Errand, *, copies: int, desks: int) -> None:
        """Make and set up worktrees ahead of need, until there are this many."""
        self._grow(self.copies, copies, commit, errand)
        self._grow(self.desks, desks, commit, errand)

    def _grow(self, pool: Pool, wanted: int, commit: str, errand: Errand) -> None:
        # A `setup` that depends on the whole tree, or on the port, would only have to be done again.
        lasts = self.setup_key(commit) not in (None, self.repo.objects.code(commit))
        while place := pool.grow(wanted):
            try:
                with (
                    contextlib.suppress(Failed),
                    self.workspace(place.worktree, errand, "setup") as workspace,
                ):
                    self.lay_out(place, workspace, self.light(commit), set_up=lasts)
            finally:
                pool.give(place)

    def _light(self, commit: str, job: str = "") -> str:
        """Where there are very many job records, a child of `commit` with only those an agent needs.

        They would otherwise cost more to check out and scan than the code does.
        """
        objects = self.repo.objects
        tree = objects.commit(commit).tree
        if not self._heavy:
            runs = objects.names(tree, RUNS)
            self._heavy = sum(len(objects.names(tree, f"{RUNS}/{run}/jobs")) for run in runs) > MAX_RECORDS
        if not self._heavy:
            return commit
        wanted = [f"{RUNS}/{self._name}/{name}" for name in (*PLAN_FILES, f"jobs/{job}.md")]
        tree = objects.edit(objects.edit(tree, {RUNS: None}), {p: objects.entry(tree, p) for p in wanted})
        return self.repo.commit(tree, [commit], "Leave other jobs' records out of this worktree")

    def remove_all_but(self, spared: Callable[[Worktree], bool]) -> None:
        doomed = [worktree for worktree in map(self.worktree, self.names()) if not spared(worktree)]
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(Worktree.remove, doomed))

    def close(self, spared: Callable[[Worktree], bool] | None = None) -> None:
        """By default, worktrees that hold an author's work stay."""
        self.remove_all_but(spared or is_occupied)
        if not self.names():
            shutil.rmtree(self.folder, ignore_errors=True)


def is_occupied(worktree: Worktree) -> bool:
    return worktree.exists and (worktree.git_dir / OCCUPANT).exists()


def ignored_files(repo: Repo, patterns: tuple[str, ...], setting: str) -> dict[str, tuple[bytes, int]]:
    matched = [path for pattern in patterns for path in repo.root.glob(pattern)]
    # A folder named .env is a virtual environment, which breaks when it is moved.
    folders = [path for path in matched if path.is_dir() and not (path / "pyvenv.cfg").exists()]
    files = [
        path for path in (*matched, *(p for folder in folders for p in folder.rglob("*"))) if path.is_file()
    ]
    if sum(path.stat().st_size for path in files) > 64 << 20:
        raise TenetError(
            f"The files named by `{setting}` exceed 64 MB.", hint="Make or fetch large ones in `setup`."
        )
    names = {path.relative_to(repo.root).as_posix(): path for path in files}
    tracked = repo.tracked(patterns) if names else set()
    return {n: (p.read_bytes(), p.stat().st_mode & 0o777) for n, p in names.items() if n not in tracked}
