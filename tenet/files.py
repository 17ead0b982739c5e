"""Writing files in the user's checkout."""

import os
from pathlib import Path


def ignored_folder(path: Path) -> Path:
    """A folder that git ignores whatever branch is checked out."""
    path.mkdir(parents=True, exist_ok=True)
    if not (path / ".gitignore").exists():
        (path / ".gitignore").write_text("*\n")
    return path


def save_file(path: Path, data: bytes) -> None:
    """Whole or not at all, however many write it at once."""
    path.parent.mkdir(parents=True, exist_ok=True)
    (half := path.with_name(f".{os.urandom(6).hex()}.tmp")).write_bytes(data)
    half.replace(path)
