"""A run at a checkpoint: a worktree in which the user tries the product, and the record of their decision."""

import contextlib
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
from tenet.git.repo import Repo
from tenet.records.config import Config
from tenet.records.run import Decision
from tenet.records.spend import Spend
from tenet.text import timestamp

Choice = Literal["approved", "redirected", "ended"]


def _bench(repo: Repo, config: Config, run: str) -> contextlib.closing[Bench]:
    return contextlib.closing(Bench(repo, config, f"try {run}"))


def lay_out(repo: Repo, config: Config, run: str, tip: str) -> tuple[Path, str]:
    """A worktree of this code, set up once and then the user's. Also returns any failure of `setup`."""
    with _bench(repo, config, run) as bench:
        worktree = bench.worktree(f"try-{repo.objects.code(tip)[:8]}")
        if (ready := worktree.git_dir / "tenet-ready").exists() and worktree.exists:
            return worktree.path, ""
        if not (worktree.exists and (worktree.git_dir / "index").exists()):
            worktree.create(tip)
            worktree.switch(tip)
        errand = Errand(
            Scope(), Account(Purse(config, Spend(), lambda _: None), lambda *_: None), bench.folder
        )
        try:
            with bench.workspace(worktree, errand, "setup") as workspace:
                bench.set_up(workspace)
        except Failed as failed:
            return worktree.path, str(failed)
        ready.write_text(worktree.snapshot(bench.excludes))
        return worktree.path, ""


def clear(repo: Repo, config: Config, run: str) -> list[Path]:
    """Remove the worktrees made for trying. Returns those that stay, because the user changed files there."""
    kept = []
    with _bench(repo, config, run) as bench:
        for worktree in map(bench.worktree, sorted(bench.names())):
            ready = worktree.git_dir / "tenet-ready"
            same = (
                worktree.exists and ready.exists() and ready.read_text() == worktree.snapshot(bench.excludes)
            )
            if worktree.exists and (not same or Path.cwd().is_relative_to(worktree.path)):
                kept.append(worktree.path)
            else:
                worktree.remove()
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
