"""One job's standing with the gate: what is asked of it now, and its trips through."""

import dataclasses
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from msgspec.structs import replace

from tenet.agents.calls import Errand
from tenet.agents.scope import Scope
from tenet.engine import lessons, parking, rereading, transitions
from tenet.engine.budget import Account
from tenet.engine.desk import Desk
from tenet.engine.run import Run
from tenet.engine.status import Activity, State
from tenet.errors import RunStopped, TenetError
from tenet.gate.change import Change
from tenet.gate.checks import FLAKY
from tenet.gate.gate import TEST_EVIDENCE
from tenet.git.repo import GitFailed
from tenet.records.job import Job
from tenet.records.permissions import Permissions
from tenet.records.review import Hold, Outbox, Review, Round
from tenet.records.spend import Spend, total
from tenet.records.steer import Steer
from tenet.records.verdict import Finding, Opinion, blocker
from tenet.text import count, one_line, plain, shorten, timestamp

WORTH_A_CHECKPOINT = 2  # Seconds. An opinion that came quicker is saved with the rest of its round.


class Attempts:
    def __init__(
        self, run: Run, job_id: str, scope: Scope, on_offer: Callable[[], object] = lambda: None
    ) -> None:
        self.run, self.id, self.scope = run, job_id, scope
        self.ledger = run.ledgers.open(job_id, run.branch.tip)
        self.offered: Change | None = None  # Has passed its checks, and may yet land as it is.
        self.stacked: dict[tuple[str, ...], str | None] = {}  # That offer on other commits, for dependents.
        self.stacking = threading.Lock()
        self._on_offer = on_offer
        self.desk = Desk(run.site.station(job_id), run.ledgers, job_id)
        self.account = Account(
            run.purse, self._charge, lambda: total(self.review.spend.values()), scope.cancel
        )
        self.activity = Activity(
            "reviewing" if self.review.stage == "submitted" else "running", "", time.time()
        )

    @property
    def job(self) -> Job:
        return self.run.branch.jobs[self.id]

    @property
    def staffed(self) -> Job:
        """The job, with its squad's agent, model and servers."""
        return squad.staffed(self.job) if (squad := self.run.squad_of(self.job)) else self.job

    @property
    def permissions(self) -> Permissions:
        return squad.permissions if (squad := self.run.squad_of(self.job)) else Permissions()

    @property
    def forbidden(self) -> tuple[str, ...]:
        return (*self.run.plan.harness.forbidden, *self.permissions.closed_paths)

    @property
    def review(self) -> Review:
        return self.ledger.review

    @property
    def errand(self) -> Errand:
        errand = self.run.errand(self.scope, self.id, self.account)
        env = {**errand.env, "TENET_ATTEMPT": str(self.review.attempt)}
        return dataclasses.replace(errand, env=env, log=self._log)

    def _log(self, speaker: str, text: str) -> None:
        self.run.logs.write(self.id, speaker, text)
        if latest := text.rstrip().rpartition("\n")[2][:400]:
            said = one_line(self.run.ledgers.redactor.text(latest), 160)
            self.activity = replace(self.activity, doing=f"{speaker}: {said}", heard=time.time())

    def _charge(self, role: str, spend: Spend, final: bool) -> None:
        self.ledger.charge(role, spend)
        if final and spend.dollars:
            self.ledger.save()

    def enter(self, state: State, doing: str = "") -> None:
        self.activity = Activity(state, doing, time.time())

    def steers(self) -> list[Steer]:
        """Those that reach this job, retired ones included."""
        objects, touched = self.run.repo.objects, []
        if self.run.steering.routes_by_path:
            touched = [
                path for path, _, _ in objects.differences(objects.code(self.review.base), self.ledger.code)
            ]
        return self.run.steering.reaching(self.job, touched)

    def change(self) -> Change:
        review, job = self.review, self.job
        return Change(
            base=review.base,
            code=self.ledger.code,
            job=job,
            spec=self.run.spec_for(job.covers),
            directives=[steer for steer in self.steers() if steer.binds],
            scenarios=self.run.due([self.id], review.base),
            forbidden=self.forbidden,
            design=self.run.plan.design_for(job),
            conflicts=review.conflicts,
            rulings=review.rulings,
        )

    @property
    def has_passed(self) -> bool:
        return transitions.has_passed(self.review, self.run.gate.key(self.change()))

    def hold(self, hold: Hold) -> None:
        self.ledger.save(hold=hold)
        self.run.report(self.id, "asks" if hold.kind == "question" else "blocked", hold.reason)

    def submit(self) -> None:
        """The author has finished: take its files and its outbox."""
        self.ledger.note(lambda review: replace(review, notices=()))
        outbox = self._read_outbox()
        if denied := parking.questions(self.run, self.id, outbox.withdraw):
            outbox = replace(outbox, question="\n".join([*denied, outbox.question]).strip())
        fields: dict[str, Any] = {
            "stage": "writing" if outbox.question else "submitted",
            "notes": shorten(plain(outbox.body), 4000) or self.review.notes,
            "lessons": lessons.gathered(self.review.lessons, outbox),
            "drift": tuple(one_line(remark, 600) for remark in outbox.drift[:20]) or self.review.drift,
            "disputes": outbox.disputes[:10],
            "question": shorten(plain(outbox.question), 4000) or self.review.question,
        }
        try:
            if left_out := self.desk.station.left_out():
                notice = (
                    f"git ignores these, so they are not judged and do not land: {', '.join(left_out[:10])}."
                )
                self.ledger.note(lambda review: transitions.noticing(review, notice))
            self.desk.checkpoint(self.ledger, **fields)
        except GitFailed as error:
            self.fail(f"Tenet could not read the worktree. {error}")
            return
        if outbox.question:
            self.hold(Hold(kind="question", reason=one_line(outbox.question, 600), at=timestamp()))
        self.desk.station.clear_outbox()

    def _read_outbox(self) -> Outbox:
        try:
            return self.desk.station.outbox()
        except TenetError as error:
            notice = f"{error} {error.hint} All of it was ignored."
            self.ledger.note(lambda review: transitions.noticing(review, notice))
        return Outbox()

    def fail(self, problem: str) -> None:
        """An attempt that never got as far as the gate."""
        opinion = Opinion(source="author", findings=(blocker(problem, "harness"),))
        self._record(self._round(self.run.gate.key(self.change()), (opinion,)), [])

    def catch_up(self) -> None:
        """For a job that began ahead: wait for its needs to land, and move its work onto what they landed."""
        branch = self.run.branch

        def landed() -> bool:
            return all(branch.jobs[need].state == "done" for need in self.job.needs)

        if self.review.ahead:
            self.enter("waiting", f"for {', '.join(self.job.needs)} to land")
            with ThreadPoolExecutor(1) as background, self.scope.child() as scope:
                if not landed():
                    background.submit(self._offer_early, scope)  # What fails here fails in the gate too.
                branch.wait_until(landed, self.scope)
            self.offered = None
            if conflicts := self.desk.transplant(self.ledger, branch.tip):
                self.run.report(self.id, "conflict", ", ".join(conflicts))

    def _offer_early(self, scope: Scope) -> None:
        """Its checks need not wait, and once they pass, its own dependents can start."""
        run, change = self.run, self.change()
        wanted = run.odds.are_good and any(self.id in job.needs for job in run.branch.jobs.values())
        if wanted and change.code != run.repo.objects.code(change.base):
            errand = dataclasses.replace(self.run.errand(scope, self.id), env=self.errand.env)
            if not run.site.verify(run.gate.candidate(change), {}, errand):
                self._offer(change)

    def _offer(self, change: Change) -> None:
        self.offered = change
        self._on_offer()

    def note_flaky(self, finding: Finding) -> None:
        failure = self.run.ledgers.redactor.record(finding).gist.removeprefix(FLAKY).strip()
        self.ledger.note(lambda review: replace(review, flaky=(*review.flaky, failure)[-5:]))
        self.run.report(self.id, "flaky", f"{FLAKY} {failure}")

    def judge(self) -> None:
        wrote = time.time() - self.activity.since
        self.catch_up()
        if self.review.stage != "submitted":
            return
        self.enter("reviewing")
        self.run.report(self.id, "reviewing", "")
        self.run.steering.scan()  # The watcher may not yet have got to a steer that is already saved.
        self._settle_disputes()
        change = rereading.reminded(self.run.gate, self.change(), self.review.rounds)
        key, began, checked = self.run.gate.key(change), time.monotonic(), 0.0

        def add(review: Review, opinion: Opinion) -> Review:
            so_far = review.unfinished.opinions if review.unfinished and review.unfinished.key == key else ()
            return replace(review, unfinished=self._round(key, (*so_far, opinion)))

        def keep(opinion: Opinion) -> None:
            self.ledger.note(lambda review: add(review, opinion))
            if time.monotonic() - began > WORTH_A_CHECKPOINT:
                self.ledger.save()

        def on_checked() -> None:
            nonlocal checked
            checked = time.monotonic()
            timer.start()

        self.offered, timer = None, threading.Timer(self.run.odds.patience(wrote), self._offer, [change])
        try:
            known = transitions.paid_for(self.review, key)
            opinions = self.run.site.judge(change, self.errand, known, keep, on_checked)
        finally:
            timer.cancel()
        if checked:
            timer.join()
            self.run.odds.add(
                passed := all(opinion.passed for opinion in opinions), time.monotonic() - checked
            )
            self.offered = self.offered if passed else None
        for finding in opinions[0].findings if opinions[0].passed else ():
            self.note_flaky(finding)
        self._record(self._round(key, opinions), list(change.directives))

    def _round(self, key: str, opinions: tuple[Opinion, ...]) -> Round:
        review, code = self.review, self.ledger.code
        return Round(
            attempt=review.attempt,
            at=timestamp(),
            key=key,
            code=code,
            author=review.author,
            opinions=opinions,
        )

    def _record(self, round_: Round, directives: list[Steer]) -> None:
        if not round_.passed and self.desk.station.is_full():
            raise RunStopped("The disk is full.", hint="Free some space, then run the same command again.")
        round_, limit = self.run.ledgers.redactor.record(round_), self.run.config.max_attempts
        self.ledger.update(lambda review: transitions.after_round(review, round_, limit, directives))
        for finding in round_.blockers:
            self._log("finding", str(finding))
        if not round_.passed:
            first = next(opinion for opinion in round_.opinions if not opinion.passed)
            more = f" (and {count(len(round_.blockers) - 1, 'more finding')})" * (len(round_.blockers) > 1)
            self.run.report(self.id, "rejected", f"{first.source}: {first.blockers[0].gist}{more}")
        if self.review.hold:
            self.run.report(self.id, "blocked", self.review.hold.reason)

    def _settle_disputes(self) -> None:
        failure = self.review.last_failure
        disputable = {
            finding.id: (opinion.source, finding)
            for opinion in (failure.opinions if failure else ())
            if opinion.source == TEST_EVIDENCE or opinion.source.endswith("-critic")
            for finding in opinion.blockers
        }
        while self.review.disputes:
            dispute, rulings = self.review.disputes[0], self.review.rulings
            name = dispute.finding.strip("[] ").lower()
            if name in disputable and all(ruling.finding.id != name for ruling in rulings):
                reason = shorten(plain(dispute.reason), 2000)
                ruling = self.run.site.rule(self.change(), *disputable[name], reason, self.errand)
                rulings += (ruling,)
                notice = (
                    f"Finding {name} was {'overruled' if ruling.overruled else 'upheld'}. {ruling.because}"
                )
                self.run.report(self.id, "disputed", notice)
            else:
                notice = f"`{one_line(name, 40)}` is not open to dispute. Only critics' findings are, once."
            noticed = transitions.noticing(self.review, notice.strip())
            self.ledger.save(disputes=self.review.disputes[1:], rulings=rulings, notices=noticed.notices)
