"""The merge queue. Jobs that are ready together are tested together, and a red batch is bisected."""

import contextlib
import dataclasses
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field

from tenet.agents.scope import Cancelled, Scope
from tenet.engine import landing
from tenet.engine.attempt import Attempts
from tenet.engine.branch import Update
from tenet.engine.run import Run
from tenet.gate.change import Change
from tenet.records.verdict import Finding

MAX_BATCH = 32
_MERGED = "Your work passed, but other jobs landed first, and their work is now merged into your worktree."


@dataclass(eq=False)
class _Ticket:
    attempts: Attempts
    change: Change
    decided: threading.Event = field(default_factory=threading.Event)
    code: str = ""  # With the jobs before it in its batch.
    sent_back: str = ""
    error: BaseException | None = None


class MergeQueue:
    """Only a landing changes the tip's code, and one thread does them all, so what it tested stays true."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._waiting: list[_Ticket] = []
        self._lock = threading.Lock()

    def land(self, attempts: Attempts) -> bool:
        """False sends the job back: to its author after a clash, or to the gate if its terms changed."""
        attempts.enter("merging")
        ticket = _Ticket(attempts, attempts.change())
        with self._lock:
            if not self._waiting:
                threading.Thread(target=self._drain, daemon=True).start()
            self._waiting.append(ticket)
        ticket.decided.wait()
        if ticket.error:
            raise ticket.error
        if ticket.sent_back:
            attempts.desk.rebase(attempts.ledger, self._run.branch.tip, ticket.sent_back)
        return attempts.job.state == "done"

    def _drain(self) -> None:
        while True:
            with self._lock:
                self._waiting = [ticket for ticket in self._waiting if not ticket.decided.is_set()]
                if not (batch := self._waiting[:MAX_BATCH]):
                    return
            scope = Scope(batch[0].attempts.scope.owner)
            try:
                with contextlib.ExitStack() as stack:
                    for ticket in batch:
                        stack.enter_context(ticket.attempts.scope.on_cancel(scope.cancel))
                    self._land(batch, scope, {})
            except BaseException as error:
                for ticket in batch:
                    hit = ticket.attempts.scope.cancelled or not isinstance(error, Cancelled)
                    if hit and not ticket.decided.is_set():
                        ticket.error = error
                        ticket.decided.set()

    def _land(self, batch: Sequence[_Ticket], scope: Scope, red: dict[str, Finding]) -> None:
        """`red` holds the code that has failed so far. A ticket that is left undecided is tried again."""
        run, tip = self._run, self._run.branch.tip
        scope.check()
        batch, commit = self._stack(batch, tip)
        if not batch:
            return
        last, findings = batch[-1], self._test(batch, commit, tip, scope)
        if not findings:
            if last.code in red:
                last.attempts.note_flaky(red[last.code])
            self._commit(batch, scope)
        elif len(batch) == 1 and last.code in red:
            gist = run.ledgers.redactor.record(findings[0]).gist
            run.report(last.attempts.id, "clash", f"It fails with landed work: {gist}")
            problems = "\n".join(map(str, findings))
            _send_back(last, f"{_MERGED} Together they fail, which is yours to fix:\n{problems}")
        else:
            red[last.code] = findings[0]
            self._land(batch[: len(batch) // 2], scope, red)
            self._land(batch[len(batch) // 2 :], scope, red)

    def _stack(self, batch: Sequence[_Ticket], tip: str) -> tuple[list[_Ticket], str]:
        """Merge each job onto the ones before it. Returns those that fit, and the result as a commit."""
        repo, stacked, commit = self._run.repo, list[_Ticket](), tip
        for ticket in batch:
            if repo.objects.code(commit) == repo.objects.code(ticket.change.base):
                tree = repo.objects.with_records(ticket.change.code, commit)
            else:
                tree, conflicts = repo.merge(self._run.gate.candidate(ticket.change), commit)
                if conflicts:
                    if not stacked:  # Otherwise it may only conflict with a job that will not land.
                        self._run.report(ticket.attempts.id, "conflict", ", ".join(conflicts))
                        _send_back(ticket, _MERGED)
                    continue
            commit = repo.commit(tree, [commit], f"Candidate for {ticket.attempts.id}")
            ticket.code = repo.objects.code(commit)
            stacked.append(ticket)
        return stacked, commit

    def _test(self, batch: Sequence[_Ticket], commit: str, tip: str, scope: Scope) -> list[Finding]:
        due, last = self._run.due([ticket.attempts.id for ticket in batch], tip), batch[-1]
        if last.code == last.change.code and due == last.change.scenarios:
            return []  # The gate tested exactly this.
        errands = [ticket.attempts.errand for ticket in batch]
        errand = dataclasses.replace(
            errands[0], scope=scope, log=lambda speaker, text: [each.log(speaker, text) for each in errands]
        )
        return self._run.site.verify(commit, due, errand)

    def _commit(self, batch: Sequence[_Ticket], scope: Scope) -> None:
        run, stale = self._run, list[_Ticket]()

        def build() -> list[Update]:
            run.steering.scan()
            scope.check()
            stale[:] = [ticket for ticket in batch if not landing.may_land(ticket.attempts)]
            if stale or run.steering.unsettled:
                return []
            befores = [run.repo.objects.code(run.branch.tip), *(ticket.code for ticket in batch)]
            return [
                landing.update(t.attempts, before, t.code) for t, before in zip(batch, befores, strict=False)
            ]

        run.steering.settle(scope)
        for ticket in batch if run.branch.commit(build, scope) else stale:
            ticket.decided.set()


def _send_back(ticket: _Ticket, why: str) -> None:
    ticket.sent_back = why
    ticket.decided.set()
