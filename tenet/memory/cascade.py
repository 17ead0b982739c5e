"""What a Claude Code conversation loads before its first word: the user's, the project's and a squad's."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from tenet.errors import TenetError
from tenet.memory import skills, squads, state
from tenet.memory.briefs import is_for_models
from tenet.memory.state_page import Line
from tenet.records.squad import Squad
from tenet.text import uncommented

MAX_HOPS = 5  # Claude Code's own limit on imports.


@dataclass(frozen=True)
class Item:
    level: str
    kind: str
    path: Path
    text: str


def loaded(root: Path, squad: Squad | None, news: Sequence[Line]) -> list[Item]:
    home = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    seen, name = set[Path](), squad.name if squad else ""
    items = list(_instructions("user", [home / "CLAUDE.md", *_rules(home)], seen))
    items += _skills("user", home / "skills")
    for folder in (*reversed(root.parents), root):
        files = [folder / "CLAUDE.md", folder / ".claude/CLAUDE.md"]
        files += [folder / "AGENTS.md"] * (folder == root and not any(map(Path.exists, files)))
        files += [*_rules(folder / ".claude"), folder / "CLAUDE.local.md"]
        items += _instructions("project" if folder == root else "parent", files, seen)
    pages = state.shown(state.texts(root, name), name, news)
    items.append(Item("project", "state", root / state.path_of(), pages.get(state.path_of(), "")))
    items += _skills("project", root / ".claude/skills")
    if squad:
        opening = squads.rules(root, replace(squad, body="")).strip()
        items.append(Item("tenet", "rules", Path("templates/prompts/squad-open.md"), opening))
        items.append(Item("squad", "rules", root / squad.folder / "CLAUDE.md", squad.body))
        items.append(Item("squad", "state", root / state.path_of(name), pages.get(state.path_of(name), "")))
        items += _skills("squad", root / squad.folder / "skills")
    return [item for item in items if item.text]


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace") if os.path.isfile(path) else ""  # noqa: PTH113


def _rules(folder: Path) -> list[Path]:
    """One that names `paths` loads only when such a file is read."""
    files = sorted((folder / "rules").rglob("*.md"))
    return [path for path in files if not re.match(r"---\n(?:(?!---).*\n)*?paths:", _read(path))]


def _instructions(level: str, files: Sequence[Path], seen: set[Path], hops: int = 0) -> Iterator[Item]:
    for path in files:
        if not (text := uncommented(_read(path)).strip()) or path.resolve() in seen:
            continue
        seen.add(path.resolve())
        yield Item(level, "import" if hops else "rules", path, text)
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", text)
        names = re.findall(r"(?<!\S)@(\S+)", prose) if hops < MAX_HOPS else []
        imports = [path.parent / os.path.expanduser(name) for name in names]  # noqa: PTH111
        yield from _instructions(level, imports, seen, hops + 1)


def _skills(level: str, parent: Path) -> Iterator[Item]:
    """Only a skill's description is loaded until it is used."""
    for folder in skills.folders(parent):
        with contextlib.suppress(TenetError):
            if is_for_models(skill := skills.read(folder)):
                yield Item(level, "skill", skill.path, f"{skill.name}: {skill.description}")
