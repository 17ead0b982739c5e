"""The runner's loop. One thread decides what happens next, and it wakes only when something has happened."""

import os
import time
from collections.abc import Callable

from msgspec.structs import replace

from tenet.agents.scope import Scope
from tenet.engine import final, replanning
from tenet.engine.budget import run_over_budget
from tenet.engine.dispatch import Dispatcher
from tenet.engine.events import Events, Halt
from tenet.engine.run import Run
from tenet.engine.status import RunStatus, run_status
from tenet.records.job import Job


class Runner:
    def __init__(self, run: Run, halt: Halt, *, waits_for_answers: bool) -> None:
        self.run, self._halt, self._waits_for_answers = run, halt, waits_for_answers
        self.events = Events(halt)
        self.jobs = Dispatcher(run, self.events)
        self._chores: dict[str, Scope] = {}
        self._paused_since: float | None = None
        self._paused_by_user = False
        self._deadline = time.monotonic() + run.config.budget.run.minutes * 60
        self._final_tried = False

    def loop(self) -> None:
        """Returns when nothing could go on, or when the run was stopped and all has wound down."""
        steering, scope = self.run.steering, self._halt.scope
        steering.on_change = lambda: self.events.put(self._on_steer)
        for job in self.run.branch.jobs.values():
            self.jobs.take_up(job, restart=True)
        with scope.on_cancel(self.events.wake), steering.inbox.watched(steering.scan):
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
        idle = not (self.jobs.workers or self._chores) and self.events.empty()
        if idle and not (going and self._has_more()):
            return False
        timed = going and self._paused_since is None
        self.events.handle_one(min(max(self._deadline - time.monotonic(), 0), 86400) if timed else None)
        return True

    def _has_more(self) -> bool:
        self.run.steering.scan()
        if self._paused_since is not None or not self.events.empty():
            return True
        if final.is_due(self.run, retry=not self._final_tried):
            self._final_tried = True
            self._chore("final", self._final_review)
            return True
        holds = [review.hold for review in self.run.ledgers.reviews().values() if not review.cancelled]
        return self._waits_for_answers and any(hold and hold.kind == "question" for hold in holds)

    def _final_review(self, scope: Scope) -> None:
        final.review(self.run, scope)
        self.events.put(self.jobs.reschedule)

    def _dispatch(self) -> None:
        steering = self.run.steering
        if (steer := steering.unsettled) and steer.binds and "planner" not in self._chores:
            self._chore(
                "planner", lambda scope: replanning.replan(self.run, steer, scope, self._on_replanned)
            )
        self.jobs.fill_slots()

    def _chore(self, name: str, work: Callable[[Scope], object]) -> None:
        scope = self._chores[name] = Scope(self._halt.scope.owner)

        def ended() -> None:
            del self._chores[name]
            self._on_steer()  # One may have come too late for this chore to see.

        self.events.spawn(scope, lambda: work(scope), ended)

    def _on_steer(self) -> None:
        if self._halt.scope.cancelled:
            return
        self._set_pause()
        self.jobs.unpark()
        if "records" not in self._chores and self.run.steering.unrecorded():
            self._chore("records", self._record_steers)

    def _record_steers(self, scope: Scope) -> None:
        while self.run.branch.commit(self.run.steering.unrecorded, scope):
            pass

    def _on_replanned(self, altered: list[Job]) -> None:
        if altered:
            self.events.call(lambda: self.jobs.replanned(altered))

    def _set_pause(self) -> None:
        wanted = self._paused_by_user or any(steer.is_alarm for steer in self.run.steering.in_force())
        if wanted and self._paused_since is None:
            self._paused_since = time.monotonic()
            self._final_tried = False
            for job in self.jobs.workers:
                self.jobs.stop(job)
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

    def status(self) -> RunStatus:
        live = {job: worker.attempts.activity for job, worker in self.jobs.workers.copy().items()}
        run, reviews = self.run, self.run.ledgers.reviews()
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
