"""A job's diff and screenshots, cut to a size that keeps the report quick to open."""

import base64
import re
from dataclasses import dataclass
from pathlib import Path

from tenet.git.repo import Repo
from tenet.records import images
from tenet.records.redact import Redactor
from tenet.text import plain

MAX_DIFF_CHARACTERS = 6_000_000  # In a report, shared evenly among its jobs.
MAX_FILE_LINES, MAX_LINE, MAX_FILES = 1500, 500, 200
MAX_IMAGE_BYTES = 8_000_000
_KINDS = {"+": "add", "-": "del", "@": "hunk"}
_HIDDEN = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class FileDiff:
    path: str
    note: str
    added: int
    removed: int
    lines: list[tuple[str, str]]  # Each with its kind.
    left_out: int


def diff(repo: Repo, redactor: Redactor, trees: tuple[str, str], jobs: int) -> list[FileDiff]:
    """Removed and unchanged lines are the project's own, and can hold a credential that was there before."""
    patch = redactor.file(repo.patch(*trees).encode(errors="replace")).decode(errors="replace")
    room, files = MAX_DIFF_CHARACTERS // jobs, []
    for section in re.split(r"(?m)^diff --git ", patch)[1:]:
        header, marker, body = section.rstrip("\n").partition("\n@@")
        lines, shown = (marker + body).split("\n")[1:], []
        for line in lines[:MAX_FILE_LINES]:
            if room > 0:
                shown.append((_KINDS.get(line[:1], ""), _visible(line)))
                room -= len(shown[-1][1]) + 30
        signs = [line[:1] for line in lines]
        files.append(
            FileDiff(*_described(header), signs.count("+"), signs.count("-"), shown, len(lines) - len(shown))
        )
    return files


def _visible(line: str) -> str:
    """A reviewer must see that code holds a control character, so it is spelt out and not dropped."""
    line = line.removesuffix("\r")
    cut = line if len(line) <= MAX_LINE else f"{line[:MAX_LINE]}…"
    return _HIDDEN.sub(lambda found: f"<U+{ord(found[0]):04X}>", cut)


def _described(header: str) -> tuple[str, str]:
    names, _, facts = header.partition("\n")
    if moved := re.search(r"(?m)^rename from (.*)\nrename to (.*)", facts):
        return plain(moved[2]), f"moved from {plain(moved[1])}"
    words = {"new file": "new", "deleted file": "deleted", "new mode": "mode changed", "Binary": "binary"}
    notes = [word for start, word in words.items() if f"\n{start}" in f"\n{facts}"]
    return plain(names[: len(names) // 2].strip('"')[2:]), ", ".join(notes)


@dataclass(frozen=True)
class Screenshot:
    caption: str
    url: str


class Album:
    """A scenario runs again for each later job, so a picture that is already in the report is left out."""

    def __init__(self) -> None:
        self._seen: set[bytes] = set()
        self._room = MAX_IMAGE_BYTES

    def of(self, folder: Path) -> tuple[list[Screenshot], int]:
        """A job's pictures, and how many more it has."""
        paths, shots = [path for path in sorted(folder.rglob("*.png")) if not path.is_symlink()], []
        for path in paths:
            if self._room > 0 and (data := path.read_bytes()) not in self._seen:
                self._seen.add(data)
                self._room -= len(data := images.small(data))
                scenario = re.sub(r"^\d+-", "", path.relative_to(folder).parts[0])
                caption = (
                    "Seen by the e2e critic" if path.parent == folder else f"`{scenario}` when it {path.stem}"
                )
                shots.append(Screenshot(caption, f"data:image/png;base64,{base64.b64encode(data).decode()}"))
        return shots, len(paths) - len(shots)
