"""`tenet worker`."""

import json
import sys
from pathlib import Path

import click

from tenet.cli.authorize import started_by_agent
from tenet.errors import TenetError, suggest
from tenet.files import save_file
from tenet.git.repo import Repo
from tenet.memory import installation, triggers, worker_journal, worker_status, workers
from tenet.records import document
from tenet.records import worker as declared
from tenet.records.job import require_id
from tenet.text import one_line, plain
from tenet.tty import has_terminal


@click.group()
def worker() -> None:
    """Scripts with no model, in .tenet/workers/. They run by hand, on an event, or on a cron schedule."""


@worker.command()
@click.argument("name")
@click.argument("command")
@click.option("--description", default="", help="What it is for. `tenet ask` chooses by this.")
@click.option("--on", multiple=True, metavar="EVENT", help=f"One of {', '.join(declared.EVENTS)}.")
@click.option("--schedule", default="", metavar="CRON", help='Such as "30 2 * * *", or daily.')
@click.option("--minutes", type=float, default=10, show_default=True, help="Its time limit.")
def new(
    name: str, command: str, description: str, on: tuple[str, ...], schedule: str, minutes: float
) -> None:
    """Declare a worker that runs COMMAND, a shell line, at the project's root."""
    root = Repo(Path.cwd()).root
    path = f"{declared.FOLDER}/{require_id(name, 'The name')}.md"
    if name.casefold() in ("readme", *map(str.casefold, declared.declarations(root))):
        raise TenetError(f"The name `{name}` is taken.", hint="Choose another, or edit that worker's file.")
    made = declared.Worker(description=description, run=command, on=on, schedule=schedule, minutes=minutes)
    declared.parse(name, data := document.render(made), path)
    save_file(root / path, data)
    click.echo(f"Wrote {path}. Try it with `tenet worker run {name}`.")
    if on or schedule:
        click.echo(f"It starts by itself only after `tenet worker install {name}`.")


@worker.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def list_(as_json: bool) -> None:
    """Show each worker, whether it is installed, and its last result."""
    from tenet.views.terminal import word

    found = worker_status.survey(Repo(Path.cwd()).root)
    if as_json:
        click.echo(json.dumps([vars(status) for status in found], indent=2))
        return
    for status in found:
        about = ", ".join(filter(None, [status.state, status.when]))
        click.echo(f"{click.style(plain(status.name), bold=True)} ({about}) {status.description}".rstrip())
        if status.problem:
            click.echo(f"  {word('warning')} {plain(status.problem)}")
        if status.last:
            click.echo(f"  {word(status.last)} {status.at} {status.summary}".rstrip())
    if not found:
        click.echo("There are no workers. Make one with `tenet worker new NAME COMMAND`.")


@worker.command()
@click.argument("name")
def run(name: str) -> None:
    """Run a worker now. Exits 1 if it fails. An agent can run only one that is installed."""
    repo = Repo(Path.cwd())
    result = workers.run(
        repo, name, attended=not started_by_agent(str(repo.root)), show=lambda s: click.echo(plain(s))
    )
    click.echo(result.summary.removesuffix(workers.last_words(result.output)).rstrip(), err=True)
    sys.exit(not result.ok)


@worker.command()
@click.argument("name")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
def install(name: str, yes: bool) -> None:
    """Let a worker, as it is now, run unattended in this checkout: on its events and its schedule."""
    root = Repo(Path.cwd()).root
    if started_by_agent(str(root)):
        raise TenetError(
            "Only the user can install a worker, and this command was started by an agent or a worker.",
            hint=f"Run `tenet worker install {one_line(name)}` in a terminal of your own.",
        )
    found = declared.read(root, name)
    files, changed = installation.fingerprints(root, found), installation.changes(root, found) or []
    # Escapes are shown, not dropped: the user must see all that will run.
    command = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in found.run.strip())
    click.echo(f"Runs:   {command}".replace("\n", "\n        "))
    click.echo(f"When:   {found.when}, for up to {found.minutes:g} min")
    click.echo(f"Pinned: {plain(', '.join(path + ' (changed)' * (path in changed) for path in files))}")
    if not yes and has_terminal():
        click.confirm("Let this run unattended, as you?", default=False, abort=True)
    installation.install(root, found, files)
    click.echo(f"Installed {found.name}. If a pinned file changes, it stops until you install it again.")
    if found.schedule and not worker_status.cron_is_running():
        click.echo(worker_status.NO_DAEMON)


@worker.command()
@click.argument("name")
def uninstall(name: str) -> None:
    """Stop a worker from running unattended, and take its line out of your crontab. Its file stays."""
    root = Repo(Path.cwd()).root
    if name not in (known := triggers.installed(str(root))):
        hint = suggest(name, known) if known else "There is nothing to do."
        raise TenetError(f"No worker `{one_line(name)}` is installed.", hint=hint)
    installation.uninstall(root, name)
    click.echo(f"Uninstalled {name}.")


@worker.command()
@click.argument("name")
def log(name: str) -> None:
    """Print the output of a worker's last run."""
    root = Repo(Path.cwd()).root
    path = worker_journal.log_path(root, declared.find(root, name)[0])
    click.echo(path.read_bytes() if path.exists() else "It has not run here yet.\n", nl=False)


@worker.command(hidden=True)
@click.argument("name")
@click.option("--cron", is_flag=True)
def fire(name: str, cron: bool) -> None:
    """What cron and events start."""
    workers.fire(Repo(Path.cwd()), name, cron=cron)
