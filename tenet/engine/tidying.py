"""Removing what finished jobs leave behind. Work that never landed stays reachable under a ref."""

from tenet.engine import store
from tenet.engine.desk import Desk
from tenet.engine.run import Run
from tenet.engine.site import Station


def give_up(run: Run, job: str, station: Station) -> None:
    ledger, landed = run.ledgers.get(job), store.read_review(run.repo, run.name, job, run.branch.tip)
    saved = ledger.code if ledger else landed.rounds[-1].code if landed else None
    if kept := Desk(station, run.ledgers, job).remove(saved):
        run.report(job, "note", f"Unmerged files from its worktree are kept in {kept}.")


def clear_away(run: Run) -> None:
    for job_id, station in run.site.occupied():
        if (job := run.branch.jobs.get(job_id)) is None or job.state != "waiting":
            give_up(run, job_id, station)
    for job_id in set(run.ledgers.reviews()) - set(run.branch.jobs):
        if (ledger := run.ledgers.get(job_id)) and ledger.commit:
            kept = run.ledgers.keep(job_id, ledger.commit)
            run.report(job_id, "note", f"It has left the plan. Its work is kept in {kept}.")
        run.ledgers.close(job_id)
