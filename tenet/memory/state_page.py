"""The text of a `STATE.md`: people's own, with Tenet's lines among it. No disk, clock or git.

A line of Tenet's ends in a comment holding its key and a checksum. Once a person has edited the line, the
checksum no longer fits, and the line is theirs.
"""

import re
import zlib
from collections.abc import Iterable
from typing import NamedTuple

from tenet.text import one_line, shorten, uncommented

HEADINGS = {1: "## L1: Status now", 2: "## L2: In progress", 3: "## L3: Backlog and decisions"}
MAX_LINES = {1: 30, 2: 30, 3: 20}  # Of Tenet's own.
MAX_LINE = 200

_MARK = re.compile(r" ?<!-- tenet (\S+) (\S+) ([0-9a-f]{4})(?: (\S+))? -->")
_HEADING = re.compile(r"(#{1,6})[ \t]+[^\w\n]*(?:(?:L|Level ?)([123])(?!\w))?", re.IGNORECASE)
_FRONTMATTER = re.compile(r"\A\s*---[ \t]*\n(?:(?:[\w-]+:.*|[ \t].*|)\n)*?---[ \t]*\n")


class Line(NamedTuple):
    at: str
    key: str
    text: str
    squad: str = ""
    level: int = 1


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')) & 0xFFFF:04x}"


def _word(text: str) -> str:
    """Safe inside the comment."""
    return re.sub(r"[\s<>%]", lambda found: f"%{ord(found[0]):02x}", one_line(text, 300))


def _tidy(line: Line) -> Line:
    text = one_line(line.text, MAX_LINE).replace("<", "\u2039")  # No HTML, and no comment of its own.
    return Line(_word(line.at) or "-", _word(line.key) or "-", text, _word(line.squad), line.level)


def _written(line: Line) -> str:
    fields = filter(None, (line.key, line.at, _checksum(line.text), line.squad))
    return f"- {line.text} <!-- tenet {' '.join(fields)} -->"


class Page:
    def __init__(self, text: str) -> None:
        self._bom = "\ufeff" * text.startswith("\ufeff")
        self._newline = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
        self._rows: list[tuple[int, str]] = []  # People's, each with its level. 0 is outside any.
        self._edited: dict[str, str] = {}  # By key: the time of a line that a person has made their own.
        self.lines: dict[str, Line] = {}
        level = depth = 0
        rows = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")).removesuffix("\n").split("\n")
        for row, fenced in zip(rows, _fenced(rows), strict=True):
            if not fenced and (heading := _HEADING.match(row)) and (heading[2] or len(heading[1]) <= depth):
                level, depth = int(heading[2] or 0), len(heading[1])
            if not fenced and (mark := _MARK.search(row)):
                text = row[2 : mark.start()]
                if row[:2] in ("- ", "* ") and _checksum(text) == mark[3] and not row[mark.end() :].strip():
                    self._keep(Line(mark[2], mark[1], text, mark[4] or "", level or 1))
                    continue
                self._edited[mark[1]] = mark[2]
            self._rows.append((level, row))

    def _keep(self, line: Line) -> None:
        if line.key not in self.lines or self.lines[line.key].at <= line.at:
            self.lines[line.key] = line

    def add(self, lines: Iterable[Line]) -> "Page":
        for line in map(_tidy, lines):
            known = self.lines.get(line.key)
            moved = known and known[:3] == line[:3]  # It stays at whichever level a person put it.
            if not moved and self._edited.get(line.key, "") < line.at:
                self._keep(line)
        return self

    def newest(self, level: int) -> list[Line]:
        lines = (line for line in self.lines.values() if line.level == level)
        return sorted(lines, reverse=True)[: MAX_LINES[level]]

    def _compose(self, ours: dict[int, list[str]]) -> list[str]:
        """Tenet's lines go at the end of their level, which gets its heading back if it lost it."""
        rows = [row for _, row in self._rows]
        ends = {level: at + 1 for at, (level, row) in enumerate(self._rows) if row.strip()}
        for level in sorted(ends.keys() & ours.keys(), key=ends.__getitem__, reverse=True):
            end = ends[level]
            if ours[level]:
                after = next((at for at in range(end, len(rows)) if rows[at].strip()), len(rows))
                rows[end:after] = ["", *ours[level], *[""] * (after < len(rows))]
        for level in sorted(ours.keys() - ends.keys()):
            if ours[level]:
                rows += [*[""] * bool(rows and rows[-1]), HEADINGS[level], "", *ours[level]]
        return rows

    def written(self) -> str:
        rows = self._compose({level: list(map(_written, self.newest(level))) for level in HEADINGS})
        return self._bom + self._newline.join([*rows, ""])

    def shown(self, budget: int, *, squads: bool = True) -> str:
        """For an agent: no comments, and Tenet's oldest lines give way first. Bare headings are nothing."""
        ours = {n: [f"- {x.text}" for x in self.newest(n) if squads or not x.squad] for n in HEADINGS}
        while True:
            text = uncommented(_FRONTMATTER.sub("", "\n".join([*self._compose(ours), ""])))
            text = re.sub(r"\n{3,}", "\n\n", text).strip()
            if all(row.startswith("#") for row in text.split("\n") if row):
                return ""
            longest = max(ours.values(), key=len)
            if len(text) <= budget or len(longest) <= 3:
                return shorten(text, budget)
            del longest[-max(len(longest) // 5, 1) :]

    def status(self) -> list[str]:
        """L1 in short: what people wrote there, Tenet's newest lines, and what is in progress."""
        if not (rows := [row for at, row in self._rows if at == 1]):  # Someone's own layout.
            text = _FRONTMATTER.sub("", "".join(f"{row}\n" for at, row in self._rows if not at))
            rows = ["", *(row for row in text.split("\n") if not row.startswith("#"))]
        theirs = uncommented("\n".join(rows[1:])).split("\n")
        ours = [f"- {line.text}" for level in (1, 2) for line in self.newest(level)[:3]]
        return [*[row for row in map(str.strip, theirs) if row][:12], *ours]


def _fenced(rows: list[str]) -> list[bool]:
    """A fence that is never closed counts for nothing, or it would swallow every line added after it."""
    inside, opened = [False] * len(rows), None
    for at, row in enumerate(rows):
        if not row.lstrip().startswith(("```", "~~~")):
            continue
        if opened is None:
            opened = at
        else:
            inside[opened:at], opened = [True] * (at - opened), None
    return inside
