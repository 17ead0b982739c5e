"""`tenet context` and `tenet state`."""

import json
from pathlib import Path

import click

from tenet.engine import standing
from tenet.git.repo import Repo
from tenet.memory import cascade, folding, squads
from tenet.memory import state as pages
from tenet.records.squad import require
from tenet.text import count, one_line, plain

_squad_argument = click.argument("name", metavar="[SQUAD]", default="")


def _place(root: Path, path: Path) -> str:
    if path.is_relative_to(root):
        return str(path.relative_to(root))
    return f"~/{path.relative_to(Path.home())}" if path.is_relative_to(Path.home()) else str(path)


@click.command()
@_squad_argument
@click.option("--squad", "option", metavar="NAME", default="", help="The same as SQUAD.")
@click.option("--text", "in_full", is_flag=True, help="Print the text itself.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def context(name: str, option: str, in_full: bool, as_json: bool) -> None:
    """Show what a conversation loads at its start, from where, and at what size."""
    root = Repo(Path.cwd()).root
    known, news = squads.load(root), standing.news(root)
    squad = require(known, name or option) if name or option else None
    items = cascade.loaded(root, squad, news)
    size = sum(len(item.text) for item in items)
    own = {
        other.name: sum(len(item.text) for item in cascade.loaded(root, other, news) if item.level == "squad")
        for other in known.values()
    }
    everything = size + sum(own.values()) - (own[squad.name] if squad else 0)
    rows = [
        {"level": i.level, "kind": i.kind, "path": _place(root, i.path), "characters": len(i.text)}
        | ({"text": i.text} if in_full else {})
        for i in items
    ]
    if as_json:
        facts = {"items": rows, "characters": size, "with_every_squad": everything, "squads": own}
        click.echo(json.dumps({"squad": squad and squad.name, **facts}))
        return
    click.echo(f"{'Level':9}{'Kind':8}{'Characters':>10}  From")
    for item in items:
        row = f"{item.level:9}{item.kind:8}{len(item.text):10,}  {one_line(_place(root, item.path), 400)}"
        click.echo(f"{click.style(row, bold=True)}\n\n{plain(item.text)}\n" if in_full else row)
    click.echo(f"\n{size:,} characters in all, or roughly {round(size / 4, -1):,.0f} tokens.")
    if squad and len(known) > 1:
        click.echo(
            f"That is {size / everything:.0%} of the {everything:,} that all {len(known)} squads hold."
        )
    elif known and not squad:
        click.echo(
            f"Left out: {everything - size:,} in {count(len(known), 'squad')}. See `tenet context SQUAD`."
        )
    if squad:
        click.echo(
            f"MCP servers: {', '.join(['tenet', *squad.mcp])}. `tenet mcp audit` measures their tools."
        )


@click.command()
@_squad_argument
@click.option(
    "--fold", is_flag=True, help="First write pending outcomes into each STATE.md, and commit that."
)
def state(name: str, fold: bool) -> None:
    """Show the project's STATE.md, or a squad's, with the outcomes and runs that the file lacks."""
    repo = Repo(Path.cwd())
    name = name and squads.find(repo.root, name).name
    if fold:
        click.echo(f"Folded {count(folding.fold(repo), 'outcome')} into STATE.md.\n")
    text = pages.page(repo.root, name, standing.news(repo.root)).shown(1_000_000)
    click.echo(plain(text) or f"Nothing has happened yet, and {pages.path_of(name)} holds no notes.")
