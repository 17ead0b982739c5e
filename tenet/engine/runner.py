"""The runner's loop. One thread decides what happens next, and it wakes only when something has happened."""

import contextlib
import errno
import os
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from msgspec.structs import replace

from tenet.agents.scope import Cancelled, Scope
from tenet.engine import control, final, parking, replanning, slices, transitions
from tenet.engine.attempt import Attempts
from tenet.engine.budget import run_over_budget
from tenet.engine.conversation import Memory
from tenet.engine.graph import Schedule
from tenet.engine.merge_queue import MergeQueue
from tenet.engine.run import Run
from tenet.engine.slots import Slots
from tenet.engine.status import RunStatus, State, run_status
from tenet.engine.worker import Worker
from tenet.errors import RunStopped
from tenet.records.job import Job

# Jobs that wait for a verdict hold no slot. This bounds how many are under way, for each slot.
JOBS_PER_SLOT = 4

T = TypeVar("T")


class Halt:
    """Stops a run from any thread, and remembers the first reason."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.error: BaseException | None = None

    def __call__(self, error: BaseException) -> None:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            error = RunStopped("The disk is full.", hint="Free some space, then run the same command again.")
        self.error = self.error or error
        self.scope.cancel()


class Runner:
    def __init__(self, run: Run, halt: Halt, *, waits_for_answers: bool) -> None:
        self.run, self._halt, self._waits_for_answers = run, halt, waits_for_answers
        self._events: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self._slots = Slots(run.config.parallel, self._wake)
        run.site.follow_slots(self._slots.resize)
        self._queue = MergeQueue(run)
        self._workers: dict[str, Worker] = {}
        self._memories: dict[str, Memory] = {}
        self._chores: dict[str, Scope] = {}
        self._paused_since: float | None = None
        self._paused_by_user = False
        self._deadline = time.monotonic() + run.config.budget.run.minutes * 60
        self._final_tried = False
        self._reschedule()

    def loop(self) -> None:
        """Returns when nothing could go on, or when the run was stopped and all has wound down."""
        steering, scope = self.run.steering, self._halt.scope
        steering.on_change = lambda: self._events.put(self._on_steer)
        for job in self.run.branch.jobs.values():
            self._take_up(job, restart=True)
        with scope.on_cancel(self._wake), steering.inbox.watched(steering.scan):
            steering.scan()
            self._on_steer()
            while True:
                try:
                    if not self._step():
                        return
                except Exception as error:
                    self._halt(error)

    def _step(self) -> bool:
        going = not self._halt.scope.cancelled
        if going and self._paused_since is None:
            if time.monotonic() >= self._deadline:
                raise run_over_budget(f"{self.run.config.budget.run.minutes:g} minutes")
            self._dispatch()
        if not (self._workers or self._chores) and self._events.empty() and not (going and self._has_more()):
            return False
        timed = going and self._paused_since is None
        with contextlib.suppress(queue.Empty):
            self._events.get(
                timeout=min(max(self._deadline - time.monotonic(), 0), 86400) if timed else None
            )()
        return True

    def _has_more(self) -> bool:
        self.run.steering.scan()
        if self._paused_since is not None or not self._events.empty():
            return True
        if final.is_due(self.run, retry=not self._final_tried):
            self._final_tried = True
            self._chore("final", self._final_review)
            return True
        holds = [review.hold for review in self.run.ledgers.reviews().values() if not review.cancelled]
        return self._waits_for_answers and any(hold and hold.kind == "question" for hold in holds)

    def _final_review(self, scope: Scope) -> None:
        final.review(self.run, scope)
        self._events.put(self._reschedule)

    def _wake(self) -> None:
        self._events.put(lambda: None)

    def call(self, action: Callable[[], T]) -> T:
        """Do something on the loop's thread, from another."""
        result: Future[T] = Future()

        def act() -> None:
            try:
                result.set_result(action())
            except Exception as error:
                result.set_exception(error)

        self._events.put(act)
        return result.result()

    def _reschedule(self) -> None:
        jobs = self._scheduled = self.run.branch.jobs
        self._schedule = Schedule(
            slices.released(jobs, self.run.branch.record),
            {name for name, job in jobs.items() if job.state == "done"},
        )

    def _take_up(self, job: Job, *, restart: bool = False) -> None:
        """Lift a hold that no longer applies: the task has changed, or the fault may have been mended."""
        if (ledger := self.run.ledgers.get(job.id)) and job.state == "waiting":
            review = transitions.after_new_task(ledger.review, job.key)
            if restart and review.hold and review.hold.kind == "fault":
                review = replace(review, hold=None)
            if review != ledger.review:
                ledger.update(lambda _: review)

    def _dispatch(self) -> None:
        steering = self.run.steering
        if (steer := steering.unsettled) and steer.binds and "planner" not in self._chores:
            self._chore(
                "planner", lambda scope: replanning.replan(self.run, steer, scope, self._on_replanned)
            )
        while len(self._workers) < self._slots.count * JOBS_PER_SLOT and self._slots.available:
            if (job := self._schedule.take() or self._ahead()) is None:
                return
            if job not in self._workers and self._state(job) == "waiting":
                self._start(job)

    def _state(self, job: str) -> State:
        return control.state_of(self.run.branch, self.run.ledgers, job)

    def _ahead(self) -> str | None:
        """A job for a slot that would otherwise stand idle. Each gets one chance."""
        if not (self.run.config.look_ahead and self.run.odds.are_good):
            return None
        offering = {job for job, worker in self._workers.items() if worker.attempts.offered}
        return next((job for job in self._schedule.freed_by(offering) if self._is_untouched(job)), None)

    def _is_untouched(self, job: str) -> bool:
        return self.run.ledgers.get(job) is None and self._state(job) == "waiting"

    def _start(self, job: str) -> None:
        if (slot := self._slots.claim()) is None:
            self._schedule.offer(job)
            return
        slot.rank = self._schedule.rank[job]
        self._take_up(self.run.branch.jobs[job])
        attempts = Attempts(self.run, job, Scope(self._halt.scope.owner), self._wake)
        parents = [self._workers[need].attempts for need in self._schedule.needs(job)]
        worker = self._workers[job] = Worker(
            attempts, slot, self._queue, self._memories.pop(job, None), parents
        )

        def ended() -> None:
            del self._workers[job]
            if worker.memory and self.run.branch.jobs[job].state == "waiting":
                self._memories[job] = worker.memory
            for other in self._workers.values():
                if job in self._schedule.needs(
                    other.attempts.id
                ):  # It began ahead of a job that has stopped.
                    other.attempts.scope.cancel()
            self.unpark()
            self._schedule.offer(job)

        def landed() -> None:
            self._events.put(lambda: self._landed(job))

        self._spawn(attempts.scope, lambda: worker.work(landed), ended)

    def _landed(self, job: str) -> None:
        if len(self.run.branch.jobs) != len(self._scheduled):
            self._reschedule()
        self._schedule.landed(job)

    def _chore(self, name: str, work: Callable[[Scope], object]) -> None:
        scope = self._chores[name] = Scope(self._halt.scope.owner)

        def ended() -> None:
            del self._chores[name]
            self._on_steer()  # One may have come too late for this chore to see.

        self._spawn(scope, lambda: work(scope), ended)

    def _spawn(self, scope: Scope, work: Callable[[], object], ended: Callable[[], object]) -> None:
        def main() -> None:
            try:
                with self._halt.scope.on_cancel(scope.cancel), contextlib.suppress(Cancelled):
                    work()
            except BaseException as error:
                self._halt(error)
            finally:
                self._events.put(ended)

        threading.Thread(target=main, daemon=True).start()

    def _on_steer(self) -> None:
        if self._halt.scope.cancelled:
            return
        self._set_pause()
        self.unpark()
        if "records" not in self._chores and self.run.steering.unrecorded():
            self._chore("records", self._record_steers)

    def _record_steers(self, scope: Scope) -> None:
        while self.run.branch.commit(self.run.steering.unrecorded, scope):
            pass

    def unpark(self) -> None:
        """An authorisation, or a steer that a job has not had yet, answers its question."""
        for job, review in self.run.ledgers.reviews().items():
            if review.hold and review.hold.kind == "question" and job not in self._workers:
                had = {(receipt.steer, receipt.key) for receipt in review.receipts}
                attempts = Attempts(self.run, job, self._halt.scope)
                allowed = parking.answers(self.run, job)
                if allowed or any(
                    (s.id, s.key) not in had and not s.retired and s.kind != "emergency"
                    for s in attempts.steers()
                ):
                    attempts.ledger.save(hold=None, notices=(*review.notices, *allowed))
                    self._schedule.offer(job)

    def _on_replanned(self, altered: list[Job]) -> None:
        def apply() -> None:
            for job in altered:
                if worker := self._workers.get(job.id):
                    worker.attempts.scope.cancel()
                else:
                    self._take_up(job)
            self._reschedule()

        if altered:
            self.call(apply)

    def _set_pause(self) -> None:
        wanted = self._paused_by_user or any(steer.is_alarm for steer in self.run.steering.in_force())
        if wanted and self._paused_since is None:
            self._paused_since = time.monotonic()
            self._final_tried = False
            for worker in self._workers.values():
                worker.attempts.scope.cancel()
            for name in self._chores.keys() & {"planner", "final"}:
                self._chores[name].cancel()
            self.run.report(
                "", "paused", "All work is being checkpointed and stopped. `tenet resume` goes on."
            )
        elif not wanted and self._paused_since is not None:
            self._deadline += time.monotonic() - self._paused_since
            self._paused_since = None
            self.run.report("", "resumed", "")

    def pause(self) -> None:
        self._paused_by_user = True
        self._set_pause()

    def resume(self) -> None:
        self._paused_by_user = False
        self.run.steering.lift()
        self._set_pause()

    def retry(self, job: str, hint: str) -> None:
        control.retry(self.run.branch, self.run.ledgers, job, hint)
        self._memories.pop(job, None)
        self._schedule.offer(job)

    def cancel(self, job: str) -> None:
        control.cancel(self.run.branch, self.run.ledgers, job)
        if worker := self._workers.get(job):
            worker.attempts.scope.cancel()
        self.run.report(job, "cancelled", "")

    def status(self) -> RunStatus:
        run, live = self.run, {job: worker.attempts.activity for job, worker in self._workers.copy().items()}
        reviews = run.ledgers.reviews()
        steers = [
            replace(s, receipts=run.branch.steers.get(s.id, s).receipts) for s in run.steering.steers.values()
        ]
        status = run_status(run.name, run.branch.record, run.branch.jobs, reviews, steers, live)
        return replace(
            status,
            state="running" if self._paused_since is None else "paused",
            runner=os.getpid(),
            paused=status.paused or ("by `tenet pause`" if self._paused_by_user else ""),
            problems=run.steering.problems,
        )
