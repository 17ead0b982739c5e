"""A file as the index sees it. Any text will do for a note, so a fault is only reported."""

import re

from tenet.errors import TenetError
from tenet.memory.sources import KNOWLEDGE, MAX_BYTES
from tenet.text import one_line, plain

PASSAGE = 900  # Characters. A longer file is found, and shown, a part at a time.
_FRONTMATTER = re.compile(r"\s*-{3,}[ \t]*(\n.*?)^-{3,}[ \t]*$", re.DOTALL | re.MULTILINE)
_SIMPLE = re.compile(r"(\w{1,99}): (?!(?i:null)$)(?:(\w(?:[\w ,./()-]*[\w.)])?)|'([\w:-]+)')")


def note_id(path: str) -> str:
    """Its path below the knowledge folder, without the suffix. Takes a path or an id."""
    name = path.strip().replace("\\", "/").rpartition(f"{KNOWLEDGE}/")[2]
    return re.sub(r"(?i)\.(md|markdown|txt)$", "", name)


class Reading:
    def __init__(self, path: str, data: bytes) -> None:
        self.problem, self._fields = "", dict[str, list[str]]()
        body = self._parse(self._decode(data, path), path)
        is_note, run = path.startswith(f"{KNOWLEDGE}/"), path.split("/")[2]
        self.kind = "note" if is_note else "spec" if path == f".tenet/runs/{run}/spec.md" else "journal"
        self.name = note_id(path) if is_note else path
        self.supersedes = [note_id(name) for text in self._all("supersedes") for name in text.split(",")]
        self.retired = self.field("superseded_by") or self.field("superseded").lower() in ("true", "yes")
        self.about = " ".join(self._all("topic", "tags", "job" * (not is_note)))
        self.about += " " + " ".join(name.rpartition("/")[2].partition(".")[0] for name in self._all("files"))
        if is_note and not self.field("verified"):  # Tenet's own file names only repeat the text.
            self.about += f" {self.name}"
        shown = [*self._all("title", "description", "outcome"), body, *self._all("drift")]
        shown += [f"Evidence: {text}" for text in self._all("evidence")]
        self.passages = _passages(plain("\n".join(shown)).strip())
        # The file whose presence in the checkout shows that the branch's copy of this one has been merged.
        self.merged = f".tenet/runs/{run}/reviews/{self.field('job')}.md" if is_note else path

    def _all(self, *keys: str) -> list[str]:
        return [value for key in keys for value in self._fields.get(key, ())]

    def field(self, key: str) -> str:
        return one_line(", ".join(self._all(key)))

    def _decode(self, data: bytes, path: str) -> str:
        text = data[:MAX_BYTES].decode("utf-8-sig", "replace")
        if len(data) > MAX_BYTES:
            self.problem = f"Only the first {MAX_BYTES >> 20} MB of {path} is searched. Split it."
        elif "\0" in text or text.count("\ufffd") > data.count("\ufffd".encode()):
            self.problem = f"{path} is not UTF-8 text, so words in it are missed. Save it as UTF-8."
        # A stray NUL is dropped later, but a file that is full of them is no text.
        return "" if text.count("\0") * 20 > len(text) else text.replace("\r\n", "\n").replace("\r", "\n")

    def _parse(self, text: str, path: str) -> str:
        """Returns the body. Keys that Tenet does not know are left to whatever tool wrote them."""
        if not (found := _FRONTMATTER.match(text)):
            return text
        try:
            given = simple_header(found[1]) or _header(found[1], path)
        except TenetError as error:
            self.problem = f"{error} It is read as plain text. {error.hint}"
            return text
        if not isinstance(given, dict):
            return text
        for key, value in given.items():
            values = value if isinstance(value, list) else [value]
            self._fields[key.lower().replace("-", "_").replace(" ", "_")] = [
                item for item in values if isinstance(item, str)
            ]
        return text[found.end() :].strip()


def simple_header(text: str) -> dict[str, str] | None:
    """One with only `key: plain words` lines. Loading the YAML parser would take a third of a hook's time."""
    lines = [_SIMPLE.fullmatch(line) for line in text.strip("\n").split("\n")]
    fields = {line[1]: line[2] or line[3] for line in lines if line}
    return fields if len(fields) == len(lines) else None


def _header(text: str, path: str) -> object:
    from tenet.records import header

    return header.load(text, path) or {}


def _passages(text: str) -> list[str]:
    """Cut at a heading if possible, or else at a paragraph, a line, a sentence or a word."""
    found, start = [], 0
    while len(text) - start > PASSAGE:
        window = (start + PASSAGE // 4, start + PASSAGE)
        cuts = (text.rfind(mark, *window) for mark in ("\n#", "\n\n", "\n", ". ", "。", " "))
        end = next((cut + 1 for cut in cuts if cut > 0), start + PASSAGE)
        found.append(text[start:end].strip())
        start = end
    return [passage for passage in (*found, text[start:].strip()) if passage]
