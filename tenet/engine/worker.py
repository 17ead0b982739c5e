"""Takes one job from wherever its checkpoint stands to landed, blocked or interrupted."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from msgspec.structs import replace

from tenet.agents.adapter import Trouble
from tenet.agents.calls import Errand, NoAnswer
from tenet.agents.scope import Cancelled
from tenet.engine import look_ahead, store, transitions
from tenet.engine.attempt import Attempts
from tenet.engine.budget import OverBudget
from tenet.engine.conversation import Conversation, Memory
from tenet.engine.merge_queue import MergeQueue
from tenet.engine.site import Lost
from tenet.engine.slots import Slot
from tenet.records.review import Hold
from tenet.text import count, timestamp

# How often in a row each may happen before it costs an attempt.
FREE_MISHAPS = {"killed": 5, "stall": 2, "overflow": 2}
PREPARE_AFTER_SECONDS = 0.3
_INTERRUPTED = (
    "Work on this job was interrupted. What was done is in the worktree: check it, and finish the job."
)


class Worker:
    def __init__(
        self,
        attempts: Attempts,
        slot: Slot,
        queue: MergeQueue,
        memory: Memory | None,
        parents: Sequence[Attempts],
    ) -> None:
        """`parents` are the needs that have yet to land, for a job that starts ahead of them."""
        self.attempts, self.memory = attempts, memory
        self._run, self._slot, self._queue, self._parents = attempts.run, slot, queue, parents

    def work(self, on_landed: Callable[[], object]) -> None:
        attempts = self.attempts
        try:
            landed = self._until_landed()
        except (NoAnswer, OverBudget, Cancelled) as error:
            landed = False
            if reason := str(error) or attempts.account.exhausted():
                attempts.hold(Hold(kind="fault", reason=reason, at=timestamp()))
        finally:
            self._slot.give()
            attempts.offered = None
            if attempts.job.state != "done" and attempts.review.stage != "new":
                attempts.desk.checkpoint(attempts.ledger, strict=False)
            attempts.desk.station.leave()
        if landed:
            self._run.report(attempts.id, "done", count(attempts.review.attempts, "attempt"))
            on_landed()
        if (landed or attempts.review.cancelled) and (kept := attempts.desk.remove(attempts.ledger.code)):
            self._run.report(attempts.id, "note", f"Files changed after the review are kept in {kept}.")
        if landed:
            self._run.ledgers.close(attempts.id)

    def _until_landed(self) -> bool:
        attempts = self.attempts
        if not self._take_up():
            return False
        with contextlib.ExitStack() as stack:
            prepare = cache(lambda: stack.enter_context(self._preparing()))
            while not attempts.review.hold:
                attempts.scope.check()
                if attempts.review.stage != "submitted":
                    attempts.offered = None
                    try:
                        self._slot.take(attempts)
                        prepare()
                        self._write()
                    except Lost as lost:
                        self._move_on(lost)
                    continue
                self._slot.give()
                if not attempts.has_passed:
                    attempts.judge()
                elif self._queue.land(attempts):
                    return True
        return False

    @contextlib.contextmanager
    def _preparing(self) -> Iterator[None]:
        """While the author writes, the scratch copies that its gate will need are set up."""
        attempts = self.attempts

        def prepare(errand: Errand) -> None:
            errand.scope.sleep(PREPARE_AFTER_SECONDS)
            left = sum(job.state == "waiting" for job in self._run.branch.jobs.values())
            self._run.site.prepare(attempts.id, attempts.review.base, errand, left)

        with ThreadPoolExecutor(1) as background, attempts.scope.child() as scope:
            background.submit(prepare, self._run.errand(scope))  # If it fails, so will the gate, and say why.
            yield

    def _move_on(self, lost: Lost) -> None:
        """The author's conversation went with its machine."""
        self.memory = None
        self._slot.give()
        self.attempts.desk.station.leave(for_good=True)
        if self.attempts.review.stage == "writing":
            self.attempts.ledger.note(lambda review: transitions.noticing(review, _INTERRUPTED))
            self._run.report(self.attempts.id, "note", f"{lost} The job goes on from its checkpoint.")

    def _take_up(self) -> bool:
        attempts, run = self.attempts, self._run
        attempts.catch_up()
        review, tip = attempts.review, run.branch.tip
        if review.stage == "new":
            if not self._parents:
                attempts.ledger.begin_at(tip)
            elif not look_ahead.start(attempts, self._parents):
                return False
            attempts.ledger.note(
                lambda r: replace(r, task=attempts.job.key, stage="writing", started=timestamp())
            )
            return True
        if review.stage == "writing":
            attempts.ledger.note(lambda r: transitions.noticing(r, _INTERRUPTED))
        retried = review.stage == "writing" and review.retried == review.failures > 0 and not review.merges
        lacking = not all(
            store.has_landed(run.repo, run.name, need, review.base) for need in attempts.job.needs
        )
        if (retried or lacking) and run.repo.objects.code(tip) != run.repo.objects.code(review.base):
            attempts.desk.rebase(
                attempts.ledger, tip, "Work that has landed since is merged into your worktree."
            )
        return True

    def _write(self) -> None:
        attempts, agents, ledger = self.attempts, self._run.panel.agents, self.attempts.ledger
        escalation = transitions.escalation(attempts.review, self._run.config.max_attempts)
        choice = agents.choose("author", attempts.errand, stronger=escalation == 2, job=attempts.staffed)
        memory = self.memory
        if not memory or (memory.choice, memory.escalation, memory.task) != (
            choice,
            escalation,
            attempts.job.key,
        ):
            memory = self.memory = Memory(choice, escalation, attempts.job.key)
        ahead = ", ahead of its needs" if attempts.review.ahead else ""
        author = f"{'a fresh ' if escalation and not memory.session else ''}{choice}"
        self._run.report(attempts.id, "running", f"attempt {attempts.review.attempt}, by {author}{ahead}")
        ledger.note(lambda review: replace(review, author=str(choice)))
        attempts.desk.open(ledger, attempts.errand)
        conversation = Conversation(attempts, self._slot, memory)
        trouble = conversation.hold().trouble
        again = agents.absorb(choice, trouble)
        if conversation.settled:
            # Another Stop hook can keep the author going, so the verdict may be for older files.
            attempts.desk.checkpoint(ledger, strict=False)
        elif trouble is None:
            attempts.submit()
        else:
            attempts.desk.checkpoint(ledger, strict=False)
            if again:
                ledger.note(lambda review: transitions.noticing(review, _INTERRUPTED))
            else:
                self._suffer(trouble, memory)

    def _suffer(self, trouble: Trouble, memory: Memory) -> None:
        attempts = self.attempts
        attempts.account.allowance()  # It may be the job's budget that ended the author.
        if trouble.kind != "killed":
            memory.session = None
        if attempts.review.mishaps >= FREE_MISHAPS.get(trouble.kind, 0):
            attempts.fail(f"The author did not finish: {trouble.detail}")
            return
        attempts.ledger.update(
            lambda r: transitions.noticing(replace(r, mishaps=r.mishaps + 1), _INTERRUPTED)
        )
        self._run.report(
            attempts.id, "note", f"The author starts again, at no cost in attempts: {trouble.detail}"
        )
