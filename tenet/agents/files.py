"""Files that an agent needs beside its worktree."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

from tenet.agents.workspace import Workspace
from tenet.places import runtime_home
from tenet.text import digest


def git_folder(workspace: Workspace) -> Path | None:
    """A linked worktree's own part of the git directory."""
    link = workspace.path / ".git"
    if not link.is_file():
        return None
    return (workspace.path / os.fsdecode(link.read_bytes()).removeprefix("gitdir:").strip()).resolve()


def for_committing(workspace: Workspace) -> list[Path]:
    """What a commit on a detached HEAD writes to. Branches, git's hooks and its settings are not among it."""
    return [own, own.parent.parent / "objects"] if (own := git_folder(workspace)) else []


def conversations(workspace: Workspace) -> Path:
    """Where transcripts go, so that they are removed with the worktree."""
    folder = (git_folder(workspace) or runtime_home() / digest(workspace.path)) / "conversations"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def write_json(path: Path, value: Any) -> Path:
    """Whole or not at all, since another process may be reading it or this one be killed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
        json.dump(value, draft)
    return Path(draft.name).replace(path)
