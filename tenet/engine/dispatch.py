"""Which job gets a worker, and when. Only the runner's thread changes anything here."""

from msgspec.structs import replace

from tenet.agents.scope import Scope
from tenet.engine import control, parking, slices, transitions
from tenet.engine.attempt import Attempts
from tenet.engine.conversation import Memory
from tenet.engine.events import Events
from tenet.engine.graph import Schedule
from tenet.engine.merge_queue import MergeQueue
from tenet.engine.run import Run
from tenet.engine.slots import Slots
from tenet.engine.worker import Worker
from tenet.records.job import Job

# Jobs that wait for a verdict hold no slot. This bounds how many are under way, for each slot.
JOBS_PER_SLOT = 4


class Dispatcher:
    def __init__(self, run: Run, events: Events) -> None:
        self._run, self._events, self._scope = run, events, events.halt.scope
        self._slots = Slots(run.config.parallel, events.wake)
        run.site.follow_slots(self._slots.resize)
        self._queue = MergeQueue(run)
        self.workers: dict[str, Worker] = {}
        self._memories: dict[str, Memory] = {}
        self.reschedule()

    def reschedule(self) -> None:
        jobs = self._scheduled = self._run.branch.jobs
        self._schedule = Schedule(
            slices.released(jobs, self._run.branch.record),
            {name for name, job in jobs.items() if job.state == "done"},
        )

    def take_up(self, job: Job, *, restart: bool = False) -> None:
        """Lift a hold that no longer applies: the task has changed, or the fault may have been mended."""
        if (ledger := self._run.ledgers.get(job.id)) and job.state == "waiting":
            review = transitions.after_new_task(ledger.review, job.key)
            if restart and review.hold and review.hold.kind == "fault":
                review = replace(review, hold=None)
            if review != ledger.review:
                ledger.update(lambda _: review)

    def fill_slots(self) -> None:
        while len(self.workers) < self._slots.count * JOBS_PER_SLOT and self._slots.available:
            if (job := self._schedule.take(self._ahead())) is None:
                return
            if job not in self.workers and self._is_waiting(job):
                self._start(job)

    def _is_waiting(self, job: str) -> bool:
        return control.state_of(self._run.branch, self._run.ledgers, job) == "waiting"

    def _ahead(self) -> str | None:
        """The best job whose needs have all passed their checks. Each gets one chance."""
        run = self._run
        if not (run.config.look_ahead and run.odds.are_good):
            return None
        freed = self._schedule.freed_by({job for job, w in self.workers.items() if w.attempts.offered})
        return next((job for job in freed if run.ledgers.get(job) is None and self._is_waiting(job)), None)

    def _start(self, job: str) -> None:
        if (slot := self._slots.claim()) is None:
            self._schedule.offer(job)
            return
        slot.rank = self._schedule.rank[job]
        self.take_up(self._run.branch.jobs[job])
        attempts = Attempts(self._run, job, Scope(self._scope.owner), self._events.wake)
        parents = [self.workers[need].attempts for need in self._schedule.needs(job)]
        worker = self.workers[job] = Worker(
            attempts, slot, self._queue, self._memories.pop(job, None), parents
        )

        def landed() -> None:
            self._events.put(lambda: self._landed(job))

        self._events.spawn(attempts.scope, lambda: worker.work(landed), lambda: self._ended(job))

    def _landed(self, job: str) -> None:
        if len(self._run.branch.jobs) != len(self._scheduled):
            self.reschedule()
        self._schedule.landed(job)

    def _ended(self, job: str) -> None:
        if (memory := self.workers.pop(job).memory) and self._run.branch.jobs[job].state == "waiting":
            self._memories[job] = memory
        for other in self.workers:
            if job in self._schedule.needs(other):  # It began ahead of a job that has stopped.
                self.stop(other)
        self.unpark()
        self._schedule.offer(job)

    def stop(self, job: str) -> None:
        """It is checkpointed, and goes on from there if it is started again."""
        if worker := self.workers.get(job):
            worker.attempts.scope.cancel()

    def unpark(self) -> None:
        """An authorisation, or a steer that a job has not had yet, answers its question."""
        for job, review in self._run.ledgers.reviews().items():
            if review.hold and review.hold.kind == "question" and job not in self.workers:
                had = {(receipt.steer, receipt.key) for receipt in review.receipts}
                attempts = Attempts(self._run, job, self._scope)
                allowed = parking.answers(self._run, job)
                if allowed or any(
                    (s.id, s.key) not in had and not s.retired and s.kind != "emergency"
                    for s in attempts.steers()
                ):
                    attempts.ledger.save(hold=None, notices=(*review.notices, *allowed))
                    self._schedule.offer(job)

    def replanned(self, altered: list[Job]) -> None:
        for job in altered:
            if job.id in self.workers:
                self.stop(job.id)
            else:
                self.take_up(job)
        self.reschedule()

    def retry(self, job: str, hint: str) -> None:
        control.retry(self._run.branch, self._run.ledgers, job, hint)
        self._memories.pop(job, None)
        self._schedule.offer(job)

    def cancel(self, job: str) -> None:
        control.cancel(self._run.branch, self._run.ledgers, job)
        self.stop(job)
        self._run.report(job, "cancelled", "")
