"""All that a node is given of the user's machine, commits aside."""

import os
from dataclasses import dataclass
from pathlib import Path

from tenet.errors import TenetError
from tenet.gate.bench import ignored_files
from tenet.git.repo import Repo
from tenet.git.worktree import identity, own_excludes
from tenet.guard.project import FILE as GUARD_RULES
from tenet.records.config import CONFIG_PATH
from tenet.records.run import RUNS
from tenet.records.settings import Settings, checkout_files


@dataclass(frozen=True)
class Kit:
    run: str
    project: str  # Names the repository.
    head: str  # The user's commit. The node's checkout stands in for theirs.
    settings: Settings
    files: dict[str, tuple[bytes, int]]  # On top of `head`, each with its mode.
    env: dict[str, str]
    git_config: dict[str, str]
    excludes: bytes
    shallow: bytes


def gather(repo: Repo, run: str, settings: Settings) -> Kit:
    listed = settings.config.cluster
    for name in listed.env:
        if name not in os.environ:
            raise TenetError(
                f"`cluster.env` in {CONFIG_PATH} names `{name}`, which is not set.",
                hint="Export it, or take it off the list.",
            )
    for pattern in listed.send:
        if not any(repo.root.glob(pattern)):
            raise TenetError(
                f"`cluster.send` in {CONFIG_PATH} names `{pattern}`, which matches nothing.",
                hint="Mend the path, or take it off the list.",
            )
    files = {path: (data, 0o644) for path, data in checkout_files(repo.root).items()}
    listing = ("ls-files", "-z", "--modified", "--others", "--exclude-standard")
    for name in repo.git(*listing, "--", ".tenet", f":!{RUNS}").split("\0"):
        if (path := repo.root / name).is_file() and not path.is_symlink():
            files[name] = path.read_bytes(), path.stat().st_mode & 0o777
    return Kit(
        run=run,
        project=identity(repo),
        head=repo.head(),
        settings=settings,
        files=files | ignored_files(repo, listed.send, "cluster.send"),
        env={name: os.environ[name] for name in listed.env},
        git_config={
            "user.name": repo.identity["GIT_AUTHOR_NAME"],
            "user.email": repo.identity["GIT_AUTHOR_EMAIL"],
            "core.autocrlf": repo.config.get("core.autocrlf", "false"),
            "core.excludesFile": os.devnull,  # The user's own decide what is part of a change.
        },
        excludes=own_excludes(repo) + b"\n" + _read(repo.common_dir / "info" / "exclude"),
        shallow=_read(repo.common_dir / "shallow"),
    )


def guard_rules(root: Path) -> bytes | None:
    return (root / GUARD_RULES).read_bytes() if (root / GUARD_RULES).is_file() else None


def _read(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""
