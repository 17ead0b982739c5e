"""Starting from nothing: commands cannot pass before the job that creates what they need."""

from tenet.engine.run import Run
from tenet.gate.evidence.paths import is_document
from tenet.git.repo import Repo
from tenet.records.config import Config


def is_empty(repo: Repo, commit: str) -> bool:
    """Whether it holds nothing but documents, hidden files and what `tenet init` writes."""
    paths = (path for path, _ in repo.objects.walk(repo.objects.code(commit)))
    return all(path.startswith(".") or is_document(path) or path == "opencode.json" for path in paths)


def starting_config(run: Run, own: Config) -> Config | None:
    """What must be green before any work, if not the run's commands. `own` lacks the plan's harness."""
    first = run.plan.jobs.get(run.plan.harness.bootstrap)
    founding = first is not None and first.state == "waiting"
    empty = (founding or own != run.config) and is_empty(run.repo, run.branch.tip)
    if not (founding or empty):
        return None
    return Config() if founding and empty else own
