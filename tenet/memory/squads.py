"""The squads of a checkout, and making new ones."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import yaml

from tenet.errors import TenetError, suggest
from tenet.files import ignored_folder, save_file
from tenet.gate.evidence.paths import is_program
from tenet.git.objects import RECORDS
from tenet.git.repo import Repo
from tenet.memory import folding, state
from tenet.places import shipped
from tenet.prompts import Prompts
from tenet.records import document
from tenet.records.settings import read_settings
from tenet.records.squad import SQUADS, Squad, lookup, require
from tenet.text import one_line

STARTERS = ("dev", "product", "marketing", "sales", "customer-success", "finance")


def load(root: Path) -> Mapping[str, Squad]:
    return read_settings(root).squads


def find(root: Path, typed: str) -> Squad:
    return require(load(root), typed)


def starter(name: str) -> Squad:
    if name not in STARTERS:
        raise TenetError(f"There is no starter `{one_line(name)}`.", hint=suggest(name, STARTERS))
    return document.read(Squad, shipped(f"templates/squads/{name}.md"))


def add(repo: Repo, typed: str, start: str | None, scope: str, paths: Sequence[str]) -> Squad:
    """With no `start`, a starter's name gets that starter. With "", none is used."""
    root, name, known = repo.root, re.sub(r"[\s_]+", "-", typed.strip().lower()), load(repo.root)
    if not re.fullmatch(r"[^\W_]+(-[^\W_]+)*", name) or len(name) > 40:
        raise TenetError(
            f"A squad cannot be called `{one_line(typed)}`.", hint="Use up to 40 letters, digits and hyphens."
        )
    if twin := lookup(known, name):
        raise TenetError(f"There already is a squad `{twin.name}`.", hint=f"Edit {twin.folder}/CLAUDE.md.")
    prompts, scope = Prompts({}), one_line(scope, 300)
    if start := (name if name in STARTERS else "") if start is None else start:
        base = starter(start)
    else:
        base = Squad(body=prompts.render("squads/blank.md", name=name, scope=scope))
    owned = [_pattern(root, path) for path in paths] or base.paths or _code(repo) * (start == "dev")
    fields = {"scope": scope or base.scope, "keywords": list(base.keywords), "paths": list(owned)}
    settings = yaml.safe_dump(
        {**fields, "kind": base.kind}, sort_keys=False, default_flow_style=None, allow_unicode=True, width=100
    )
    folder = root / SQUADS / name
    (folder / "skills").mkdir(parents=True, exist_ok=True)
    if not (root / state.path_of(name)).exists():
        save_file(root / state.path_of(name), folding.blank(root, name).encode())
    charter = prompts.render("squad.md", settings=settings.strip(), body=base.body.strip())
    save_file(folder / "CLAUDE.md", charter.encode())
    return find(root, name)


def _pattern(root: Path, typed: str) -> str:
    """A path that exists, as typed from any folder, means that one alone."""
    path = Path(typed).resolve()
    if not path.exists():
        return typed
    if not path.is_relative_to(root):
        raise TenetError(f"{typed} is outside the project.", hint="Give a path or pattern inside it.")
    return "*" if path == root else f"/{path.relative_to(root).as_posix()}{'/' * path.is_dir()}"


def _code(repo: Repo) -> list[str]:
    """The project's top folders that hold programs, and the kinds of program that lie beside them."""
    programs = (p for p in repo.tracked(()) if is_program(p) and not p.startswith("."))
    tops = {f"/{p.partition('/')[0]}/" if "/" in p else f"/*{Path(p).suffix}" for p in programs}
    return sorted(tops - {"/*"})[:30] or ["/src/", "/tests/"]


def rules(root: Path, squad: Squad) -> str:
    """What a conversation is told, on top of the CLAUDE.md files that Claude Code loads itself."""
    return Prompts(read_settings(root).templates).render("prompts/squad-open.md", squad=squad)


def rules_file(root: Path, squad: Squad) -> Path:
    path = ignored_folder(root / RECORDS / "local") / "squads" / f"{squad.name}.md"
    save_file(path, rules(root, squad).encode())
    return path
