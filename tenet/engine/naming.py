"""A run is known by its folder's name alone, so a name that is used again needs care."""

from pathlib import Path

from tenet.engine.store import StoredRun
from tenet.errors import TenetError
from tenet.git import worktree
from tenet.git.repo import Repo
from tenet.records.plan import Plan
from tenet.records.run import run_ref


def folder_of(repo: Repo, plan: Plan) -> str:
    """Relative to the checkout. Empty for a plan that lies outside it."""
    folder = Path(plan.folder).resolve()
    return folder.relative_to(repo.root).as_posix() if folder.is_relative_to(repo.root) else ""


def goes_on_from_head(repo: Repo, stored: StoredRun, plan: Plan) -> bool:
    """New jobs for a run that is finished and merged belong on top of what the user has done since."""
    if set(plan.jobs) <= set(stored.jobs) or any(job.state == "waiting" for job in stored.jobs.values()):
        return False
    head = repo.head()
    merged = head != stored.tip and repo.is_ancestor(stored.tip, head)
    return merged and not worktree.holder(repo, run_ref(stored.name))


def require_same_plan(repo: Repo, stored: StoredRun, plan: Plan, *, has_branch: bool) -> None:
    """Another plan's landed jobs must never pass for this one's."""
    hint = "Rename this plan's folder: a run takes its name from it."
    first = stored.record.folder
    if has_branch and first not in ("", folder_of(repo, plan)) and (repo.root / first / "jobs").is_dir():
        raise TenetError(f"The run `{stored.name}` belongs to the plan in {first}.", hint=hint)
    for name, job in () if has_branch else stored.jobs.items():
        if job.state != "waiting" and plan.jobs.get(name, job).planned != job.planned:
            raise TenetError(
                f"An earlier run `{stored.name}` was merged, with another job `{name}`.", hint=hint
            )
