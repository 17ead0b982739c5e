"""Finding runs and jobs, and their status: from the live runner if there is one, else from git."""

import contextlib
from collections.abc import Iterator

import msgspec

from tenet.engine import live, store
from tenet.engine.status import RunStatus, run_status
from tenet.errors import TenetError, suggest
from tenet.git.repo import Repo
from tenet.records.plan import match_ids
from tenet.records.review import Review
from tenet.records.run import RUNS, RunRecord, run_folder


def runs(repo: Repo) -> dict[str, str]:
    """Each run's tip: live ones first, then the newest."""
    tips = store.branches(repo, "tenet")
    running = live.live_runs(repo)
    if running and not tips:
        raise TenetError(
            f"The run `{running[0]}` is still checking the project.", hint="Try again in a moment."
        )
    return {name: tips[name] for name in running if name in tips} | tips


def _merged(repo: Repo) -> dict[str, str]:
    """The runs whose records are on the current branch, newest first. Their own branches may be gone."""
    if not (head := repo.resolve("HEAD")):
        return {}
    names = repo.objects.names(repo.objects.commit(head).tree, RUNS)
    records = {n: store.read_record(repo, RunRecord, head, f"{run_folder(n)}/status.md") for n in names}
    dated = [(record.started, name) for name, record in records.items() if record]
    return {name: head for _, name in sorted(dated, reverse=True)}


def _locate(repo: Repo, typed: str | None) -> tuple[str, str]:
    tips = runs(repo)
    with contextlib.suppress(TenetError):
        return store.find_run(tips, typed)
    return store.find_run(_merged(repo) | tips, typed)


def find(repo: Repo, typed: str | None) -> store.StoredRun:
    return store.require_run(repo, *_locate(repo, typed))


def status(repo: Repo, name: str | None) -> RunStatus:
    name, tip = _locate(repo, name)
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


def find_job(repo: Repo, typed: str, run: str | None, *, merged: bool = False) -> tuple[store.StoredRun, str]:
    """`typed` is JOB or RUN/JOB. With no run named, it is the first of `runs` that has the job."""
    named, _, job = typed.rpartition("/")
    tips, known = runs(repo), list[str]()
    if merged:
        tips |= {name: tip for name, tip in _merged(repo).items() if name not in tips}
    chosen = store.find_run(tips, run or named or None)
    for name, tip in [chosen] if run or named else tips.items():
        files = repo.objects.names(repo.objects.commit(tip).tree, f"{run_folder(name)}/jobs")
        jobs = [file.removesuffix(".md") for file in files]
        if (found := match_ids([job], jobs)[0]) in jobs and (stored := store.read_run(repo, name, tip)):
            return stored, found
        known += jobs
    raise TenetError(f"There is no job `{job}`.", hint=suggest(job, known))


def review_of(repo: Repo, stored: store.StoredRun, job: str) -> Review | None:
    landed = store.read_review(repo, stored.name, job, stored.tip)
    return landed or dict(_reviews(repo, stored)).get(job)
