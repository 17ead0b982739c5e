"""A skill is a folder that holds `SKILL.md`, in the form that Claude Code, Codex and OpenCode share."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tenet.errors import TenetError
from tenet.records import document
from tenet.records.squad import SQUADS

FOLDER = ".tenet/skills"
FILE = "SKILL.md"

_PLACEHOLDER = re.compile(r"\$ARGUMENTS\[(\d{1,3})\]|\$ARGUMENTS\b|\$(\d{1,3})\b|\$\{CLAUDE_SKILL_DIR\}")


@dataclass(frozen=True)
class Skill:
    folder: Path
    header: dict[str, Any]  # Each CLI has keys of its own, so none is refused.
    body: str

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def path(self) -> Path:
        return self.folder / FILE

    @property
    def description(self) -> str:
        found = self.header.get("description")
        return " ".join(found.split()) if isinstance(found, str) else ""

    def prompt(self, arguments: str) -> str:
        """The body, filled in as Claude Code does it for `/NAME ARGUMENTS`."""
        try:
            words = shlex.split(arguments)
        except ValueError:
            words = arguments.split()

        def fill(found: re.Match[str]) -> str:
            if index := found[1] or found[2]:
                return words[int(index)] if int(index) < len(words) else found[0]
            return arguments if found[0] == "$ARGUMENTS" else str(self.folder)

        text = _PLACEHOLDER.sub(fill, self.body)
        placed = text != self.body.replace("${CLAUDE_SKILL_DIR}", str(self.folder))
        return text if placed or not arguments else f"{text}\n\nARGUMENTS: {arguments}"


def parents(root: Path) -> dict[str, Path]:
    """By squad. The project's has no name."""
    squads = sorted((root / SQUADS).glob("*/skills/"))
    return {"": root / FOLDER} | {path.parent.name: path for path in squads}


def folders(parent: Path) -> list[Path]:
    """Each folder in `parent` that holds a skill, readable or not."""
    return sorted(p.parent for p in parent.glob(f"*/{FILE}") if not document.is_editor_litter(p.parent.name))


def read(folder: Path) -> Skill:
    path = folder / FILE
    header, body = document.split(document.decode(document.read_bytes(path), str(path)), str(path))
    if not body:
        raise TenetError(f"{path} has no instructions.", hint="Write its steps below the frontmatter.")
    return Skill(folder, header, body)
