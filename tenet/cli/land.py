"""`tenet land`."""

import json
from pathlib import Path

import click

from tenet.cli.deliver import (
    confirm_option,
    consent,
    find,
    into_option,
    merge_in,
    require_work,
    shortfall,
    yes_option,
)
from tenet.delivery import comments, landing, risks
from tenet.delivery.base import contains
from tenet.engine import live, looking, standing, store
from tenet.engine.status import RunStatus
from tenet.errors import RunStopped
from tenet.gate.credentials import make_redactor
from tenet.git import worktree
from tenet.git.repo import Repo
from tenet.memory import folding
from tenet.records.config import CONFIG_PATH, Config
from tenet.records.settings import config_of
from tenet.records.spec import Harness
from tenet.text import count, plain
from tenet.views import terminal


@click.command()
@click.argument("run", required=False)
@into_option
@click.option("--partial", is_flag=True, help="Take what has landed of a run that is not finished.")
@yes_option
@confirm_option
def land(run: str | None, into: str | None, partial: bool, yes: bool, confirm: str | None) -> None:
    """Merge RUN into your branch, here. If that has moved, the two are tested together first."""
    repo = Repo(Path.cwd())
    repo.require_version()
    stored = find(repo, run)
    name, tip, branch = stored.name, stored.tip, landing.target(repo, stored, into)
    ref = f"refs/heads/{branch}"
    if contains(repo, repo.git("rev-parse", ref), name, tip):
        click.echo(f"{branch} already holds all of tenet/{name}. Tidy up with `tenet clean`.")
        _fold(repo, ref, name, tip)
        return
    if live.ask(repo, name, "ping"):
        raise RunStopped(f"The run `{name}` is still running.", hint="Wait for it: `tenet status --watch`.")

    if (unheard := comments.waiting(stored, repo.root)) and not partial:
        raise RunStopped(
            f"The run has yet to take up {count(len(unheard), 'steer')} from its pull request.",
            hint=f"Run `tenet run {name}`. To land it as it is, add --partial.",
        )

    def require_ready() -> RunStatus:
        require_work(status := looking.status(repo, name))
        if (why := shortfall(status, stored)) and not partial:
            raise RunStopped(
                f"The run `{name}` is not ready: {why}.",
                hint=f"See `tenet status {name}`. To take what has landed so far, add --partial.",
            )
        return status

    click.echo(terminal.headline(require_ready()))
    landing.require_room(repo, branch, tip)
    question, agreed = f"Land it on {branch}?", risks.of_delivery(repo, ref, tip)
    consent(question, name, agreed, confirm, yes=yes)
    if not repo.is_ancestor(ref, tip):
        tip = merge_in(repo, name, ref)
        require_ready()
        if not set(found := risks.of_delivery(repo, ref, tip)) <= set(agreed):
            consent(question, name, found, None, yes=True)
    landing.advance(repo, branch, tip)
    click.echo(f"Landed tenet/{name} on {branch}, at {tip[:10]}. Nothing was pushed.")
    _fold(repo, ref, name, tip)
    _suggest_commands(store.read_stored_plan(repo, stored).harness, config_of(repo.root))
    click.echo("Tidy up with `tenet clean`.")


def _fold(repo: Repo, ref: str, name: str, tip: str) -> None:
    """On a branch that nobody has checked out, the outcomes wait for the next fold."""
    if checkout := worktree.holder(repo, ref):
        redact = make_redactor(repo, config_of(repo.root).copy).text
        left = [line._replace(text=redact(line.text)) for line in standing.left_over(repo, name, tip)]
        if said := folding.attempt(Repo(checkout), left):
            click.echo(plain(said))


def _suggest_commands(harness: Harness, config: Config) -> None:
    """A new project's test command is at first only in its plan."""
    wanted = harness.over(config)
    keys = [
        key
        for key in ("setup", "test", "checks", "serve")
        if getattr(wanted, key) and not getattr(config, key)
    ]
    if keys:
        click.echo(f"Conversations and later plans do not get this plan's commands until {CONFIG_PATH} has:")
    for key in keys:
        click.echo(f"  {key}: {json.dumps(getattr(wanted, key))}")
