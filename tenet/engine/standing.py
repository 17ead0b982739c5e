"""What runs add to `STATE.md`. Work in progress is never stored, so no crash leaves it stale."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from tenet.errors import TenetError
from tenet.git import quick
from tenet.memory import state
from tenet.memory.state_page import Line
from tenet.text import count, timestamp

if TYPE_CHECKING:  # A conversation in a project with no open run starts without loading these.
    from tenet.engine.status import JobStatus
    from tenet.git.repo import Repo

MAX_RUNS = 5
_AT_REST = ("waiting", "blocked", "cancelled")
_RANKS = {"waiting": 0, "cancelled": 0, "done": 1}  # A full page loses these before jobs that are under way.


def news(root: Path) -> list[Line]:
    """All that the STATE.md files lack."""
    lines = list(state.pending(root).values())
    options = ("--no-merged=HEAD", "--sort=-committerdate", f"--count={MAX_RUNS}", "--format=%(refname)")
    if refs := (quick.ask(str(root), "for-each-ref", *options, "refs/heads/tenet/*") or "").split():
        from tenet.git.repo import Repo

        repo = Repo(root)
        for ref in refs:
            with contextlib.suppress(TenetError):  # Not a run, or one of a newer format.
                lines += _in_progress(repo, ref.rpartition("/")[2])
    return lines


def _in_progress(repo: "Repo", run: str) -> Iterator[Line]:
    from tenet.engine import looking, store

    status, head, now = looking.status(repo, run), repo.head(), timestamp()
    jobs = [
        job for job in status.jobs if job.state != "done" or not store.has_landed(repo, run, job.id, head)
    ]
    if all(job.state == "cancelled" for job in jobs):  # It was squashed or rebased in.
        return
    landed = sum(job.state == "done" for job in status.jobs)
    step = {"finished": f" `tenet land {run}` merges it.", "stopped": f" `tenet run {run}` goes on."}
    summary = f"Run {run} is {status.state}: {landed} of {count(len(status.jobs), 'job')} on tenet/{run}."
    yield Line(f"{now}.3", run, summary + step.get(status.state, ""), "", 2)
    for job in jobs:
        yield Line(f"{now}.{_RANKS.get(job.state, 2)}", f"{run}/{job.id}", _words(run, job), job.squad, 2)


def _words(run: str, job: "JobStatus") -> str:
    how = "done, not merged yet" if job.state == "done" else job.state
    return f"{run}/{job.id} is {how}: {job.title}" + f" ({job.detail})" * (job.state == "blocked")


def left_over(repo: "Repo", run: str, tip: str) -> list[Line]:
    """For the backlog: the jobs that a run was merged without."""
    from tenet.engine import looking

    at = timestamp(int(repo.git("show", "-s", "--format=%ct", tip)))
    jobs = (job for job in looking.status(repo, run).jobs if job.state in _AT_REST)
    return [Line(at, f"{run}/{job.id}", f"{at[:10]} {_words(run, job)}", job.squad, 3) for job in jobs]
