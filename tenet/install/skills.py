"""Skills live in `.tenet/skills/`. Each CLI's own folder holds links to them, so an edit counts at once."""

import os
from pathlib import Path

from tenet.errors import TenetError
from tenet.install.changes import Changes, content, is_signed, signed
from tenet.memory import skill_check
from tenet.memory.skills import FILE, FOLDER, folders, parents, read
from tenet.places import shipped
from tenet.text import one_line

HOMES = {"claude": ".claude/skills", "codex": ".agents/skills"}  # OpenCode reads both.
_SIGNATURE = "<!-- Installed by Tenet, which updates it until you edit it: {} -->"


def shipped_ones(root: Path, *, restore: bool) -> Changes:
    """One that the user has edited is theirs. One that they have deleted comes back only with `restore`."""
    changes: Changes = {}
    for folder in folders(shipped("templates/skills")):
        name = f"{FOLDER}/{folder.name}/{FILE}"
        found, wanted = content(root / name), signed((folder / FILE).read_bytes(), _SIGNATURE)
        if restore if found is None else found != wanted and is_signed(found, _SIGNATURE):
            changes[name] = wanted
    return changes


def _target(root: Path, home: str, name: str) -> Path:
    return Path(os.path.relpath(root.resolve() / FOLDER / name, (root / home).resolve()))


def _ours(root: Path, home: str) -> list[str]:
    found = sorted((root / home).glob("*"))
    return [p.name for p in found if p.is_symlink() and p.readlink() == _target(root, home, p.name)]


def links(root: Path, home: str, coming: Changes) -> Changes:
    """Links to the skills that exist or are `coming`. A skill of the user's with the same name stays."""
    names = {folder.name for folder in folders(root / FOLDER)}
    names |= {Path(path).parent.name for path in coming if path.startswith(f"{FOLDER}/")}
    if (root / home).resolve() == (root / FOLDER).resolve():
        return {}
    changes: Changes = {f"{home}/{name}": None for name in _ours(root, home) if name not in names}
    return changes | {
        f"{home}/{name}": _target(root, home, name)
        for name in sorted(names)
        if not os.path.lexists(root / home / name)
    }


def homes_in_use(root: Path) -> list[str]:
    return [home for cli, home in HOMES.items() if cli == "claude" or _ours(root, home)]


def reaches(root: Path, home: str, folder: Path) -> bool:
    return (root / home / folder.name).resolve() == folder.resolve()


def _unreached(root: Path, homes: list[str], folder: Path) -> list[str]:
    """Why a CLI does not offer one of the project's skills."""
    return [
        f"{home}/{folder.name} is a skill of your own, which takes its place. Rename one of them."
        if os.path.lexists(root / home / folder.name)
        else f"{home} has no link to it. Run `tenet sync`."
        for home in homes
        if not reaches(root, home, folder)
    ]


def findings(root: Path, only: str = "") -> list[tuple[str, str]]:
    """Each is `error` or `warning`, and a line that names the file."""
    found, homes = [], homes_in_use(root)
    shared = [folder.name for home in (FOLDER, *HOMES.values()) for folder in folders(root / home)]
    for squad, parent in parents(root).items():
        present = folders(parent)
        known = {*shared, *(folder.name for folder in present)}
        found += [("error", f"{p}: {why}") for p, why in skill_check.strays(parent) if only in ("", p.stem)]
        for folder in (folder for folder in present if only in ("", folder.name)):
            try:
                skill = read(folder)
            except TenetError as error:
                found.append(("error", f"{error} {error.hint}"))
                continue
            faults = [*skill_check.faults(skill), *(() if squad else _unreached(root, homes, folder))]
            found += [("error", f"{skill.path}: {why}") for why in faults]
            found += [("warning", f"{skill.path}: {why}") for why in skill_check.gaps(skill, known)]
    return [(level, one_line(line.replace(f"{root}/", ""), 500)) for level, line in found]


def removal(root: Path) -> Changes:
    """The skills themselves stay, with the other records."""
    homes = {(root / home).resolve(): home for home in HOMES.values()}  # One may be a link to the other.
    return {f"{home}/{name}": None for home in homes.values() for name in _ours(root, home)}
