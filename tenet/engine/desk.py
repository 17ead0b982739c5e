"""An author's worktree: making it, trusting it after a crash, and reading the work out of it."""

import re
import uuid
from pathlib import Path

import msgspec
from msgspec.structs import replace

from tenet.agents.workspace import Workspace
from tenet.engine.ledger import Ledger, Ledgers
from tenet.engine.transitions import noticing
from tenet.gate import credentials
from tenet.gate.bench import OCCUPANT, Bench, Failed, is_occupied
from tenet.gate.pool import Place
from tenet.git.objects import RECORDS, Entry
from tenet.git.repo import GitFailed
from tenet.git.worktree import Worktree

OUTBOX = ".tenet/local/outbox.md"
_CACHE = re.compile(r"^\.tenet/|(^|/)(\.[^/]+|__pycache__|[^/]+\.egg-info)/|\.(pyc|log)$|\.DS_Store$")


class _Marker(msgspec.Struct, frozen=True):
    """Written once a worktree is ready, so a half-made one is never taken for an author's work."""

    job: str
    name: str
    base: str
    leftovers: dict[str, tuple[Entry | None, Entry | None]]  # What `setup` changed: before and after.
    ignored: list[str]  # What `setup` made that git ignores.


class Desk:
    def __init__(self, bench: Bench, ledgers: Ledgers, job: str) -> None:
        self._bench, self._ledgers, self._job = bench, ledgers, job
        self._objects = bench.repo.objects

    @property
    def _place(self) -> Place:
        """The job's own from first use until `remove`."""
        if self._job not in self._bench.occupants:
            ledger = self._ledgers.get(self._job)
            key = self._bench.setup_key(ledger.review.base, ledger.code) if ledger else None
            self._bench.occupants[self._job] = self._bench.desks.take(key)
        return self._bench.occupants[self._job]

    @property
    def worktree(self) -> Worktree:
        return self._place.worktree

    @property
    def outbox(self) -> Path:
        return self.worktree.path / OUTBOX

    def _marker(self) -> _Marker | None:
        if self._job not in self._bench.occupants or not is_occupied(self.worktree):
            return None
        return msgspec.json.decode((self.worktree.git_dir / OCCUPANT).read_bytes(), type=_Marker)

    def _unmark(self) -> None:
        if self._job in self._bench.occupants:
            (self.worktree.git_dir / OCCUPANT).unlink(missing_ok=True)

    def _is_current(self, ledger: Ledger) -> bool:
        marker = self._marker()
        return marker is not None and marker.name == ledger.review.worktree

    def open(self, ledger: Ledger, workspace: Workspace) -> None:
        """Files on disk win over the checkpoint, unless the job has since moved on without this worktree."""
        if self._is_current(ledger):
            (self.worktree.git_dir / "index.lock").unlink(missing_ok=True)  # Left by a killed author.
            self.checkpoint(ledger, strict=False)
        else:
            self._keep_unsaved(ledger.code)
            self._build(ledger, workspace)
        self.outbox.parent.mkdir(parents=True, exist_ok=True)

    def _build(self, ledger: Ledger, workspace: Workspace) -> None:
        self._unmark()
        base, name = self._bench.light(ledger.review.base, self._job), uuid.uuid4().hex[:12]
        ledger.save(worktree=name)
        try:
            self._bench.lay_out(self._place, workspace, base, ledger.code)
        except Failed as failed:
            problem = f"This worktree is not set up, and the gate needs that to work. {failed}"
            ledger.update(lambda review: noticing(review, problem))
        tree = self._objects.with_records(ledger.code, base)
        # With attributes, git can take a file that it has only just checked out for a changed one.
        altered = self._bench.config.setup or (self.worktree.path / ".gitattributes").exists()
        ignored = self.worktree.ignored(self._bench.excludes) if altered else []
        after = self.worktree.snapshot(self._bench.excludes) if altered else tree
        leftovers = {path: (old, new) for path, old, new in self._objects.differences(tree, after)}
        draft = self.worktree.git_dir / f"{OCCUPANT}.new"
        draft.write_bytes(msgspec.json.encode(_Marker(self._job, name, base, leftovers, ignored)))
        draft.replace(self.worktree.git_dir / OCCUPANT)

    def _read(self, marker: _Marker) -> tuple[str, list[str]]:
        """The code on disk, and the records that were changed beside it."""
        objects, base = self._objects, self._objects.commit(marker.base).tree
        tree = self.worktree.snapshot(self._bench.excludes)
        undo = {
            path: old for path, (old, new) in marker.leftovers.items() if objects.entry(tree, path) == new
        }
        tree = objects.edit(tree, undo | {path: objects.entry(base, path) for path in self._bench.copied})
        code = objects.edit(tree, {RECORDS: None})
        return credentials.without(self._bench.repo, self._ledgers.redactor, marker.base, code), [
            path for path, _, _ in objects.differences(objects.with_records(code, marker.base), tree)
        ]

    def checkpoint(self, ledger: Ledger, *, strict: bool = True, **fields: object) -> None:
        """Save what is on disk, with `fields`. Only `strict` raises if git cannot read the files."""
        code, dropped = ledger.code, list[str]()
        marker = self._marker()
        try:
            if marker and marker.name == ledger.review.worktree:
                code, dropped = self._read(marker)
        except GitFailed:
            if strict:
                raise
        notices = [f"Changes under .tenet/ are dropped, so these have no effect: {', '.join(dropped[:10])}."]
        ledger.update(lambda review: noticing(replace(review, **fields), *notices[: len(dropped)]), code)

    def left_out(self) -> list[str]:
        """Ignored files of the author's own making, caches aside."""
        if (marker := self._marker()) is None:
            return []
        made = set(self.worktree.ignored(self._bench.excludes)) - {*marker.ignored, *self._bench.copied}
        return sorted(path for path in made if not _CACHE.search(path))

    def transplant(self, ledger: Ledger, tip: str) -> None:
        """Move work that began ahead onto the run's tip. Only a conflict needs its author again."""
        if self._objects.code(tip) == self._objects.code(ledger.review.base):
            ledger.save(base=tip, ahead="")
        else:
            self.rebase(
                ledger, tip, "The jobs that you build on have landed, and your worktree has their code."
            )

    def rebase(self, ledger: Ledger, tip: str, why: str) -> None:
        """Merge the run's tip into the work, conflict markers and all. The next `open` lays it out."""
        self.checkpoint(ledger, strict=False)
        repo, base, ahead = self._bench.repo, ledger.review.base, ledger.review.ahead
        ours, theirs = (
            repo.commit(self._objects.with_records(code, base), [base], "Work")
            for code in (ledger.code, self._objects.code(tip))
        )
        # Against a base that looked ahead, the tip also takes back whatever of it did not land.
        tree, conflicts = repo.merge(ours, theirs if ahead else tip)
        if conflicts:
            why += (
                f" These files conflict: {', '.join(conflicts)}. Resolve each so that both changes work. In"
                " conflict markers, the upper side is yours and the lower side has landed."
            )
        self._unmark()
        stage = ledger.review.stage if ahead and not conflicts else "writing"
        fields = {"base": tip, "ahead": "", "stage": stage, "worktree": "", "moved": stage == "submitted"}
        ledger.update(
            lambda review: noticing(
                replace(review, conflicts=tuple(dict.fromkeys([*review.conflicts, *conflicts])), **fields),
                why,
            ),
            self._objects.edit(tree, {RECORDS: None}),
        )

    def _keep_unsaved(self, saved: str | None) -> str | None:
        if (marker := self._marker()) is None:
            return None
        code, _ = self._read(marker)
        if code in (saved, self._objects.code(marker.base)):
            return None
        tree = self._objects.with_records(code, marker.base)
        return self._ledgers.keep(
            self._job, self._bench.repo.commit(tree, [marker.base], f"Unsaved {self._job}")
        )

    def remove(self, saved: str | None) -> str | None:
        """Give the worktree up. Files that differ from the `saved` code go under a ref, which is returned."""
        try:
            ref = self._keep_unsaved(saved)
        except GitFailed:
            return str(self.worktree.path)
        self._unmark()
        if place := self._bench.occupants.pop(self._job, None):
            self._bench.desks.give(place)
        return ref
