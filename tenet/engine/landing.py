"""The one commit in which a job lands: its code, its records, and any follow-up jobs."""

from msgspec.structs import replace

from tenet.engine import lessons, pages, staffing
from tenet.engine.attempt import Attempts
from tenet.engine.branch import Update
from tenet.engine.store import review_path
from tenet.records.job import Job
from tenet.records.outcome import Outcome
from tenet.records.run import JournalEntry
from tenet.text import count, one_line, timestamp

MAX_FOLLOW_UPS = 10  # In a run.
MAX_FILES_LISTED = 100


def may_land(attempts: Attempts) -> bool:
    review = attempts.review
    wanted = attempts.job.state == "waiting" and not review.cancelled
    return wanted and review.stage == "submitted" and attempts.has_passed


def journal_entry(attempts: Attempts, before: str, code: str) -> JournalEntry:
    review = attempts.review
    paths = [path for path, _, _ in attempts.run.repo.objects.differences(before, code)]
    more = [f"and {len(paths) - MAX_FILES_LISTED} more"] * (len(paths) > MAX_FILES_LISTED)
    return JournalEntry(
        job=attempts.id,
        outcome=f"Landed after {count(review.attempts, 'attempt')}.",
        at=timestamp(),
        files=(*paths[:MAX_FILES_LISTED], *more),
        lessons=tuple(lesson.text for lesson in review.lessons),
        drift=review.drift,
        body=review.notes,
    )


def update(attempts: Attempts, before: str, code: str) -> Update:
    run, job, review = attempts.run, attempts.job, attempts.review
    render, entry = run.ledgers.redactor.render, journal_entry(attempts, before, code)
    record = replace(review, notes="", lessons=(), worktree="", body=pages.review_page(job, review))
    words = staffing.landing_words(run.name, job)
    outcome = Outcome(key=f"{run.name}/{job.id}", at=entry.at, squad=job.squad, body=words)
    critics = ", ".join(opinion.source for opinion in review.rounds[-1].opinions)
    return Update(
        subject=job.name,
        body=f"Passed {critics} on attempt {review.attempts}.\nReview: {review_path(run.name, job.id)}",
        code=code,
        lands=job.id,
        merges=review.merges,
        jobs=[
            replace(job, state="done", attempts=review.attempts, spend=review.spend, redone=review.redone),
            *_follow_ups(attempts),
        ],
        steers=[s for s in run.steering.steers.values() if any(r.steer == s.id for r in review.receipts)],
        receipts=[replace(receipt, job=job.id) for receipt in review.receipts],
        files={
            f"reviews/{job.id}.md": render(record),
            f"journal/{job.id}.md": render(entry),
            f"outcomes/{job.id}.md": render(outcome),
        },
        shared=lessons.as_notes(
            run.name, job, review.lessons, entry, run.ledgers.redactor, tested=bool(run.config.test)
        ),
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
