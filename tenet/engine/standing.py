"""What runs add to `STATE.md`. Work in progress is never stored, so no crash leaves it stale."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from tenet import __version__
from tenet.errors import TenetError
from tenet.files import save_file
from tenet.git import quick
from tenet.guard.paths import git_dir, git_home
from tenet.memory import state
from tenet.memory.state_page import MAX_LINES, Line
from tenet.text import count, digest, timestamp

if TYPE_CHECKING:  # A conversation in a project with no open run starts without loading these.
    from tenet.engine.status import JobStatus
    from tenet.git.repo import Repo

MAX_RUNS = 5
_AT_REST = ("waiting", "blocked", "cancelled")
_RANKS = {"waiting": 0, "cancelled": 0, "done": 1}  # A full page loses these before jobs that are under way.


def news(root: Path) -> list[Line]:
    """All that the STATE.md files lack."""
    now = timestamp()
    return [*state.pending(root).values(), *(line._replace(at=f"{now}.{line.at}") for line in _kept(root))]


def _version(root: Path) -> str | None:
    """All that the lines of resting runs depend on. None while a run may be live, and "" if there is none."""
    if not (refs := quick.ask(str(root), "for-each-ref", "refs/heads/tenet/", "refs/heads/tenet-job/")):
        return ""
    if any(Path(git_home(str(root)), "tenet", "runs").glob("*.pid")):
        return None
    return digest(__version__, refs, quick.ask(str(root), "rev-parse", "HEAD:.tenet/runs"))


def _kept(root: Path) -> list[Line]:
    """Reading a run of a thousand jobs takes a quarter of a second."""
    if (version := _version(root)) == "":
        return []
    memo = Path(git_dir(str(root)), "tenet", "standing.json")
    with contextlib.suppress(OSError, ValueError, TypeError):
        known, rows = json.loads(memo.read_bytes())
        if version and known == version:
            return [Line(*row) for row in rows]
    lines = _open_runs(root)
    if version and version == _version(root):
        with contextlib.suppress(OSError):
            save_file(memo, json.dumps([version, lines]).encode())
    return lines


def _open_runs(root: Path) -> list[Line]:
    """Each line's `at` is only its rank."""
    options = ("--no-merged=HEAD", "--sort=-committerdate", "--format=%(refname)")
    if not (refs := (quick.ask(str(root), "for-each-ref", *options, "refs/heads/tenet/*") or "").split()):
        return []
    from tenet.git.repo import Repo

    repo, runs = Repo(root), list[list[Line]]()
    for ref in refs:
        with contextlib.suppress(TenetError):  # Not a run, or one of a newer format.
            runs += filter(None, [list(_in_progress(repo, ref.rpartition("/")[2]))])
        if len(runs) == MAX_RUNS:
            break
    by_squad = dict[str, list[Line]]()
    for line in sorted((line for lines in runs for line in lines), reverse=True):
        by_squad.setdefault(line.squad, []).append(line)
    return [line for lines in by_squad.values() for line in lines[: MAX_LINES[2]]]


def _in_progress(repo: "Repo", run: str) -> Iterator[Line]:
    from tenet.engine import looking, store

    status, head = looking.status(repo, run), repo.head()
    jobs = [
        job for job in status.jobs if job.state != "done" or not store.has_landed(repo, run, job.id, head)
    ]
    if all(job.state == "cancelled" for job in jobs):  # It was squashed or rebased in.
        return
    landed = sum(job.state == "done" for job in status.jobs)
    step = {"finished": f" `tenet land {run}` merges it.", "stopped": f" `tenet run {run}` goes on."}
    summary = f"Run {run} is {status.state}: {landed:,} of {count(len(status.jobs), 'job')} on tenet/{run}."
    yield Line("3", run, summary + step.get(status.state, ""), "", 2)
    for job in jobs:
        yield Line(str(_RANKS.get(job.state, 2)), f"{run}/{job.id}", _words(run, job), job.squad, 2)


def _words(run: str, job: "JobStatus") -> str:
    how = "done, not merged yet" if job.state == "done" else job.state
    return f"{run}/{job.id} is {how}: {job.title}" + f" ({job.detail})" * (job.state == "blocked")


def left_over(repo: "Repo", run: str, tip: str) -> list[Line]:
    """For the backlog: the jobs that a run was merged without."""
    from tenet.engine import looking

    at = timestamp(int(repo.git("show", "-s", "--format=%ct", tip)))
    jobs = (job for job in looking.status(repo, run).jobs if job.state in _AT_REST)
    return [Line(at, f"{run}/{job.id}", f"{at[:10]} {_words(run, job)}", job.squad, 3) for job in jobs]
