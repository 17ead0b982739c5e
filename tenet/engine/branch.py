"""The run branch. The runner is its one writer, and advances it by compare-and-swap."""

import re
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from tenet.agents.scope import Scope
from tenet.engine.ledger import Ledgers
from tenet.engine.merging import merged
from tenet.engine.pages import status_page
from tenet.engine.store import StoredRun
from tenet.engine.watching import watching
from tenet.errors import RunStopped
from tenet.git import worktree
from tenet.git.objects import RECORDS
from tenet.git.repo import Repo
from tenet.records import document
from tenet.records.job import Job
from tenet.records.run import run_folder, run_ref
from tenet.records.steer import Receipt, Steer
from tenet.text import digest, one_line

_SEAL = re.compile(r"^Tenet-Seal: (\w+)$", re.MULTILINE)


@dataclass(frozen=True)
class Update:
    """One commit's worth of change."""

    subject: str
    body: str = ""
    code: str | None = None  # Given only by a landing, with `lands`.
    lands: str = ""
    merges: str = ""  # A commit that `code` takes in. It becomes the second parent, and the run's base.
    jobs: Sequence[Job] = ()
    removed: Sequence[str] = ()
    steers: Sequence[Steer] = ()  # Each keeps the receipts on record, and gains those below.
    receipts: Sequence[Receipt] = ()
    files: Mapping[str, bytes | None] = field(default_factory=dict)  # By path in the run's folder.
    shared: Mapping[str, bytes] = field(default_factory=dict)  # Records outside it, by path from the root.


def _seal(tree: str, parents: Sequence[str]) -> str:
    """Ties a commit to its tree and parent, so that one added, amended or rebased by anyone else shows."""
    return digest("tenet", tree, list(parents))


def is_sealed(repo: Repo, oid: str) -> bool:
    commit = repo.objects.commit(oid)
    return _seal(commit.tree, commit.parents) in _SEAL.findall(commit.message)


def require_sealed(repo: Repo, name: str, tip: str) -> None:
    """A seal covers its parent, and Tenet builds only on sealed commits, so the tip speaks for them all."""
    if not is_sealed(repo, tip):
        history = repo.git("rev-list", "--first-parent", "--max-count=1000", tip).split()
        raise _moved(repo, name, next((oid for oid in history if is_sealed(repo, oid)), None), tip)


def _moved(repo: Repo, name: str, expected: str | None, found: str | None) -> RunStopped:
    branch = f"tenet/{name}"
    if found is None:
        return RunStopped(
            f"The branch {branch} was deleted.", hint=f"Put it back: `git branch {branch} {expected}`."
        )
    subject = one_line(repo.objects.commit(found).message.partition("\n")[0], 80)
    problem = f'Something other than Tenet moved the branch {branch}, to {found[:10]} ("{subject}").'
    if expected is None:
        return RunStopped(problem, hint="Rename that branch, or the plan's folder.")
    if repo.resolve(run_ref(name)) != found:
        return RunStopped(
            f'The fetched {branch} has a commit that Tenet did not make: {found[:10]} ("{subject}").',
            hint=f"To take it as it is, merge its pull request or `git merge {found[:10]}`. For Tenet to go "
            f"on, keep it with `git branch kept-{name} {found[:10]}`, and put the remote's branch back "
            f"with `git push --force-with-lease REMOTE {expected[:10]}:{branch}`.",
        )
    return RunStopped(
        f"{problem} Tenet left it at {expected[:10]}, and builds on nothing that it has not judged.",
        hint=f"Keep that work with `git branch kept-{name} {found[:10]}`, put the run back with "
        f"`git branch -f {branch} {expected[:10]}`, then run it again.",
    )


