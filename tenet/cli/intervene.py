"""`tenet steer`, `pause`, `resume`, `retry` and `cancel`."""

import contextlib
import os
import secrets
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import click

from tenet.cli.look import run_option
from tenet.engine import inbox, live, looking, store
from tenet.errors import TenetError
from tenet.git.repo import Repo
from tenet.records.steer import INBOX, MAX_CHARACTERS, SteerFile, SteerKind
from tenet.text import one_line

if TYPE_CHECKING:
    from tenet.engine.opening import Held


def users_repo() -> Repo:
    repo = Repo(Path.cwd())
    if os.environ.get("TENET_ROLE") and str(repo.root) == os.environ.get("TENET_WORKTREE"):
        raise TenetError(
            "An agent cannot steer the run that it is part of.", hint="Ask through $TENET_OUTBOX."
        )
    return repo


@contextlib.contextmanager
def _offline(repo: Repo, run: str) -> Iterator["Held"]:
    from tenet.engine.opening import holding

    with holding(repo, run, (), lambda _job, _word, detail: click.echo(one_line(detail, 400))) as held:
        yield held


@click.command()
@click.argument("text", nargs=-1)
@click.option("--kind", type=click.Choice(get_args(SteerKind), case_sensitive=False), default="directive")
@click.option("--job", "jobs", multiple=True, metavar="JOB", help="Only for this job. May be repeated.")
@click.option("--path", "paths", multiple=True, metavar="GLOB", help="Only for jobs that touch this path.")
@click.option("--squad", "squads", multiple=True, metavar="NAME", help="Only for this squad's jobs.")
@click.option("--run", metavar="RUN", help="Only for this run.")
@click.option("--retire", metavar="STEER", help="Withdraw the steer of this name.")
def steer(
    text: tuple[str, ...],
    kind: SteerKind,
    jobs: tuple[str, ...],
    paths: tuple[str, ...],
    squads: tuple[str, ...],
    run: str | None,
    retire: str | None,
) -> None:
    """Save TEXT in the inbox, .tenet/steer/. By default it is a directive for every unfinished job."""
    repo = users_repo()
    if retire:
        _retire(repo, retire, run)
        return
    body = " ".join(text).strip()
    if not body or len(body) > MAX_CHARACTERS:
        raise TenetError(
            f"A steer needs 1 to {MAX_CHARACTERS:,} characters.", hint='Try `tenet steer "Use cents."`.'
        )
    running = live.live_runs(repo)
    if jobs and (running or run):
        found = [looking.find_job(repo, job, run) for job in jobs]
        run, jobs = found[0][0].name, tuple(job for _, job in found)
    saved = SteerFile(kind=kind, run=run or "", jobs=jobs, paths=paths, squad=squads, body=body)
    path = inbox.save(repo.root, f"{time.strftime('%m%d-%H%M%S')}-{secrets.token_hex(2)}", saved)
    takers = []
    for name in running:
        answer = live.ask(repo, name, "scan") or {}
        if problem := next((problem for problem in answer.get("problems", ()) if path.name in problem), None):
            path.unlink()
            raise TenetError(problem, hint="Nothing was saved. Send it again.")
        takers += [name for taken in answer.get("steers", ()) if taken["id"] == path.stem]
    who = (
        f"It is in force for {', '.join(takers)}."
        if takers
        else "The next `tenet run` in this checkout reads it."
    )
    click.echo(f"Saved the {kind} {INBOX}/{path.name}. {who}")


def _retire(repo: Repo, steer_name: str, run: str | None) -> None:
    name, _ = store.find_run(looking.runs(repo), run)
    if live.ask(repo, name, "retire", steer=steer_name) is None:
        from tenet.agents.scope import Scope

        with _offline(repo, name) as held:
            held.steering.retire(steer_name)
            held.branch.commit(held.steering.unrecorded, Scope())
    click.echo(f"Retired {steer_name}.")


@click.command()
@click.argument("run", required=False)
def pause(run: str | None) -> None:
    """Checkpoint and stop the agents of RUN, or of every live run, until `tenet resume`."""
    repo = users_repo()
    paused = [name for name in ([run] if run else live.live_runs(repo)) if live.ask(repo, name, "pause")]
    if not paused:
        raise TenetError(
            f"{f'The run `{run}` is not' if run else 'No run is'} live.", hint="See `tenet status`."
        )
    click.echo(f"Paused {', '.join(paused)}. Go on with `tenet resume`.")


@click.command()
@click.argument("run", required=False)
def resume(run: str | None) -> None:
    """Go on after a pause or an emergency. If the runner has gone, this becomes the runner."""
    repo = users_repo()
    if resumed := [
        name for name in ([run] if run else live.live_runs(repo)) if live.ask(repo, name, "resume")
    ]:
        click.echo(f"Resumed {', '.join(resumed)}.")
        return
    from tenet.cli.run import execute

    sys.exit(execute(f"tenet/{store.find_run(looking.runs(repo), run)[0]}", resume=True))


@click.command()
@click.argument("job")
@click.argument("words", nargs=-1, metavar="[HINT]")
@click.option("--hint", default="", help="Advice for the author.")
@run_option
def retry(job: str, words: tuple[str, ...], hint: str, run: str | None) -> None:
    """Give the blocked JOB a full set of new attempts. Its work and findings are kept."""
    repo = users_repo()
    stored, job = looking.find_job(repo, job, run)
    hint = " ".join((hint, *words)).strip()
    if live.ask(repo, stored.name, "retry", job=job, hint=hint):
        click.echo(f"Job {job} is back in the queue.")
        return
    from tenet.engine import control

    with _offline(repo, stored.name) as held:
        control.retry(held.branch, held.ledgers, job, hint)
    click.echo(f"Job {job} is back in the queue. Start it with `tenet run {stored.name}`.")


@click.command()
@click.argument("job")
@run_option
def cancel(job: str, run: str | None) -> None:
    """End JOB's agents and drop it for good. Its work stays on its own branch."""
    repo = users_repo()
    stored, job = looking.find_job(repo, job, run)
    if live.ask(repo, stored.name, "cancel", job=job) is None:
        from tenet.engine import control

        with _offline(repo, stored.name) as held:
            control.cancel(held.branch, held.ledgers, job)
    click.echo(f"Cancelled {job}. Any work on it stays on tenet-job/{stored.name}/{job}.")
    if stranded := [
        other.id for other in stored.jobs.values() if job in other.needs and other.state == "waiting"
    ]:
        click.echo(f"These need it and cannot start until you cancel or change them: {', '.join(stranded)}.")
