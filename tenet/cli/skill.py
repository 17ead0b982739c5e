"""`tenet skill new`, `list`, `check` and `run`."""

import json
import os
import shlex
import sys
from pathlib import Path

import click

from tenet.errors import TenetError, suggest
from tenet.git.repo import Repo
from tenet.install import changes
from tenet.install import skills as linking
from tenet.memory import skill_check, skills
from tenet.records.squad import SQUADS
from tenet.text import count, one_line, plain

_squad_option = click.option("--squad", metavar="NAME", default="", help="That squad's, not the project's.")


def _parent(root: Path, squad: str) -> Path:
    squads = [path.name for path in (root / SQUADS).glob("*/")]
    if squad and squad not in squads:
        hint = suggest(squad, squads) if squads else "Make it with `tenet squad add`."
        raise TenetError(f"There is no squad `{one_line(squad)}`.", hint=hint)
    return root / (f"{SQUADS}/{squad}/skills" if squad else skills.FOLDER)


def _unknown(name: str, known: list[str]) -> TenetError:
    hint = suggest(name, known) if known else "Make one with `tenet skill new NAME`."
    return TenetError(f"There is no skill `{one_line(name)}`.", hint=hint)


@click.group()
def skill() -> None:
    """Procedures that an agent can repeat. Each is a SKILL.md in .tenet/skills/, and is called as /NAME."""


@skill.command()
@click.argument("name")
@click.option("--description", "-d", default="", help="What it does, and when to use it.")
@_squad_option
def new(name: str, description: str, squad: str) -> None:
    """Start a skill from the template."""
    from tenet.prompts import Prompts
    from tenet.records.settings import read_settings

    root, name = Repo(Path.cwd()).root, name.removeprefix("/")
    if fault := skill_check.name_fault(name):
        raise TenetError(fault, hint="Choose a name such as `release-check`.")
    path = (_parent(root, squad) / name / skills.FILE).relative_to(root)
    if os.path.lexists(root / path):
        raise TenetError(f"{path} exists.", hint="Edit it, or choose another name.")
    said = json.dumps(" ".join(plain(description).split()), ensure_ascii=False) if description.strip() else ""
    text = Prompts(read_settings(root).templates).render("skill.md", name=name, description=said)
    made: changes.Changes = {str(path): text.encode()}
    for home in () if squad else linking.homes_in_use(root):
        made |= linking.links(root, home, made)
    changes.apply(root, made)
    click.echo(f"Wrote {path}. Fill it in, run `tenet skill check {name}`, and call it as /{name}.")


@skill.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def list_(as_json: bool) -> None:
    """Show the skills of the project and of each squad."""
    root, rows = Repo(Path.cwd()).root, []
    for squad, parent in skills.parents(root).items():
        for folder in skills.folders(parent):
            try:
                description = skills.read(folder).description
            except TenetError:
                description = "(It cannot be read. `tenet skill check` says why.)"
            path = str((folder / skills.FILE).relative_to(root))
            rows.append({"name": folder.name, "squad": squad, "description": description, "path": path})
    if as_json:
        click.echo(json.dumps(rows))
    elif not rows:
        click.echo("There are no skills. `tenet init` installs Tenet's, and `tenet skill new` starts one.")
    else:
        names = [one_line(f"/{row['name']}" + f" ({row['squad']})" * bool(row["squad"])) for row in rows]
        for name, row in zip(names, rows, strict=True):
            summary = one_line(row["description"].partition(". ")[0].removesuffix("."), 100)
            click.echo(f"{name:{max(map(len, names))}}  {summary}")


@skill.command()
@click.argument("name", default="")
def check(name: str) -> None:
    """Check every skill, or the one named. Exits 2 if a CLI would not offer one."""
    from tenet.views.terminal import word

    root, name = Repo(Path.cwd()).root, name.removeprefix("/")
    names = [folder.name for parent in skills.parents(root).values() for folder in skills.folders(parent)]
    found = linking.findings(root, name)
    if name and name not in names and not found:
        raise _unknown(name, names)
    for level, line in found:
        click.echo(f"{word(level, 7)}  {line}")
    errors = sum(level == "error" for level, _ in found)
    checked = count(names.count(name) if name else len(names), "skill")
    click.echo(f"{checked} checked: {count(errors, 'error')}, {count(len(found) - errors, 'warning')}.")
    sys.exit(2 if errors else 0)


@skill.command(context_settings={"allow_interspersed_args": False})
@_squad_option
@click.option("--agent", metavar="NAME", default="", help="Default: the author's.")
@click.option("--dry-run", is_flag=True, help="Print the filled-in skill, and start no agent.")
@click.argument("name")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def run(squad: str, agent: str, dry_run: bool, name: str, arguments: tuple[str, ...]) -> None:
    """Have an agent follow a skill, in your checkout. In a terminal, this opens a conversation.

    Options go before NAME. All that follows it is passed to the skill.
    """
    root, name = Repo(Path.cwd()).root, name.removeprefix("/")
    offered = {
        f.name: f for parent in (root / skills.FOLDER, _parent(root, squad)) for f in skills.folders(parent)
    }
    if name not in offered:
        for owner, parent in skills.parents(root).items():
            if parent / name in skills.folders(parent):
                raise TenetError(
                    f"`{name}` is a skill of the squad {owner}.", hint=f"Put `--squad {owner}` before it."
                )
        raise _unknown(name, list(offered))
    found = skills.read(offered[name])
    typed = (
        arguments[0]
        if len(arguments) == 1
        else " ".join(shlex.quote(a) if " " in a else a for a in arguments)
    )
    if dry_run:
        click.echo(plain(found.prompt(typed)))
    else:
        from tenet.install import skill_running

        skill_running.start(root, found, typed, agent, squad)
