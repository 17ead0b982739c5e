"""Starting from nothing: commands cannot pass before the job that creates what they need."""

import contextlib
from collections.abc import Iterator

from tenet.engine.run import Run
from tenet.gate.bench import Bench
from tenet.gate.checks import Checks
from tenet.gate.evidence.paths import is_document
from tenet.git.repo import Repo
from tenet.records.config import Config


def is_empty(repo: Repo, commit: str) -> bool:
    """Whether it holds nothing but documents and hidden files."""
    paths = (path for path, _ in repo.objects.walk(repo.objects.code(commit)))
    return all(path.startswith(".") or is_document(path) for path in paths)


@contextlib.contextmanager
def starting_checks(run: Run, own: Config) -> Iterator[Checks]:
    """What must be green before any work. `own` is the project's config, without the plan's harness."""
    first = run.plan.jobs.get(run.plan.harness.bootstrap)
    founding = first is not None and first.state == "waiting"
    empty = (founding or own != run.config) and is_empty(run.repo, run.branch.tip)
    if not (founding or empty):
        yield run.gate.checks
        return
    with contextlib.closing(
        Bench(run.repo, Config() if founding and empty else own, f"{run.name} start")
    ) as bench:
        yield Checks(bench)
