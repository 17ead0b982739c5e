"""Squads in a run: whose each job is, and what its author gets from that."""

from collections.abc import Iterable, Mapping

from tenet.agents.routing import Agents
from tenet.engine.branch import Update
from tenet.engine.run import Run
from tenet.memory.briefs import Brief
from tenet.memory.state_page import Line
from tenet.records.job import Job
from tenet.records.squad import Squad, assigned, require

RECENT_JOBS = 10


def require_squads(squads: Mapping[str, Squad], jobs: Iterable[Job], agents: Agents) -> set[str]:
    """Returns the squads that have work. In a project with none, a job's `squad` is a label for steers."""
    needed = set()
    for job in (assigned(squads, job) for job in jobs if squads and job.state == "waiting"):
        if job.squad:
            squad = require(squads, job.squad, f"jobs/{job.id}.md")
            agents.require_authors([staffed := squad.staffed(job)])
            agents.require_permissions(staffed, squad.permissions, f"{squad.folder}/CLAUDE.md")
            needed.add(squad.name)
    return needed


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
