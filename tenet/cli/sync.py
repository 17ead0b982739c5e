"""`tenet sync`."""

import sys
from pathlib import Path

import click

from tenet.git.repo import Repo
from tenet.install import other_clis, permissions
from tenet.install.changes import apply, summary
from tenet.install.sync import everything, remarks
from tenet.records.settings import read_settings
from tenet.text import plain


@click.command()
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if a file is out of date.")
def sync(check: bool) -> None:
    """Write instructions, skills, permissions, hooks and MCP servers for Claude Code, Codex and OpenCode.

    They come from .tenet/. Your own entries in the CLIs' files are kept.
    """
    root = Repo(Path.cwd()).root
    config = read_settings(root).config
    changes = everything(root, config)
    for path, verb in summary(root, changes).items():
        click.echo(plain(f"{path} is out of date." if check else f"{verb:7} {path}"))
    if not changes:
        click.echo("Everything is up to date.")
    elif not check:
        apply(root, changes)
    if not (check and changes):
        for remark in remarks(root, config):
            click.echo(plain(remark))
    if changes.keys() & {other_clis.RULES, other_clis.PLUGIN, other_clis.HOOKS} and not check:
        for cli, rules in other_clis.left_out(permissions.read(root)).items():
            click.echo(plain(f"{cli} has no rule for: {', '.join(rules)}."))
    sys.exit(check and bool(changes))
