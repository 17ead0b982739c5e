"""`tenet squad add`, `list` and `open`."""

import json
import os
from pathlib import Path

import click

from tenet.git.repo import Repo
from tenet.memory import squads, state
from tenet.records.settings import read_settings
from tenet.records.squad import require
from tenet.text import one_line, plain


@click.group()
def squad() -> None:
    """Agents that each know one area: its rules, state, skills, MCP servers, model and permissions."""


@squad.command()
@click.argument("name")
@click.option(
    "--starter", metavar="NAME", help=f"One of {', '.join(squads.STARTERS)}. Default: NAME, if it is one."
)
@click.option("--blank", is_flag=True, help="Use no starter.")
@click.option("--scope", default="", metavar="TEXT", help="What it looks after, in a sentence.")
@click.option(
    "--path", "paths", multiple=True, metavar="PATH", help="A path or pattern that it owns. Repeatable."
)
def add(name: str, starter: str | None, blank: bool, scope: str, paths: tuple[str, ...]) -> None:
    """Make the squad NAME in .tenet/squads/."""
    made = squads.add(Repo(Path.cwd()), name, "" if blank else starter and starter.lower(), scope, paths)
    click.echo(f"Made {made.folder}/, with CLAUDE.md, STATE.md and skills/.")
    click.echo(plain(f"It owns {', '.join(made.paths)}." if made.paths else "It owns no paths yet."))
    click.echo(f"Make its CLAUDE.md your own, then talk to it with `tenet squad open {made.name}`.")


@squad.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def list_(as_json: bool) -> None:
    """Show each squad's scope and its status now (L1)."""
    from tenet.engine import standing

    root = Repo(Path.cwd()).root
    known, news = squads.load(root), standing.news(root)
    statuses = {name: state.page(root, name, news).status() for name in known}
    if as_json:
        rows = [
            {"name": n, "scope": s.about, "paths": s.paths, "status": statuses[n]} for n, s in known.items()
        ]
        click.echo(json.dumps(rows))
    elif not known:
        click.echo("There are no squads. Make one with `tenet squad add NAME`. These names have a starter:\n")
        for name in squads.STARTERS:
            click.echo(f"  {name:18}{squads.starter(name).scope}")
    else:
        blocks = (
            [f"{click.style(name, bold=True)}  {one_line(found.about, 160)}"]
            + [f"  {one_line(row, 300)}" for row in statuses[name] or ["No status yet."]]
            for name, found in known.items()
        )
        click.echo("\n\n".join(map("\n".join, blocks)))


@squad.command("open", context_settings={"ignore_unknown_options": True})
@click.argument("name")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def open_(name: str, arguments: tuple[str, ...]) -> None:
    """Start Claude Code with this squad's context, and no other's. ARGUMENTS are passed on to it."""
    from tenet.memory import opening

    root = Repo(Path.cwd()).root
    settings = read_settings(root)
    found = require(settings.squads, name)
    argv = [*opening.command(root, settings.config, found), *arguments]
    os.chdir(root)  # Started in a subfolder, Claude Code loads none of the project's hooks.
    os.execvpe(argv[0], argv, {**os.environ, "TENET_SQUAD": found.name, "PWD": str(root)})
