"""Finding runs and jobs, and their status: from the live runner if there is one, else from git."""

from collections.abc import Iterator

import msgspec

from tenet.engine import live, store
from tenet.engine.status import RunStatus, run_status
from tenet.errors import TenetError, suggest
from tenet.git.repo import Repo
from tenet.records.plan import match_ids
from tenet.records.review import Review


def runs(repo: Repo) -> dict[str, str]:
    """Each run's tip: live ones first, then the newest."""
    tips = store.branches(repo, "tenet")
    running = live.live_runs(repo)
    if running and not tips:
        raise TenetError(
            f"The run `{running[0]}` is still checking the project.", hint="Try again in a moment."
        )
    return {name: tips[name] for name in running if name in tips} | tips


def status(repo: Repo, name: str | None) -> RunStatus:
    name, tip = store.find_run(runs(repo), name)
    if answer := live.ask(repo, name, "status"):
        return msgspec.convert(answer, RunStatus)
    stored = store.require_run(repo, name, tip)
    return run_status(
        name, stored.record, stored.jobs, dict(_reviews(repo, stored)), stored.steers.values(), {}
    )


def _reviews(repo: Repo, stored: store.StoredRun) -> Iterator[tuple[str, Review]]:
    for job, commit in store.branches(repo, f"tenet-job/{stored.name}").items():
        unfinished = job in stored.jobs and stored.jobs[job].state != "done"
        if unfinished and (review := store.read_checkpoint(repo, stored.name, commit)):
            yield job, review


def find_job(repo: Repo, typed: str, run: str | None) -> tuple[store.StoredRun, str]:
    """`typed` is JOB or RUN/JOB. With no run named, it is the first of `runs` that has the job."""
    named, _, job = typed.rpartition("/")
    tips, known = runs(repo), list[str]()
    chosen = store.find_run(tips, run or named or None)
    for name, tip in [chosen] if run or named else tips.items():
        if stored := store.read_run(repo, name, tip):
            if (found := match_ids([job], stored.jobs)[0]) in stored.jobs:
                return stored, found
            known += stored.jobs
    raise TenetError(f"There is no job `{job}`.", hint=suggest(job, known))


def review_of(repo: Repo, stored: store.StoredRun, job: str) -> Review | None:
    landed = store.read_review(repo, stored.name, job, stored.tip)
    return landed or dict(_reviews(repo, stored)).get(job)
