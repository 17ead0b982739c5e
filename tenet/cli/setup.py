"""`tenet init`, `uninstall` and `doctor`."""

import os
import sys
from functools import partial
from pathlib import Path

import click

from tenet.agents.products import second_opinion
from tenet.git.repo import Repo
from tenet.install import sync
from tenet.install.changes import apply, summary
from tenet.install.detect import detect
from tenet.records.config import CONFIG_PATH
from tenet.records.settings import read_settings
from tenet.text import plain
from tenet.tty import has_terminal


@click.command()
@click.option("--yes", "-y", is_flag=True, help="Do not ask before writing.")
def init(yes: bool) -> None:
    """Install Tenet into this repository: .tenet/, hooks, skills, its MCP server and part of CLAUDE.md."""
    repo = Repo(Path.cwd())
    repo.require_version()
    configured = (repo.root / CONFIG_PATH).exists()
    config = read_settings(repo.root).config if configured else sync.with_installed(detect(repo.root))
    changes = sync.for_init(repo.root, config)
    click.echo(f"Commands, {'from ' + CONFIG_PATH if configured else 'worked out from the project'}:")
    shown = {"setup": config.setup, "test": [config.test], "checks": config.checks, "serve": [config.serve]}
    for key, lines in shown.items():
        click.echo(f"  {key:7} {plain(' && '.join(lines)) or '(none)'}")
    author = config.role("author").agent
    click.echo(f"The author is `{plain(author)}`.")
    if not configured and (other := second_opinion(author)):
        click.echo(
            f"For another vendor's opinion, add `code-critic: {other}` under `roles` in {CONFIG_PATH}."
        )
    if not changes:
        click.echo("\nTenet is already installed here. Nothing was changed.")
        return
    click.echo()
    for path, verb in summary(repo.root, changes).items():
        click.echo(f"  {verb:7} {plain(path)}")
    if not yes and has_terminal():
        click.confirm("\nGo ahead?", default=True, abort=True)
    apply(repo.root, changes)
    for remark in sync.remarks(repo.root, config):
        click.echo(f"\n{plain(remark)}")
    if not config.test:
        click.echo(f"\nNo test command was found. Set `test` in {CONFIG_PATH}, or no tests will run.")
    click.echo("\nDone. Commit these files, check them with `tenet doctor`, then plan with `tenet new GOAL`.")


@click.command()
def uninstall() -> None:
    """Remove Tenet's hooks, permissions, skills, MCP server and instructions. Records and branches stay."""
    from tenet.gate import resident
    from tenet.memory import installation, triggers
    from tenet.records.config import Config

    root = (repo := Repo(Path.cwd())).root
    resident.remove(repo, Config())
    for name in triggers.installed(str(root)):
        installation.uninstall(root, name)
        click.echo(f"Uninstalled the worker {name}.")
    apply(root, changes := sync.removal(root))
    for path, content in changes.items():
        click.echo(f"Removed {path}." if content is None else f"Removed Tenet's part of {path}.")
    click.echo(
        "The records in .tenet/ and on tenet/* branches are kept." if changes else "Nothing to remove."
    )


@click.command()
@click.option(
    "--cluster", metavar="[ADDRESS]", is_flag=False, flag_value="", help="Check each node of a Ray cluster."
)
def doctor(cluster: str | None) -> None:
    """Check git, agents, hooks and config, and say how to mend each. Exits 1 on an error."""
    from tenet.install.doctor import diagnose
    from tenet.views.terminal import word

    failed, machines = False, None
    if cluster is not None:
        from tenet.cluster.doctor import diagnose_nodes

        machines = partial(diagnose_nodes, cluster or os.environ.get("TENET_CLUSTER") or "auto")
    for diagnosis in diagnose(Path.cwd(), machines):
        click.echo(f"{word(diagnosis.level, 7)}  {diagnosis.subject}: {plain(diagnosis.found)}")
        if diagnosis.hint:
            click.echo(f"{'':9}{plain(diagnosis.hint)}")
        failed |= diagnosis.level == "error"
    sys.exit(failed)
