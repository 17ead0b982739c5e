"""Reading runs out of git. Nothing here writes, or needs a runner."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from tenet.errors import TenetError, suggest
from tenet.git.repo import Repo
from tenet.records import document
from tenet.records.document import R
from tenet.records.job import Job
from tenet.records.plan import Plan, assemble
from tenet.records.review import Review
from tenet.records.run import PLAN_FILES, RunRecord, run_folder
from tenet.records.steer import Steer


@dataclass(frozen=True)
class StoredRun:
    name: str
    tip: str
    record: RunRecord
    jobs: Mapping[str, Job]
    steers: Mapping[str, Steer]


def branches(repo: Repo, folder: str) -> dict[str, str]:
    """A folder's branches by name, newest first. A fetched one counts if it is alone or ahead."""
    found: dict[str, str] = {}
    refs = repo.refs(f"refs/heads/{folder}/*", f"refs/remotes/*/{folder}/*")
    for ref, commit in refs.items():
        name = ref.rpartition("/")[2]
        current = found.setdefault(name, refs.get(f"refs/heads/{folder}/{name}", commit))
        if ref.startswith("refs/remotes/") and repo.is_ancestor(current, commit):
            found[name] = commit
    return found


def find_run(runs: Mapping[str, str], typed: str | None) -> tuple[str, str]:
    """A run's name and tip, given its name, branch or plan folder. With none of those, the first run."""
    name = PurePosixPath(typed).name if typed else next(iter(runs), None)
    if name is None or not runs:
        raise TenetError("This repository has no runs.", hint="Start one with `tenet run PLAN_FOLDER`.")
    if name not in runs:
        raise TenetError(f"There is no run `{name}`.", hint=suggest(name, runs))
    return name, runs[name]


def read_record(repo: Repo, kind: type[R], commit: str, path: str) -> R | None:
    data = repo.objects.file(repo.objects.commit(commit).tree, path)
    return None if data is None else document.parse(kind, data, path)


@functools.lru_cache(maxsize=1)  # A command often asks twice, and a thousand jobs take a while.
def read_run(repo: Repo, name: str, tip: str) -> StoredRun | None:
    folder = run_folder(name)
    record = read_record(repo, RunRecord, tip, f"{folder}/status.md")
    if record is None:
        return None
    tree = repo.objects.commit(tip).tree

    def records(kind: type[R], inner: str) -> dict[str, R]:
        files = repo.objects.files(tree, f"{folder}/{inner}")
        return {PurePosixPath(path).stem: document.parse(kind, data, path) for path, data in files.items()}

    return StoredRun(name, tip, record, records(Job, "jobs"), records(Steer, "steer"))


def require_run(repo: Repo, name: str, tip: str) -> StoredRun:
    if (stored := read_run(repo, name, tip)) is None:
        raise TenetError(
            f"The branch tenet/{name} holds no run of that name.",
            hint="Rename that branch, or the plan's folder.",
        )
    return stored


def read_stored_plan(repo: Repo, stored: StoredRun) -> Plan:
    folder, tree = run_folder(stored.name), repo.objects.commit(stored.tip).tree
    files = {
        path.removeprefix(f"{folder}/"): data
        for name in PLAN_FILES
        for path, data in repo.objects.files(tree, f"{folder}/{name}").items()
    }
    return assemble(files, stored.jobs, folder)


def review_path(run: str, job: str) -> str:
    return f"{run_folder(run)}/reviews/{job}.md"


def read_review(repo: Repo, run: str, job: str, commit: str) -> Review | None:
    return read_record(repo, Review, commit, review_path(run, job))


def checkpoint_path(run: str) -> str:
    """Where a job's own branch keeps its review until it lands."""
    return f"{run_folder(run)}/checkpoint.md"


def read_checkpoint(repo: Repo, run: str, commit: str) -> Review | None:
    return read_record(repo, Review, commit, checkpoint_path(run))


def has_landed(repo: Repo, run: str, job: str, commit: str) -> bool:
    """Only a landing puts a job's review on the run branch."""
    return repo.objects.entry(repo.objects.commit(commit).tree, review_path(run, job)) is not None