class RunBranch:
    def __init__(
        self, stored: StoredRun, ledgers: Ledgers, *, exists: bool, announce: Callable[[str], object]
    ) -> None:
        """A run whose branch does not exist yet has the user's commit as its tip."""
        self.repo, self.name, self.tip = ledgers.repo, stored.name, stored.tip
        self.record, self.jobs, self.steers = stored.record, stored.jobs, stored.steers
        self.lock = threading.RLock()  # Held while the branch moves, and by whatever must not race that.
        self._ledgers, self.exists, self._announce = ledgers, exists, announce
        self.assign: Callable[[Job], Job] = lambda job: job  # Gives a new job to its squad.
        self._waiters: list[threading.Event] = []
        self._ref = run_ref(self.name)

    def commit(
        self, build: Callable[[], Update | list[Update] | None], scope: Scope, *, wait: bool = True
    ) -> bool:
        """`build` runs under the lock, and again after any wait, so it sees the state that it changes.

        Several updates become several commits, and the branch moves once, to the last.
        """
        while True:
            with self.lock:
                if not (built := build()):
                    return False
                if (held_by := self._advance(built if isinstance(built, list) else [built])) is None:
                    return True
            if not wait:
                return False
            self._wait_for(held_by, scope)

    def wait_until(self, condition: Callable[[], bool], scope: Scope) -> None:
        while True:
            with self.lock:
                if condition():
                    return
                self._waiters.append(moved := threading.Event())
            scope.wait(moved)

    def require_unmoved(self) -> None:
        if (found := self.repo.resolve(self._ref)) != self.tip:
            raise _moved(self.repo, self.name, self.tip, found)

    def _advance(self, updates: list[Update]) -> Path | None:
        """Returns the checkout that is in the way, if there is one."""
        state = StoredRun(self.name, self.tip, self.record, self.jobs, self.steers)
        for update in updates:
            state = self._after(state, update, last=update is updates[-1])
        if state.tip == self.tip:
            return None
        if held_by := worktree.holder(self.repo, self._ref):
            self.require_unmoved()
            return held_by
        if not self.repo.swap_ref(self._ref, state.tip, self.tip if self.exists else None):
            raise _moved(self.repo, self.name, self.tip, self.repo.resolve(self._ref))
        self.tip, self.record, self.jobs, self.steers = state.tip, state.record, state.jobs, state.steers
        self.exists = True
        while self._waiters:
            self._waiters.pop().set()
        return None

    def _after(self, state: StoredRun, update: Update, *, last: bool) -> StoredRun:
        """Makes the update's commit, and moves nothing."""
        objects, redactor = self.repo.objects, self._ledgers.redactor
        jobs, steers = dict(state.jobs), dict(state.steers)
        files = dict(update.files)
        for name in update.removed:
            files[f"jobs/{jobs.pop(name).id}.md"] = None
        for job in map(redactor.instructions.record, map(self.assign, update.jobs)):
            jobs[job.id], files[f"jobs/{job.id}.md"] = job, document.render(job)
        for steer in map(redactor.instructions.record, update.steers):
            receipts = (
                *steers.get(steer.id, steer).receipts,
                *(r for r in update.receipts if r.steer == steer.id),
            )
            steers[steer.id] = replace(steer, receipts=receipts)
            files[f"steer/{steer.id}.md"] = document.render(steers[steer.id])
        parents = [state.tip, *filter(None, [update.merges])]
        record = replace(state.record, base=update.merges) if update.merges else state.record
        if last:
            page = status_page(self.name, record, jobs, self._ledgers.reviews())
            files["status.md"] = document.render(replace(redactor.record(record), body=page))
        before = objects.commit(state.tip).tree
        tree = objects.with_records(update.code, state.tip) if update.code else before
        if update.merges:
            records = objects.entry(merged(self.repo, self.name, *parents)[0], RECORDS)
            tree = objects.edit(tree, {RECORDS: records})
        tree = objects.edit(tree, {f"{run_folder(self.name)}/{path}": data for path, data in files.items()})
        tree = objects.edit(tree, update.shared) if update.shared else tree
        if tree == before and self.exists and not update.merges:
            return state
        trailers = [f"Tenet-Job: {update.lands}"] if update.lands else []
        trailers.append(f"Tenet-Seal: {_seal(tree, parents)}")
        parts = (_subject(redactor.instructions.text(update.subject)), update.body, "\n".join(trailers))
        commit = self.repo.commit(tree, parents, "\n\n".join(filter(None, parts)), sign=True)
        return StoredRun(self.name, commit, record, jobs, steers)

    def _wait_for(self, held_by: Path, scope: Scope) -> None:
        """Moving a branch that is checked out would leave that checkout stale."""
        self._announce(
            f"Landings wait while tenet/{self.name} is checked out in {held_by}. Switch away from it."
        )
        changed = threading.Event()
        git_dir = Path(
            self.repo.attempt("-C", str(held_by), "rev-parse", "--absolute-git-dir").out or held_by
        )
        with watching(git_dir, lambda *_: changed.set()):
            while worktree.holder(self.repo, self._ref) == held_by:
                scope.wait(changed, 10)  # Removing a linked worktree's folder makes no event here.
                changed.clear()


def _subject(text: str) -> str:
    """One line, which no search for a trailer can mistake for one."""
    return re.sub(r"(?i)\b(tenet-\w+)\s*:", r"\1", one_line(text, 100))
