"""A run and the branch that it is for: whether it is in there yet, and taking in what is new there."""

from collections.abc import Callable

from msgspec.structs import replace

from tenet.agents.scope import Scope
from tenet.engine import control, opening
from tenet.engine.branch import Update
from tenet.engine.merging import merged
from tenet.engine.run import Report, Run
from tenet.engine.store import StoredRun
from tenet.errors import RunStopped
from tenet.git.objects import RECORDS
from tenet.git.repo import Repo
from tenet.records.job import Job
from tenet.records.run import run_folder
from tenet.records.settings import Settings
from tenet.records.verdict import Finding
from tenet.text import count, one_line

MAX_ROUNDS = 5
MAX_CANDIDATES = 20


def is_users(branch: str) -> bool:
    return bool(branch) and not branch.startswith(("tenet/", "tenet-job/"))


def contains(repo: Repo, target: str, run: str, tip: str) -> bool:
    """By a merge, or by a squash or rebase after which merging it again would have changed nothing."""
    if repo.is_ancestor(tip, target):
        return True
    if not repo.merge_base(target, tip):
        return False
    touching = repo.git("rev-list", f"--max-count={MAX_CANDIDATES}", target, f"^{tip}", "--", run_folder(run))
    return any(
        repo.merge(commit, tip) == (repo.objects.commit(commit).tree, [])
        for commit in (*touching.split(), target)
    )


def merged_into(repo: Repo, run: StoredRun) -> str | None:
    """The run's base or the current branch, local or fetched, if that holds all of it."""
    homes = [name for name in (run.record.base_branch, repo.current_branch()) if is_users(name)]
    patterns = [f"refs/{where}/{name}" for name in homes for where in ("heads", "remotes/*")]
    tips = repo.refs(*patterns) if patterns else {}
    return next(
        (r.split("/", 2)[2] for r, tip in tips.items() if contains(repo, tip, run.name, run.tip)), None
    )


def catch_up(
    repo: Repo, name: str, ref: str, settings: Settings, report: Report, work: Callable[[], object]
) -> str:
    """Merge `ref` into the run's branch, and return its tip. `work` runs the run, if an author is needed."""
    label, job = ref.split("/", 2)[2], None
    for _ in range(MAX_ROUNDS):
        with opening.holding(repo, name, settings.config.copy, report) as held:
            theirs, jobs = repo.git("rev-parse", "--verify", ref), held.branch.jobs
            if repo.is_ancestor(theirs, held.branch.tip):
                return held.branch.tip
            if job and jobs[job].state != "done":
                raise RunStopped(
                    f"The job {job} did not land, so {label} is not merged in, and is as it was.",
                    hint=f"Give this command again, after `tenet retry {job}` if it is blocked. To merge by "
                    f"hand instead: `tenet cancel {job}`, then `git merge tenet/{name}`.",
                )
            if not (job := next((found.id for found in jobs.values() if _is_open_merge(found, held)), None)):
                with opening.equipped(
                    repo, held, settings, None, Scope(), report, lambda _: None, allow_red=True
                ) as run:
                    job = _merge(run, theirs, label)
        if job:
            work()
    raise RunStopped(f"{label} keeps moving.", hint="Give this command again once it rests.")


def _is_open_merge(job: Job, held: opening.Held) -> bool:
    return job.origin == "merge" and control.state_of(held.branch, held.ledgers, job.id) in (
        "waiting",
        "blocked",
    )


def _merge(run: Run, theirs: str, label: str) -> str | None:
    """Commits a clean, green merge. For any other, adds a job and returns its id."""
    repo, objects, tip = run.repo, run.repo.objects, run.branch.tip
    tree, conflicts = merged(repo, run.name, tip, theirs)
    # Critics see what the author does to the user's version of each conflicted file, and nothing else.
    sides = {path: objects.entry(objects.commit(theirs).tree, path) for path in conflicts}
    trial = repo.commit(objects.edit(tree, sides), [tip, theirs], f"Trial merge of {label}")
    code, subject = objects.edit(tree, {RECORDS: None}), f"Merge {label} into tenet/{run.name}"
    findings: list[Finding] = []
    if conflicts:
        run.report("", "conflict", f"with {label}: {', '.join(conflicts)}")
    else:
        run.report("", "checking", f"the run together with what is new on {label}")
        if code != objects.code(tip):
            findings = run.site.verify(trial, run.due([], trial), run.errand(Scope()))
        if not findings:
            _commit(run, Update(subject, "The checks and scenarios passed on it.", code=code, merges=theirs))
            return None
        run.report("", "clash", f"It fails together with {label}: {one_line(str(findings[0]))}")
    fork = repo.merge_base(tip, theirs) or theirs
    ours = repo.git("--literal-pathspecs", "diff-tree", "-r", "-p", fork, tip, "--", *conflicts[:200])
    body = run.panel.prompts.render(
        "prompts/merge-job.md", branch=label, conflicts=conflicts, ours=ours, findings=findings
    )
    name = next(name for n in range(1, 9999) if (name := f"merge-{n}") not in run.branch.jobs)
    job = Job(id=name, title=subject, kind="chore", origin="merge", body=body)
    # The checkpoint goes first: without its job it is cleared away, while a job without it merges nothing.
    run.ledgers.open(name, trial).update(
        lambda review: replace(review, merges=theirs, conflicts=tuple(conflicts)), code
    )
    _commit(run, Update(f"Add a job to merge {label}", jobs=[job]))
    cause = count(len(conflicts), "conflict") if conflicts else "the failure"
    run.report(name, "planner", f"An author takes on {cause}, and goes through the gate.")
    return name


def _commit(run: Run, update: Update) -> None:
    if not run.branch.commit(lambda: update, Scope(), wait=False):
        raise RunStopped(
            f"tenet/{run.name} is checked out, so Tenet cannot move it.", hint="Switch to another branch."
        )
