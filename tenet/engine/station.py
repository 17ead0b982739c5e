"""An author's worktree on this machine: making it, trusting it after a crash, and reading the work out."""

import contextlib
import re
import shutil
from collections.abc import Callable
from pathlib import Path

import msgspec

from tenet.agents import ports
from tenet.agents.calls import Errand
from tenet.agents.scope import Scope
from tenet.agents.workspace import Workspace
from tenet.files import save_file
from tenet.gate import credentials
from tenet.gate.bench import OCCUPANT, Bench, Failed, is_occupied
from tenet.git.objects import RECORDS, Entry
from tenet.git.worktree import Worktree
from tenet.records import document
from tenet.records.redact import Redactor
from tenet.records.review import Outbox

OUTBOX = ".tenet/local/outbox.md"
MIN_FREE_BYTES = 20 << 20
_CACHE = re.compile(r"^\.tenet/|(^|/)(\.[^/]+|__pycache__|[^/]+\.egg-info)/|\.(pyc|log)$|\.DS_Store$")


class _Marker(msgspec.Struct, frozen=True):
    """Written once a worktree is ready, so a half-made one is never taken for an author's work."""

    job: str
    name: str
    base: str
    leftovers: dict[str, tuple[Entry | None, Entry | None]]  # What `setup` changed: before and after.
    ignored: list[str]  # What `setup` made that git ignores.


class LocalStation:
    def __init__(self, bench: Bench, redactor: Redactor, job: str) -> None:
        self._bench, self._redactor, self._job = bench, redactor, job
        self._objects = bench.repo.objects
        self._port, self._held = 0, contextlib.ExitStack()

    @property
    def _worktree(self) -> Worktree:
        """The job's own from `build` until it leaves for good."""
        return self._bench.occupants[self._job].worktree

    @property
    def where(self) -> str:
        return str(self._worktree.path)

    @property
    def name(self) -> str:
        return marker.name if (marker := self._marker()) else ""

    @property
    def outbox_path(self) -> Path:
        return self._worktree.path / OUTBOX

    def workspace(self, errand: Errand) -> Workspace:
        """`setup` and the author get the same port."""
        self._port = self._port or self._held.enter_context(ports.reserve())
        return self._bench.workspace_at(self._worktree, self._port, errand, "setup")

    def reserve(self, scope: Scope, on_wait: Callable[[], object]) -> Callable[[], object]:
        return lambda: None

    def _marker(self, name: str | None = None) -> _Marker | None:
        if self._job not in self._bench.occupants or not is_occupied(self._worktree):
            return None
        marker = msgspec.json.decode((self._worktree.git_dir / OCCUPANT).read_bytes(), type=_Marker)
        return marker if name in (None, marker.name) else None

    def resume(self, name: str) -> bool:
        if self._marker(name) is None:
            return False
        (self._worktree.git_dir / "index.lock").unlink(missing_ok=True)  # Left by a killed author.
        self.outbox_path.parent.mkdir(parents=True, exist_ok=True)
        return True

    def build(self, name: str, base: str, code: str, errand: Errand) -> str:
        bench, problem = self._bench, ""
        self.unmark()
        if self._job not in bench.occupants:
            bench.occupants[self._job] = bench.desks.take(bench.setup_key(base, code))
        base, worktree = bench.light(base, self._job), self._worktree
        try:
            bench.lay_out(bench.occupants[self._job], self.workspace(errand), base, code)
        except Failed as failed:
            problem = str(failed)
        tree = self._objects.with_records(code, base)
        # With attributes, git can take a file that it has only just checked out for a changed one.
        altered = bench.config.setup or (worktree.path / ".gitattributes").exists()
        ignored = worktree.ignored(bench.excludes) if altered else []
        after = worktree.snapshot(bench.excludes) if altered else tree
        leftovers = {path: (old, new) for path, old, new in self._objects.differences(tree, after)}
        marker = _Marker(self._job, name, base, leftovers, ignored)
        save_file(worktree.git_dir / OCCUPANT, msgspec.json.encode(marker))
        self.outbox_path.parent.mkdir(parents=True, exist_ok=True)
        return problem

    def read(self, name: str) -> tuple[str, list[str]] | None:
        return self._read(marker) if (marker := self._marker(name)) else None

    def _read(self, marker: _Marker) -> tuple[str, list[str]]:
        objects, base = self._objects, self._objects.commit(marker.base).tree
        tree = self._worktree.snapshot(self._bench.excludes)
        undo = {
            path: old for path, (old, new) in marker.leftovers.items() if objects.entry(tree, path) == new
        }
        tree = objects.edit(tree, undo | {path: objects.entry(base, path) for path in self._bench.copied})
        code = objects.edit(tree, {RECORDS: None})
        return credentials.without(self._bench.repo, self._redactor, marker.base, code), [
            path for path, _, _ in objects.differences(objects.with_records(code, marker.base), tree)
        ]

    def unsaved(self, saved: str | None) -> str | None:
        if (marker := self._marker()) is None:
            return None
        code, _ = self._read(marker)
        if code in (saved, self._objects.code(marker.base)):
            return None
        tree = self._objects.with_records(code, marker.base)
        return self._bench.repo.commit(tree, [marker.base], f"Unsaved {self._job}")

    def left_out(self) -> list[str]:
        if (marker := self._marker()) is None:
            return []
        made = set(self._worktree.ignored(self._bench.excludes)) - {*marker.ignored, *self._bench.copied}
        return sorted(path for path in made if not _CACHE.search(path))

    def outbox(self) -> Outbox:
        if not self.outbox_path.is_file():
            return Outbox()
        return document.parse(Outbox, document.read_bytes(self.outbox_path), "Your outbox")

    def clear_outbox(self) -> None:
        if self.outbox_path.is_file():
            self.outbox_path.unlink()

    def is_full(self) -> bool:
        return shutil.disk_usage(self._bench.folder).free < MIN_FREE_BYTES

    def unmark(self) -> None:
        if self._job in self._bench.occupants:
            (self._worktree.git_dir / OCCUPANT).unlink(missing_ok=True)

    def leave(self, *, for_good: bool = False) -> None:
        self._held.close()
        self._port = 0
        if for_good:
            self.unmark()
            if place := self._bench.occupants.pop(self._job, None):
                self._bench.desks.give(place)
