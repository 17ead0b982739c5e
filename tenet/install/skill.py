"""The `/tenet` skill. Its last line is a digest of the rest, so a copy that the user edited is left alone."""

from pathlib import Path

from tenet.places import shipped
from tenet.text import digest

PATH = ".claude/skills/tenet/SKILL.md"


def _signed(text: bytes) -> bytes:
    return text + f"<!-- Installed by `tenet init`: {digest(text)} -->\n".encode()


def _ours(root: Path) -> bytes | None:
    """The installed file, if it is as some version of Tenet wrote it."""
    found = (root / PATH).read_bytes().replace(b"\r\n", b"\n") if (root / PATH).is_file() else b""
    return found if found == _signed(found.rpartition(b"<!--")[0]) else None


def installation(root: Path) -> dict[str, bytes | None]:
    wanted = _signed(shipped("templates/skills/tenet/SKILL.md").read_bytes())
    return {PATH: wanted} if not (root / PATH).exists() or _ours(root) not in (None, wanted) else {}


def removal(root: Path) -> dict[str, bytes | None]:
    return {PATH: None} if _ours(root) else {}
