"""A run at a checkpoint: a worktree in which the user tries the product, and the record of their decision."""

from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from tenet.agents.calls import Errand
from tenet.agents.scope import Scope
from tenet.engine import slices
from tenet.engine.branch import Update
from tenet.engine.budget import Account, Purse
from tenet.engine.opening import holding
from tenet.errors import TenetError
from tenet.gate.bench import Bench, Failed
from tenet.gate.pool import Place
from tenet.git.repo import Repo
from tenet.git.worktree import Worktree
from tenet.records.config import Config
from tenet.records.run import Decision
from tenet.records.spend import Spend
from tenet.text import timestamp

Choice = Literal["approved", "redirected", "ended"]
_AS_GIVEN = "tenet-as-given"  # In a worktree's git folder: the tree of its files when the user got it.


def _bench(repo: Repo, config: Config, run: str) -> Bench:
    return Bench(repo, config, f"try {run}")


def lay_out(repo: Repo, config: Config, run: str, tip: str) -> tuple[Path, str]:
    """A worktree of this code, set up once and then the user's. Also returns any failure of `setup`."""
    bench, problem = _bench(repo, config, run), ""
    worktree = bench.worktree(f"try-{repo.objects.code(tip)[:8]}")
    if not (worktree.exists and (worktree.git_dir / _AS_GIVEN).exists()):
        meter = Account(Purse(config, Spend(), lambda _: None), lambda *_: None)
        try:
            with bench.workspace(worktree, Errand(Scope(), meter, bench.folder), "setup") as workspace:
                bench.lay_out(Place(worktree), workspace, tip)
        except Failed as failed:
            problem = str(failed)
        (worktree.git_dir / _AS_GIVEN).write_text(worktree.snapshot(bench.excludes))
    return worktree.path, problem


def clear(repo: Repo, config: Config, run: str) -> list[Path]:
    """Remove the worktrees made for trying. Returns those that stay, because the user is at work there."""
    bench = _bench(repo, config, run)

    def in_use(worktree: Worktree) -> bool:
        if not (worktree.exists and (given := worktree.git_dir / _AS_GIVEN).exists()):
            return False
        return given.read_text() != worktree.snapshot(bench.excludes) or repo.root == worktree.path

    bench.remove_all_but(in_use)
    if not (kept := [bench.worktree(name).path for name in sorted(bench.names())]):
        bench.close()
    return kept


def decide(repo: Repo, config: Config, run: str, number: int, code: str, choice: Choice) -> None:
    """`code` is the tree that the user was shown. Ending cancels every job that has not landed."""
    with holding(repo, run, config.copy, lambda *_: None) as held:
        branch = held.branch
        if slices.current(branch.jobs, branch.record) != number or repo.objects.code(branch.tip) != code:
            raise TenetError(
                "The run has moved on meanwhile.", hint=f"Look again with `tenet checkpoint {run}`."
            )
        decision = Decision(slice=number, choice=choice, code=code, at=timestamp())
        branch.record = replace(branch.record, checkpoints=(*branch.record.checkpoints, decision))
        waiting = [job for job in branch.jobs.values() if job.state == "waiting" and choice == "ended"]
        update = Update(
            f"Record that slice {number} was {choice}", jobs=[replace(j, state="cancelled") for j in waiting]
        )
        if not branch.commit(lambda: update, Scope(), wait=False):
            raise TenetError(
                f"The branch tenet/{run} is checked out.", hint="Switch away from it, then try again."
            )
