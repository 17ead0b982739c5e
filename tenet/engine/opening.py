"""Opening a run: taking its lock, clearing up after a crash, and bringing its plan up to date."""

import contextlib
import dataclasses
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from tenet.agents import supervisor
from tenet.agents.keeper import MARK
from tenet.agents.routing import Agents
from tenet.agents.scope import Scope
from tenet.engine import graph, live, naming, notes, staffing, store
from tenet.engine.bootstrap import starting_config
from tenet.engine.branch import RunBranch, Update, require_sealed
from tenet.engine.budget import Purse
from tenet.engine.inbox import Inbox
from tenet.engine.ledger import Ledgers
from tenet.engine.logs import Logs
from tenet.engine.recasting import Recasting
from tenet.engine.run import Report, Run
from tenet.engine.site import Site
from tenet.engine.steering import Steering
from tenet.engine.tidying import clear_away
from tenet.engine.workshop import Workshop, require_cast
from tenet.errors import RunStopped, TenetError
from tenet.gate.bench import Bench, is_occupied
from tenet.gate.checks import FLAKY
from tenet.gate.credentials import make_redactor
from tenet.gate.gate import Gate
from tenet.gate.verdicts import Panel
from tenet.git.objects import RECORDS
from tenet.git.repo import Repo
from tenet.memory.briefs import Briefs
from tenet.prompts import Prompts
from tenet.records import document, images
from tenet.records.config import Config
from tenet.records.plan import Plan, assemble
from tenet.records.redact import Redactor
from tenet.records.run import ATTRIBUTES, RunRecord, job_ref, run_ref
from tenet.records.settings import Settings
from tenet.records.spend import total
from tenet.records.squad import assigned, work_of
from tenet.records.steer import INBOX
from tenet.text import count, digest, timestamp

# Opens another site, for a run that is ready to go on this machine.
Elsewhere = Callable[[Run, Scope], contextlib.AbstractContextManager[Site]]


@dataclass(frozen=True)
class Held:
    """A run's records, under its lock."""

    branch: RunBranch
    ledgers: Ledgers
    steering: Steering
    stored: store.StoredRun


@contextlib.contextmanager
def holding(
    repo: Repo, name: str, copied: tuple[str, ...], report: Report, plan: Plan | None = None
) -> Iterator[Held]:
    with live.locked(repo, name, os.getpid()) as crashed:
        owner = live.owner(repo, name)
        if crashed:
            supervisor.end_strays(owner)
            repo.remove_stale_ref_locks(run_ref(name))
            repo.remove_stale_ref_locks(job_ref(name, "").rstrip("/"))
        repo.env[MARK] = f"{owner}/git"
        tip = store.branches(repo, "tenet").get(name)
        if tip:
            require_sealed(repo, name, tip)
            stored = store.require_run(repo, name, tip)
            _adopt(repo, name, tip)
            if plan:
                naming.require_same_plan(repo, stored, plan, has_branch=True)
            if plan and naming.goes_on_from_head(repo, stored, plan):
                repo.delete_ref(run_ref(name))
                tip = None
        if not tip:
            stored = _new_run(repo, name, naming.folder_of(repo, plan) if plan else "")
            if plan:
                naming.require_same_plan(repo, stored, plan, has_branch=False)
        redactor = make_redactor(repo, copied)
        ledgers = Ledgers(repo, name, redactor)
        ledgers.load(stored.tip, lambda job: job in stored.jobs and stored.jobs[job].state != "done")
        branch = RunBranch(
            stored, ledgers, exists=bool(tip), announce=lambda text: report("", "waiting", text)
        )
        inbox = Inbox(repo.root / INBOX, live.private_folder(repo) / "steers", name)
        yield Held(branch, ledgers, Steering(branch, inbox, redactor, report), stored)


def _adopt(repo: Repo, name: str, tip: str) -> None:
    """Take up a run that was fetched, or that went on elsewhere."""
    if (local := repo.resolve(run_ref(name))) != tip:
        result = repo.attempt("branch", "--no-track", "--force", f"tenet/{name}", tip)
        if result.code:
            raise TenetError(
                f"The fetched tenet/{name} is ahead of yours ({(local or '')[:10]}): {result.error}",
                hint="Switch to another branch, then run it again.",
            )


def _new_run(repo: Repo, name: str, folder: str) -> store.StoredRun:
    head = repo.head()
    if repo.resolve("refs/heads/tenet"):
        raise TenetError(
            "A branch named `tenet` leaves git no room for `tenet/RUN`.",
            hint="Rename it: `git branch -m tenet NEW`.",
        )
    # HEAD may hold an earlier run of this name that was merged. Its landed jobs stay landed.
    record = RunRecord(base=head, base_branch=repo.current_branch(), folder=folder, started=timestamp())
    earlier = store.read_run(repo, name, head)
    return store.StoredRun(name, head, record, earlier.jobs if earlier else {}, {})


def _fit_to_commit(redactor: Redactor, plan: Plan, path: str) -> bytes:
    data, source = plan.files[path], f"{plan.folder}/{path}"
    if not path.endswith(".md"):
        return images.small(redactor.file(data))
    if path.startswith("scenarios/") and (found := redactor.credentials(data)):
        raise TenetError(
            f"{source} holds a credential ({', '.join(found.values())}), and scenarios are committed.",
            hint="Have the scenario use a made-up account, which `serve` or a first `run` step creates.",
        )
    return redactor.text(document.decode(data, source)).encode()


