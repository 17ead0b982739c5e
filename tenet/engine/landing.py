"""The merge queue: one job at a time, as one commit, and only onto a tree that was tested."""

from collections.abc import Iterator

from msgspec.structs import replace

from tenet.engine import pages
from tenet.engine.attempt import Attempts
from tenet.engine.branch import Update
from tenet.engine.store import review_path
from tenet.gate.change import Change
from tenet.records.job import Job
from tenet.records.run import JournalEntry
from tenet.records.steer import Steer
from tenet.text import count, one_line, timestamp

MAX_FOLLOW_UPS = 10  # In a run.
MAX_FILES_LISTED = 100


def land(attempts: Attempts) -> bool:
    """False sends the job back: to its author after a clash, or to the gate if its terms have changed."""
    run, change = attempts.run, attempts.change()
    attempts.enter("merging")
    with run.merge_queue:
        attempts.scope.check()
        if (code := _merged(attempts, change)) is None:
            return False
        run.steering.settle(attempts.scope)
        return run.branch.commit(lambda: _landing(attempts, code), attempts.scope)


def _merged(attempts: Attempts, change: Change) -> str | None:
    """The code to land, tested as it will land. Only a landing changes the tip's code, so this stays true."""
    run, tip = attempts.run, attempts.run.branch.tip
    objects, due = run.repo.objects, run.due(attempts.id, tip)
    if objects.code(tip) == objects.code(change.base) and due == change.scenarios:
        return change.code
    tree, conflicts = run.repo.merge(run.gate.candidate(change), tip)
    why = "Your work passed, but other jobs landed first, and their work is now merged into your worktree."
    if conflicts:
        run.report(attempts.id, "conflict", ", ".join(conflicts))
    else:
        merged = run.repo.commit(tree, [tip], f"Candidate for {attempts.id}")
        findings = run.gate.checks.verify(merged, due, attempts.errand)
        if not findings:
            return objects.code(merged)
        run.report(attempts.id, "clash", f"It fails together with landed work: {one_line(str(findings[0]))}")
        why += " Together they fail, which is yours to fix:\n" + "\n".join(map(str, findings))
    attempts.desk.rebase(attempts.ledger, tip, why)
    return None


def _landing(attempts: Attempts, code: str) -> Update | None:
    run, job, review = attempts.run, attempts.job, attempts.review
    run.steering.scan()
    attempts.scope.check()
    if review.cancelled or review.stage != "submitted" or run.steering.unsettled or not attempts.has_passed:
        return None
    objects, render = run.repo.objects, run.ledgers.redactor.render
    paths = [path for path, _, _ in objects.differences(objects.code(run.branch.tip), code)]
    more = [f"and {len(paths) - MAX_FILES_LISTED} more"] * (len(paths) > MAX_FILES_LISTED)
    entry = JournalEntry(
        job=job.id,
        outcome=f"Landed after {count(review.attempts, 'attempt')}.",
        at=timestamp(),
        files=(*paths[:MAX_FILES_LISTED], *more),
        lessons=review.lessons,
        body=review.notes,
    )
    record = replace(review, notes="", lessons=(), worktree="", body=pages.review_page(job, review))
    critics = ", ".join(opinion.source for opinion in review.rounds[-1].opinions)
    return Update(
        subject=job.name,
        body=f"Passed {critics} on attempt {review.attempts}.\nReview: {review_path(run.name, job.id)}",
        code=code,
        lands=job.id,
        jobs=[
            replace(job, state="done", attempts=review.attempts, spend=review.spend),
            *_follow_ups(attempts),
        ],
        steers=list(_with_receipts(attempts)),
        files={f"reviews/{job.id}.md": render(record), f"journal/{job.id}.md": render(entry)},
    )


def _follow_ups(attempts: Attempts) -> list[Job]:
    """Faults that critics found outside the job's scope. A follow-up has none of its own, so they end."""
    jobs, job = attempts.run.branch.jobs, attempts.job
    rounds = attempts.review.rounds
    found = [f for r in rounds for o in r.opinions for f in o.findings if f.blocks and f.category == "scope"]
    if not found or job.origin == "follow-up":
        return []
    new = {
        name: Job(
            id=name,
            title=one_line(finding.detail, 70),
            kind="fix",
            needs=(job.id,),
            origin="follow-up",
            body=f"The review of `{job.id}` found this fault outside that job. Fix it.\n\n{finding}",
        )
        for finding in found
        if (name := f"follow-up-{finding.id}") not in jobs
    }
    return list(new.values())[: max(MAX_FOLLOW_UPS - sum(j.origin == "follow-up" for j in jobs.values()), 0)]


def _with_receipts(attempts: Attempts) -> Iterator[Steer]:
    branch = attempts.run.branch
    for receipt in attempts.review.receipts:
        if steer := attempts.run.steering.steers.get(receipt.steer):
            recorded = branch.steers.get(steer.id, steer).receipts
            yield replace(steer, receipts=(*recorded, replace(receipt, job=attempts.id)))
