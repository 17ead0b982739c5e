"""Squads in a run: whose each job is, and what its author gets from that."""

from tenet.engine.branch import Update
from tenet.engine.run import Run
from tenet.memory.briefs import Brief
from tenet.memory.state_page import Line
from tenet.records.job import Job

RECENT_JOBS = 10


def reassign(run: Run) -> Update | None:
    """For squads that were added, or given paths, since the run began."""
    jobs = [new for job in run.branch.jobs.values() if (new := run.branch.assign(job)) != job]
    return Update("Give jobs to their squads", jobs=jobs) if jobs else None


def brief(run: Run, job: Job) -> Brief:
    squad = run.squad_of(job)
    landed = [
        j
        for j in run.branch.jobs.values()
        if j.state == "done" and (not squad or j.squad in ("", squad.name))
    ]
    news = [
        Line(f"~{number:02}", f"{run.name}/{done.id}", landing_words(run.name, done), done.squad)
        for number, done in enumerate(landed[-RECENT_JOBS:])
    ]
    return run.briefs.of(squad, news, run.config.limits.prompt_characters // 8)


def landing_words(run: str, job: Job) -> str:
    return f"{run}/{job.id} landed: {job.name}"
