"""Checkpoints: a job's work in progress and its review record, on the job's own branch."""

import threading
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from tenet.engine import store
from tenet.git.repo import Repo
from tenet.records import document
from tenet.records.redact import Redactor
from tenet.records.review import Review
from tenet.records.run import job_ref
from tenet.records.spend import Spend


class Ledger:
    """What is in memory is the truth while the runner lives. The branch is how the next one learns it."""

    def __init__(self, book: "Ledgers", job: str, review: Review, commit: str | None) -> None:
        self._book, self.job = book, job
        self.review, self.commit = review, commit
        self.code = book.repo.objects.code(commit or review.base)
        self._saved = (review, self.code) if commit else None
        self._lock = threading.RLock()

    def update(self, change: Callable[[Review], Review], code: str | None = None) -> None:
        repo, run = self._book.repo, self._book.run
        with self._lock:
            review, code = self._book.redactor.record(change(self.review)), code or self.code
            if (review, code) != self._saved:
                parents = [self.commit] if self.commit else []
                if self._saved is None or self._saved[0].base != review.base:
                    parents.append(review.base)
                record = {store.checkpoint_path(run): document.render(review)}
                tree = repo.objects.edit(repo.objects.with_records(code, review.base), record)
                commit = repo.commit(tree, parents, f"Checkpoint {self.job}")
                repo.set_ref(job_ref(run, self.job), commit)
                self.commit, self._saved = commit, (review, code)
            self.review, self.code = review, code

    def save(self, code: str | None = None, **fields: Any) -> None:
        self.update(lambda review: replace(review, **fields), code)

    def note(self, change: Callable[[Review], Review]) -> None:
        """A change that can wait for the next checkpoint."""
        with self._lock:
            self.review = change(self.review)

    def begin_at(self, base: str, ahead: str = "") -> None:
        if self.review.merges:  # It begins at its trial merge.
            return
        with self._lock:
            self.review, self.code = (
                replace(self.review, base=base, ahead=ahead),
                self._book.repo.objects.code(base),
            )

    def charge(self, role: str, spend: Spend) -> None:
        self.note(lambda r: replace(r, spend={**r.spend, role: r.spend.get(role, Spend()) + spend}))


class Ledgers:
    """Those of one run's unfinished jobs. Only the holder of the run's lock may make one."""

    def __init__(self, repo: Repo, run: str, redactor: Redactor) -> None:
        self.repo, self.run, self.redactor = repo, run, redactor
        self._ledgers: dict[str, Ledger] = {}
        self._lock = threading.Lock()

    def load(self, tip: str, wanted: Callable[[str], bool]) -> None:
        """Take up the job branches of unfinished jobs, and clear away the rest."""
        local = self.repo.refs(job_ref(self.run, "*"))
        for job, commit in store.branches(self.repo, f"tenet-job/{self.run}").items():
            review, ref = store.read_checkpoint(self.repo, self.run, commit), job_ref(self.run, job)
            if (
                review
                and wanted(job)
                and (review.merges or self.repo.is_ancestor(review.ahead or review.base, tip))
            ):
                self._ledgers[job] = Ledger(self, job, review, commit)
                if local.get(ref) != commit:
                    self.repo.set_ref(ref, commit)
            elif ref in local:
                landed = store.read_review(self.repo, self.run, job, tip)
                if not (landed and landed.rounds[-1].code == self.repo.objects.code(local[ref])):
                    self.keep(job, local[ref])
                self.repo.delete_ref(ref)

    def get(self, job: str) -> Ledger | None:
        return self._ledgers.get(job)

    def open(self, job: str, tip: str) -> Ledger:
        with self._lock:
            if job not in self._ledgers:
                self._ledgers[job] = Ledger(self, job, Review(base=tip), None)
            return self._ledgers[job]

    def reviews(self) -> dict[str, Review]:
        return {job: ledger.review for job, ledger in self._ledgers.copy().items()}

    def close(self, job: str) -> None:
        """The job has landed."""
        self._ledgers.pop(job, None)
        self.repo.delete_ref(job_ref(self.run, job))

    def keep(self, job: str, commit: str) -> str:
        """Work that would otherwise become unreachable."""
        ref = f"refs/tenet/saved/{self.run}/{job}-{commit[:8]}"
        self.repo.set_ref(ref, commit)
        return ref
