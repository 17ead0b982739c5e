"""Changes to a project's files are worked out first and made afterwards, so a fault changes nothing."""

from pathlib import Path

from tenet.text import digest

Changes = dict[str, bytes | Path | None]  # By path: the new content, a link's target, or None to delete it.

_TIDIED = (".claude/", ".codex/", ".agents/", ".opencode/")  # Their folders go with their last file.


def content(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def signed(text: bytes, comment: str) -> bytes:
    """With a last line that holds a digest of the rest, by which an edited copy is known."""
    return text + f"{comment.format(digest(text))}\n".encode()


def is_signed(found: bytes, comment: str) -> bool:
    found = found.replace(b"\r\n", b"\n")
    return found == signed(b"".join(found.splitlines(keepends=True)[:-1]), comment)


def summary(root: Path, changes: Changes) -> dict[str, str]:
    """A verb for each path, before the changes are made. New skills are listed by their common folder."""
    verbs = {}
    for name, new in changes.items():
        if new is None or (root / name).exists():
            verbs[name] = "remove" if new is None else "update"
        else:
            parent, skills, _ = name.partition("/skills/")
            verbs[parent + skills] = "add to" if (root / parent / "skills").exists() and skills else "create"
    return verbs


def apply(root: Path, changes: Changes) -> None:
    for name, new in changes.items():
        path = root / name
        if isinstance(new, Path):
            path.parent.resolve().mkdir(parents=True, exist_ok=True)
            if not path.is_symlink():  # It was just made, if two CLIs share a folder.
                path.symlink_to(new)
        elif new is None:
            _delete(path if "/skills/" in name else path.resolve(), name)
        else:
            _write(path.resolve(), new)  # CLAUDE.md is often a link to AGENTS.md, and must stay one.


def _delete(path: Path, name: str) -> None:
    path.unlink(missing_ok=True)
    for folder in path.parents[: name.count("/")] if name.startswith(_TIDIED) else ():
        if not folder.is_symlink() and not any(folder.iterdir()):
            folder.rmdir()


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.tenet")
    draft.write_bytes(data)
    if path.exists():
        draft.chmod(path.stat().st_mode)
    draft.replace(path)
