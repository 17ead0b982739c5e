"""`tenet sync`."""

import sys
from pathlib import Path

import click

from tenet.git.repo import Repo
from tenet.install import project
from tenet.install.sync import everything, shadowed
from tenet.records.settings import read_settings


@click.command()
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if a file is out of date.")
def sync(check: bool) -> None:
    """Write instructions and MCP settings for Claude Code, Codex and OpenCode from .tenet/.

    Your own entries in their files are kept.
    """
    root = Repo(Path.cwd()).root
    config = read_settings(root).config
    changes = everything(root, config)
    for path, name in shadowed(root, config):
        click.echo(f"{path} has an MCP server `{name}` of your own, which is kept in place of Tenet's.")
    if not check:
        project.apply(root, changes)
    for path in changes:
        click.echo(f"{path} is out of date." if check else f"Wrote {path}.")
    if not changes:
        click.echo("Everything is up to date.")
    sys.exit(check and bool(changes))
