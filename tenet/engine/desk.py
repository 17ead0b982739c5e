"""Keeping a job's worktree and its checkpoint in step."""

import contextlib
import uuid

from msgspec.structs import replace

from tenet.agents.calls import Errand
from tenet.engine.ledger import Ledger, Ledgers
from tenet.engine.site import Lost, Station
from tenet.engine.transitions import after_going_back, noticing
from tenet.git.objects import RECORDS
from tenet.git.repo import GitFailed
from tenet.records.review import Review


class Desk:
    def __init__(self, station: Station, ledgers: Ledgers, job: str) -> None:
        self.station, self._ledgers, self._job = station, ledgers, job
        self._objects = ledgers.repo.objects

    def open(self, ledger: Ledger, errand: Errand) -> None:
        """Files on disk win over the checkpoint, unless the job has since moved on without this worktree."""
        if self.station.resume(ledger.review.worktree):
            self.checkpoint(ledger, strict=False)
            return
        self._keep_unsaved(ledger.code)
        self.station.unmark()
        ledger.save(worktree=(name := uuid.uuid4().hex[:12]))
        if failure := self.station.build(name, ledger.review.base, ledger.code, errand):
            problem = f"This worktree is not set up, and the gate needs that to work. {failure}"
            ledger.update(lambda review: noticing(review, problem))

    def checkpoint(self, ledger: Ledger, *, strict: bool = True, **fields: object) -> None:
        """Save what is on disk, with `fields`. Only `strict` raises if the files cannot be read."""
        code, dropped = ledger.code, list[str]()
        try:
            code, dropped = self.station.read(ledger.review.worktree) or (code, dropped)
        except (GitFailed, Lost):
            if strict:
                raise
        notices = [f"Changes under .tenet/ are dropped, so these have no effect: {', '.join(dropped[:10])}."]
        ledger.update(lambda review: noticing(replace(review, **fields), *notices[: len(dropped)]), code)

    def transplant(self, ledger: Ledger, tip: str) -> list[str]:
        """Move work that began ahead onto the run's tip. Only conflicts, if any, need its author again."""
        objects, review = self._objects, ledger.review
        landed, assumed = objects.code(tip), objects.code(review.base)
        if landed == assumed:
            ledger.save(base=tip, ahead="")
            return []
        offered = objects.differences(objects.code(review.ahead), assumed)
        misled = any(objects.entry(landed, path) != entry for path, _, entry in offered)
        ledger.note(lambda review: replace(review, misled=misled))
        why = "The jobs that you build on have landed, and your worktree has their code."
        return self.rebase(ledger, tip, why)

    def rebase(self, ledger: Ledger, tip: str, why: str) -> list[str]:
        """Merge the run's tip into the work, and return the conflicts. The next `open` lays it out."""
        self.checkpoint(ledger, strict=False)
        repo, base, ahead = self._ledgers.repo, ledger.review.base, ledger.review.ahead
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

        def merged(review: Review) -> Review:
            known = tuple(dict.fromkeys([*review.conflicts, *conflicts]))
            review = replace(review, base=tip, ahead="", worktree="", conflicts=known)
            if ahead and not conflicts and review.stage == "submitted":
                return replace(review, moved=True)
            review = after_going_back(review) if conflicts else review
            return noticing(replace(review, stage="writing", moved=False, misled=False), why)

        self.station.unmark()
        ledger.update(merged, self._objects.edit(tree, {RECORDS: None}))
        return conflicts

    def _keep_unsaved(self, saved: str | None) -> str | None:
        commit = self.station.unsaved(saved)
        return commit and self._ledgers.keep(self._job, commit)

    def remove(self, saved: str | None) -> str | None:
        """Give the worktree up. Files that differ from the `saved` code go under a ref, which is returned."""
        ref = None
        try:
            with contextlib.suppress(Lost):
                ref = self._keep_unsaved(saved)
        except GitFailed:
            return self.station.where
        self.station.leave(for_good=True)
        return ref
