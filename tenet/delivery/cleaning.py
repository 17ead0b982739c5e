"""`tenet clean`. Whatever is on no branch of the user's stays reachable."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from tenet.delivery.base import merged_into
from tenet.engine import control, live, opening, store
from tenet.engine.branch import is_sealed
from tenet.engine.desk import Desk
from tenet.engine.ledger import Ledgers
from tenet.engine.station import LocalStation
from tenet.errors import TenetError
from tenet.gate.bench import Bench, is_occupied
from tenet.gate.credentials import make_redactor
from tenet.git import worktree
from tenet.git.repo import Repo
from tenet.records.config import Config
from tenet.records.run import job_ref, run_ref
from tenet.text import count


@dataclass(frozen=True)
class Outcome:
    removed: bool
    what: str
    why: str


def clean(repo: Repo, config: Config, only: str | None, *, dry: bool) -> Iterator[Outcome]:
    tips = {ref.rpartition("/")[2]: tip for ref, tip in repo.refs(run_ref("*")).items()}
    once_run = {path.stem for path in (live.private_folder(repo) / "runs").glob("*.lock")}
    names = [store.find_run(dict.fromkeys(once_run, "") | tips, only)[0]] if only else {*tips, *once_run}
    for name in sorted(names):
        try:
            if name in tips and not _finished_by_hand(repo, name):
                yield from _run(repo, config, name, dry)
            else:
                yield from _remains(repo, config, name, dry)
        except TenetError as error:
            yield Outcome(False, f"tenet/{name}", str(error))
    for ref in repo.refs(f"refs/tenet/saved/{min(names) if only else ''}"):
        yield Outcome(False, ref, "Rescued work that never landed.")


def _run(repo: Repo, config: Config, name: str, dry: bool) -> Iterator[Outcome]:
    with opening.holding(repo, name, config.copy, lambda *_: None) as held:
        branch = held.branch
        states = {job: control.state_of(branch, held.ledgers, job) for job in branch.jobs}
        unfinished = {job for job, state in states.items() if state not in ("done", "cancelled")}
        yield from _worktrees(repo, config, held.ledgers, branch.tip, unfinished, dry)
        if unfinished:
            yield Outcome(False, f"tenet/{name}", f"It is not finished. `tenet run {name}` goes on.")
            return
        yield _branch(repo, held.stored, branch.tip, dry)
        yield from _job_branches(repo, name)


def _branch(repo: Repo, run: store.StoredRun, tip: str, dry: bool) -> Outcome:
    """`tip` is the local branch's, which the fetched `run` may be ahead of."""
    what, ref = f"tenet/{run.name}", run_ref(run.name)
    if not (into := merged_into(repo, run)):
        return Outcome(False, what, "Not all of it is merged, as far as you have fetched.")
    if checkout := worktree.holder(repo, ref):
        return Outcome(False, what, f"It is checked out in {checkout}.")
    if not dry:
        repo.git("update-ref", "--no-deref", "-d", ref, tip)
    return Outcome(True, what, f"It is in {into}. Its tip was {tip[:10]}.")


def _finished_by_hand(repo: Repo, name: str) -> store.StoredRun | None:
    """A reviewer may commit to a pull request, after which Tenet no longer opens the run."""
    tip = store.branches(repo, "tenet").get(name)
    run = store.read_run(repo, name, tip) if tip and not is_sealed(repo, tip) else None
    return run if run and all(job.state != "waiting" for job in run.jobs.values()) else None


def _remains(repo: Repo, config: Config, name: str, dry: bool) -> Iterator[Outcome]:
    """Of a run whose branch has gone, or is no longer Tenet's."""
    with live.locked(repo, name, os.getpid()):
        if (tip := repo.resolve(run_ref(name))) and (run := _finished_by_hand(repo, name)):
            yield _branch(repo, run, tip, dry)
        ledgers = Ledgers(repo, name, make_redactor(repo, config.copy))
        yield from _worktrees(repo, config, ledgers, repo.head(), set(), dry)
        yield from _job_branches(repo, name)


def _job_branches(repo: Repo, name: str) -> Iterator[Outcome]:
    for ref in repo.refs(job_ref(name, "*")):
        yield Outcome(False, ref.removeprefix("refs/heads/"), "Work that never landed.")


def _worktrees(
    repo: Repo, config: Config, ledgers: Ledgers, tip: str, unfinished: set[str], dry: bool
) -> Iterator[Outcome]:
    bench = Bench(repo, config, ledgers.run)
    if idle := sum(not is_occupied(bench.worktree(name)) for name in bench.names()):
        yield Outcome(True, f"{count(idle, 'worktree')} of {ledgers.run}", "No job's work was there.")
    for job in sorted(bench.occupants.keys() - unfinished):
        landed = store.read_review(repo, ledgers.run, job, tip)
        checkpoint = repo.resolve(job_ref(ledgers.run, job))
        saved = repo.objects.code(checkpoint) if checkpoint else landed.rounds[-1].code if landed else None
        kept = None if dry else Desk(LocalStation(bench, ledgers.redactor, job), ledgers, job).remove(saved)
        what = f"the worktree of {ledgers.run}/{job}"
        if not dry and job in bench.occupants:
            yield Outcome(False, what, f"git cannot read {kept}.")
        else:
            yield Outcome(True, what, f"Its unsaved files are in {kept}." if kept else "The job is over.")
    if not (dry and bench.names()):
        bench.close()