def _updated(repo: Repo, held: Held, typed: Plan | None, report: Report) -> tuple[Plan, Update | None]:
    """The plan as it will stand, and the commit that makes it so."""
    stored = store.read_stored_plan(repo, held.stored) if held.stored.jobs else None
    if typed is None:
        if stored is None:
            raise TenetError(
                f"There is no run `{held.stored.name}`.", hint="Name a plan folder to start one."
            )
        return stored, None
    jobs, changed = dict(held.stored.jobs), []
    for name, job in typed.jobs.items():
        if name not in jobs or (jobs[name].planned != job.planned and jobs[name].state == "waiting"):
            jobs[name] = job
            changed.append(job)
        elif jobs[name].planned != job.planned:
            report(
                name, "note", f"Its file has changed, but it is already {jobs[name].state}. Add a new job."
            )
    removed = [
        n for n, j in jobs.items() if j.origin == "plan" and j.state == "waiting" and n not in typed.jobs
    ]
    redactor = held.ledgers.redactor.instructions
    files = {path: _fit_to_commit(redactor, typed, path) for path in typed.files}
    plan = assemble(files, {name: job for name, job in jobs.items() if name not in removed}, typed.folder)
    dropped = dict.fromkeys(set(stored.files if stored else ()) - set(files))
    if stored and held.branch.exists and not (changed or removed or files != stored.files):
        return plan, None
    subject = f"{'Update' if held.branch.exists else 'Add'} the plan for {held.stored.name}"
    return plan, Update(subject, jobs=changed, removed=removed, files={**files, **dropped, **ATTRIBUTES})


@contextlib.contextmanager
def equipped(
    repo: Repo,
    held: Held,
    settings: Settings,
    typed: Plan | None,
    scope: Scope,
    report: Report,
    stop: Callable[[RunStopped], object],
    *,
    allow_red: bool,
    elsewhere: Elsewhere | None = None,
) -> Iterator[Run]:
    """Everything that can be refused is refused here, before a token is spent or a branch is made."""
    name, branch = held.stored.name, held.branch
    plan, update = _updated(repo, held, typed, report)
    graph.validate(plan)
    config = plan.harness.over(settings.config)
    agents = Agents(config, repo.root, lambda text: report("", "waiting", text))

    def check(edited: Config) -> None:
        if not elsewhere:  # A cluster's agents are installed on its nodes.
            require_cast(Agents(edited, repo.root), settings, plan)

    agents.latest = Recasting(repo.root, config, check, lambda word, text: report("", word, text)).latest
    needed = {squad.name for _, squad in work_of(settings.squads, plan.jobs.values())}
    briefs = Briefs(repo.root, settings.squads, needed)
    branch.assign = lambda job: assigned(settings.squads, job)
    panel = Panel(agents, Prompts(settings.templates))
    spends = [branch.record.spend, *(job.spend for job in branch.jobs.values() if job.state == "done")]
    spends += [review.spend for review in held.ledgers.reviews().values()]
    purse = Purse(config, total(spend for roles in spends for spend in roles.values()), stop)
    with contextlib.ExitStack() as stack:
        bench = stack.enter_context(contextlib.closing(Bench(repo, config, name)))
        bench.remove_all_but(is_occupied)
        gate = Gate(dataclasses.replace(settings, config=config), bench, panel, held.ledgers.redactor)
        logs = Logs(repo.root, name)
        here = Workshop(name, gate, panel)
        run = Run(
            name,
            repo,
            config,
            plan,
            branch,
            held.ledgers,
            gate,
            panel,
            here,
            here,
            held.steering,
            purse,
            logs,
            report,
            briefs,
        )
        if elsewhere:
            run = dataclasses.replace(run, site=stack.enter_context(elsewhere(run, scope)))
        run.site.require(plan)
        if any(job.state == "waiting" for job in plan.jobs.values()):
            _require_green(run, starting_config(run, settings.config), scope, allow_red=allow_red)
        counted = (f"{RECORDS}/", f"{branch.record.folder}/")  # These are read from the checkout.
        edited = [] if branch.exists else repo.uncommitted()
        if dirty := [path for path in edited if not path.startswith(counted)]:
            report("", "note", f"The run starts from your last commit, without your edits to {_some(dirty)}.")
        branch.commit(lambda: update, scope)
        branch.commit(lambda: staffing.reassign(run), scope)
        branch.commit(lambda: notes.first(run, typed), scope)
        clear_away(run)
        yield run


def _some(paths: list[str]) -> str:
    return paths[0] + f" and {count(len(paths) - 1, 'other file')}" * (len(paths) > 1)


def _require_green(run: Run, instead: Config | None, scope: Scope, *, allow_red: bool) -> None:
    """Once on each machine, and again if the commands change."""
    config, proof = instead or run.config, live.private_folder(run.repo) / "runs" / f"{run.name}.green"
    key = digest(run.branch.record.base, config.setup, config.test, config.checks, run.site.name)
    if (proof.exists() and proof.read_text() == key) or not (config.setup or config.test or config.checks):
        return
    run.report("", "checking", "that the project is green before any work")
    verify = partial(run.site.verify, run.branch.tip, {}, run.errand(scope), instead)
    first = verify()
    findings = verify() if first and not allow_red else first
    if first and not findings:
        run.report("", "flaky", f"{FLAKY} {run.ledgers.redactor.record(first[0]).gist}")
    for finding in findings:
        problem = f"The project is already red before any job, in a fresh worktree of {run.branch.tip[:10]}."
        if not allow_red:
            raise RunStopped(
                f"{problem} No token was spent.\n{run.ledgers.redactor.text(finding.detail)}",
                hint="Commit a fix, or mend `setup` and `copy` in .tenet/config.md. If the plan itself is "
                "to make this pass, add --allow-red.",
            )
        run.report("", "warning", f"{problem} Nothing lands until a job makes it green.")
    proof.write_text(key)
