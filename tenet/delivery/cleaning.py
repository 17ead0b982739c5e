"""`tenet clean`. Whatever is on no branch of the user's stays reachable."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from tenet.delivery.base import merged_into
from tenet.engine import control, live, opening, store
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
            yield from (_run if name in tips else _remains)(repo, config, name, dry)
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
        if not (into := merged_into(repo, held.stored)):
            yield Outcome(False, f"tenet/{name}", "Not all of it is merged, as far as you have fetched.")
        elif checkout := worktree.holder(repo, run_ref(name)):
            yield Outcome(False, f"tenet/{name}", f"It is checked out in {checkout}.")
        else:
            if not dry:
                repo.git("update-ref", "--no-deref", "-d", run_ref(name), branch.tip)
            yield Outcome(True, f"tenet/{name}", f"It is in {into}. Its tip was {branch.tip[:10]}.")
        yield from _job_branches(repo, name)


def _remains(repo: Repo, config: Config, name: str, dry: bool) -> Iterator[Outcome]:
    """Of a run whose branch has gone."""
    with live.locked(repo, name, os.getpid()):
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
