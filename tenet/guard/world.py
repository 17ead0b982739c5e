"""What is known while one call is judged. Nothing is ever run: effects are only noted here."""

import bisect
import contextlib
import os
import time
from collections.abc import Callable, Iterable, Iterator

from tenet.git import quick
from tenet.guard.denial import Denial, Stop, too_complex
from tenet.guard.paths import within
from tenet.guard.rules import Rules

# Marks text that only running the command would tell. It is in Unicode's private use area.
UNKNOWN = "\ue000"
OWN_PROCESS = "%own"

MAX_CHARS = 100_000
MAX_DEPTH = 16
MAX_STEPS = 20_000
MAX_SECONDS = 5
MAX_NAMED = 5  # Losses that a denial spells out.

# Whether the agent has only just written the file at a path from the project's root.
Made = Callable[[str], bool] | None


class World:
    def __init__(self, project: str, worktree: str | None, rules: Rules, made: Made) -> None:
        self.project, self.worktree, self.rules, self.made = project, worktree, rules, made
        self.root = worktree or project
        self.home = os.path.realpath(os.path.expanduser("~"))
        self.temp = os.path.realpath(os.environ.get("TMPDIR") or "/tmp")
        self.written: dict[str, str] = {}  # What earlier parts of the call would put in files.
        self.folders: set[str] = set()  # The folders that they would make.
        self.moved: set[str] = set()  # Where they would put the only copy of something.
        self.gone: set[str] = set()  # Where that came from.
        self.copied: set[str] = set()
        self.links: dict[str, str] = {}
        self.sources: dict[str, set[str]] = {}  # The files that a written file is made from.
        self.branches: set[str] = set()
        self.losses: list[Denial] = []
        self.has_jobs = False
        self.documents: list[tuple[str, bool]] = []  # Here-documents, and whether each is expanded.
        self._tracked: list[str] | None = None
        self._steps, self._deadline = 0, time.monotonic() + MAX_SECONDS
        roots = {os.path.realpath(root) for root in ("/tmp", "/var/tmp", "/dev/shm", "/var/folders")}
        self.temp_roots = roots | {self.temp}

    def step(self, steps: int = 1) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS or time.monotonic() > self._deadline:
            raise too_complex(f"takes more than {MAX_STEPS:,} steps or {MAX_SECONDS} seconds to follow")

    @contextlib.contextmanager
    def noting(self) -> Iterator[None]:
        """Note a loss and go on. The user authorises a whole call, so must hear of all that it does."""
        try:
            yield
        except Stop as stop:
            if stop.denial.rule == "too-complex":
                raise
            self.losses.append(stop.denial)

    def new_temp(self) -> str:
        self.folders.add(path := f"{self.temp}/tmp.guard{len(self.folders)}")
        return path

    def is_temp(self, path: str, *, neighbours: bool = False) -> bool:
        """A checkout or a home may itself lie in a temporary folder. It never counts; its neighbours may."""
        roots = [root for root in self.temp_roots if within(path, root) and path != root]
        if not roots:
            return False
        root = max(roots, key=len)
        for kept in (self.project, self.root, self.home):
            alone = (neighbours and kept != self.root) or os.path.dirname(kept) == root or kept == self.home
            area = kept if alone else os.path.dirname(kept)
            if within(kept, path) or (within(path, area) and within(area, root) and area != root):
                return False
        return True

    def tracked(self, path: str) -> list[str]:
        """The files at or under a path that the checkout's git tracks."""
        if self._tracked is None:
            self._tracked = sorted(quick.files(self.root, ["--recurse-submodules"], []) or [])
        names, name = self._tracked, self.show(path)
        if names[(at := bisect.bisect_left(names, name)) : at + 1] == [name]:
            return [name]
        return names[bisect.bisect_left(names, name + "/") : bisect.bisect_left(names, name + "0")]

    def read(self, path: str) -> str:
        """A file's text as the call would find it, or UNKNOWN."""
        if path in self.written:
            return self.written[path]
        if path == os.devnull:
            return ""
        try:
            if not os.path.isfile(path) or os.path.getsize(path) > MAX_CHARS:
                return UNKNOWN
            with open(path, encoding="utf-8-sig") as file:
                text = file.read()
        except (OSError, ValueError):
            return UNKNOWN
        return UNKNOWN if "\0" in text else text

    def show(self, path: str) -> str:
        return path[len(self.root) + 1 :] if within(path, self.root) and path != self.root else path


def listed(names: Iterable[str], limit: int = 5) -> str:
    every = list(names)
    return ", ".join(every[:limit]) + (f" and {len(every) - limit:,} more" if len(every) > limit else "")
