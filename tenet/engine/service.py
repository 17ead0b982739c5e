"""`tenet run` from start to finish, and the requests that a live run answers."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from tenet.agents.scope import Cancelled, Scope
from tenet.engine import live, notes, opening
from tenet.engine.branch import Update
from tenet.engine.events import Halt
from tenet.engine.logs import Logs
from tenet.engine.run import Report, Run
from tenet.engine.runner import Runner
from tenet.engine.status import RunStatus, resting_state, run_status
from tenet.engine.tidying import clear_away
from tenet.errors import RunStopped, TenetError
from tenet.git.repo import Repo
from tenet.memory import triggers
from tenet.records.plan import Plan
from tenet.records.run import JournalEntry
from tenet.records.settings import Settings
from tenet.text import one_line


@dataclass(frozen=True)
class Options:
    allow_red: bool = False
    resume: bool = False  # Lift any emergency.
    waits_for_answers: bool = False  # Stay alive while a job waits for the user.
    elsewhere: opening.Elsewhere | None = None


class Service:
    def __init__(self, repo: Repo, name: str, report: Report, page: Callable[[RunStatus, bool], str]) -> None:
        """`page` words a status, as JSON or not."""
        self._repo, self._name, self._show, self._page = repo, name, report, page
        self._logs = Logs(repo.root, name)
        self._halt = Halt(Scope(live.owner(repo, name)))
        self.runner: Runner | None = None

    def interrupt(self) -> None:
        self._halt(
            RunStopped("Interrupted. All work is checkpointed.", hint=f"`tenet run {self._name}` goes on.")
        )

    def status(self) -> RunStatus | None:
        return runner.status() if (runner := self.runner) else None

    def _report(self, job: str, word: str, detail: str) -> None:
        self._logs.write(job, "tenet", f"{word} {detail}".strip())
        if job:
            self._logs.write("", job, f"{word} {detail}".strip())
        self._show(job, word, detail)
        if word == "done" and (runner := self.runner):
            self._announce("job-landed", runner.run, job=job)

    def _announce(self, event: str, run: Run, **facts: str) -> None:
        triggers.announce(str(self._repo.root), event, {"run": run.name, "commit": run.branch.tip, **facts})

    def serve(
        self, settings: Settings, plan: Plan | None, options: Options, on_ready: Callable[[], object]
    ) -> tuple[RunStatus, BaseException | None]:
        """Returns where the run stands, and what stopped it early if anything did."""
        repo, halt = self._repo, self._halt
        with contextlib.ExitStack() as stack:
            held = stack.enter_context(
                opening.holding(repo, self._name, settings.config.copy, self._report, plan)
            )
            stack.enter_context(live.serving(live.socket_path(repo, self._name), self._answer))
            equipment = opening.equipped(
                repo,
                held,
                settings,
                plan,
                halt.scope,
                self._report,
                halt,
                allow_red=options.allow_red,
                elsewhere=options.elsewhere,
            )
            try:
                run = stack.enter_context(equipment)
            except Cancelled:
                raise halt.error or Cancelled from None
            if options.resume:
                run.steering.scan()
                run.steering.lift()
            runner = self.runner = Runner(run, halt, waits_for_answers=options.waits_for_answers)
            on_ready()
            began_at = run.branch.tip
            runner.loop()
            self.runner = None
            try:
                if not halt.scope.cancelled and _status(run).state == "finished":
                    notes.propose_updates(run, halt.scope)
                status = _wind_up(run)
            except (TenetError, OSError) as error:
                halt(error)
                status = _status(run)
            if status.state != "finished" or status.final_review == "failed":
                self._announce("run-stopped", run)
            elif run.branch.tip != began_at:
                self._announce("run-finished", run)
            return status, halt.error

    def _answer(self, request: dict[str, Any]) -> object:
        verb, runner = request.get("verb"), self.runner
        if verb == "ping":
            return {"run": self._name}
        if runner is None and verb in ("status", "page", "scan", "hook"):
            return None
        if runner is None:
            raise TenetError(f"The run `{self._name}` is starting or ending.", hint="Try again in a moment.")
        if verb == "status":
            return runner.status()
        if verb == "page":
            return {"page": self._page(runner.status(), request["as_json"])}
        if verb == "hook":
            return runner.run.here.hook(request)
        actions: dict[object, Callable[[], object]] = {
            "scan": runner.run.steering.scan,
            "retire": lambda: runner.run.steering.retire(request["steer"]),
            "unpark": runner.jobs.unpark,
            "pause": runner.pause,
            "resume": runner.resume,
            "retry": lambda: runner.jobs.retry(request["job"], request["hint"]),
            "cancel": lambda: runner.jobs.cancel(request["job"]),
        }
        if verb not in actions:
            raise TenetError(f"The runner does not know `{one_line(str(verb))}`.", hint="Restart the run.")
        runner.events.call(actions[verb])
        return runner.status()


def _status(run: Run) -> RunStatus:
    branch = run.branch
    status = run_status(
        run.name, branch.record, branch.jobs, run.ledgers.reviews(), branch.steers.values(), {}
    )
    return replace(status, problems=run.steering.problems)


def _wind_up(run: Run) -> RunStatus:
    """Record the jobs that did not land. Their branches already hold it all, so this never waits."""
    jobs, files = [], {}
    for name, review in run.ledgers.reviews().items():
        job = run.branch.jobs[name]
        if (state := resting_state(job, review)) == "cancelled":
            jobs.append(replace(job, state="cancelled", attempts=review.attempts, spend=review.spend))
            entry = JournalEntry(job=name, outcome="Cancelled.")
        elif state == "blocked" and review.hold:
            entry = JournalEntry(job=name, outcome=f"Blocked. {review.hold.reason}", at=review.hold.at)
        else:
            continue
        files[f"journal/{name}.md"] = run.ledgers.redactor.render(entry)
    steers = run.steering.unrecorded()
    run.branch.require_unmoved()
    update = Update(
        f"Record the status of {run.name}", jobs=jobs, steers=steers.steers if steers else (), files=files
    )
    recorded = run.branch.commit(lambda: update, Scope(), wait=False)
    clear_away(run)
    status = _status(run)
    if status.state == "finished" and recorded and not run.steering.unsettled:
        run.steering.inbox.release()
    return status
