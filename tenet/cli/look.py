"""`tenet status`, `show` and `logs`."""

import threading
from collections.abc import Iterable
from pathlib import Path

import click

from tenet.engine import live, looking, store
from tenet.engine.logs import Logs
from tenet.engine.status import RunStatus
from tenet.engine.watching import watching
from tenet.git.repo import Repo
from tenet.views import terminal
from tenet.views.glance import Glance

run_option = click.option("--run", "run", metavar="RUN", help="Which run, if several have this job.")


@click.command()
@click.argument("run", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--watch", "-w", is_flag=True, help="Keep it up to date until the runner ends.")
def status(run: str | None, as_json: bool, watch: bool) -> None:
    """Show where RUN stands. The default is the live run, or else the latest."""
    repo = Repo(Path.cwd())
    glance = Glance(run, as_json=as_json)
    states: Iterable[RunStatus] = [found := looking.status(repo, run)]
    if not found.runner:
        glance.keep(terminal.status_page(found, as_json))
    if watch and found.runner:
        from tenet.views.watch import watched

        states = watched(lambda: looking.status(repo, found.run), draw=not as_json)
    for state in states:
        click.echo(terminal.status_page(state, as_json))


@click.command()
@click.argument("job")
@run_option
def show(job: str, run: str | None) -> None:
    """Show JOB: its task, every round of findings, and what it cost."""
    repo = Repo(Path.cwd())
    stored, job = looking.find_job(repo, job, run, merged=True)
    row = next(row for row in looking.status(repo, stored.name).jobs if row.id == job)
    click.echo("\n".join(terminal.job_lines(stored.jobs[job], row, looking.review_of(repo, stored, job))))


@click.command()
@click.argument("job", required=False)
@click.option("--follow", "-f", is_flag=True, help="Keep printing until the job or its runner ends.")
@run_option
def logs(job: str | None, follow: bool, run: str | None) -> None:
    """Print what JOB's author, checks and critics did. With no JOB, the run's own events."""
    repo = Repo(Path.cwd())
    if job:
        stored, job = looking.find_job(repo, job, run, merged=True)
        name = stored.name
    else:
        name, _ = store.find_run(looking.runs(repo), run)
    path = Logs(repo.root, name).path(job or "")

    def going() -> bool:
        rows = (live.ask(repo, name, "status") or {}).get("jobs", ())
        return any(
            row["state"] not in ("done", "blocked", "cancelled") for row in rows if job in (None, row["id"])
        )

    if follow and going():
        path.parent.mkdir(parents=True, exist_ok=True)
        changed, position = threading.Event(), 0
        with watching(path.parent, lambda _, where: changed.set() if Path(where) == path else None):
            while changed.wait(0) or going():
                changed.clear()
                position = _print_from(path, position)
                changed.wait(1)
        _print_from(path, position)
    elif not _print_from(path, 0):
        click.echo("There is no log in this checkout. Logs stay where the work ran.", err=True)


def _print_from(path: Path, position: int) -> int:
    try:
        with path.open("rb") as file:
            file.seek(position if position <= path.stat().st_size else 0)  # It is shorter once rotated.
            click.echo(file.read(), nl=False)
            return file.tell()
    except FileNotFoundError:
        return 0
