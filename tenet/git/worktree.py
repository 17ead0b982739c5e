"""Tenet's worktrees. HEAD is always detached, so no branch is tied up and git's config is not written."""

import os
import re
import secrets
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import filelock

from tenet.files import save_file
from tenet.git.repo import Repo
from tenet.places import state_home

_OWN_FILES = (
    "HEAD",
    "commondir",
    "gitdir",
    "index",
    "modules",
    "config.worktree",
    "reftable",
    "refs",
    "logs",
)
_REGISTERING = threading.Lock()


@contextmanager
def registry(repo: Repo) -> Iterator[None]:
    """git reads every worktree's files when it adds or lists one, and dies on one that is half made."""
    with _REGISTERING, filelock.FileLock(repo.common_dir / "tenet" / "worktrees.lock"):
        yield


def committing(repo: Repo) -> filelock.BaseFileLock:
    """Held by whatever of Tenet's commits to the branch that this checkout is on."""
    return filelock.FileLock(repo.git_dir / "tenet" / "merge.lock")


def holder(repo: Repo, ref: str) -> Path | None:
    """The checkout that has this branch checked out, if any."""
    with registry(repo):
        listing = repo.git("worktree", "list", "--porcelain", "-z")
    for block in listing.split("\0\0"):
        lines = block.split("\0")
        if f"branch {ref}" in lines and not any(line.startswith("prunable") for line in lines):
            path = Path(lines[0].removeprefix("worktree "))
            if not path.parent.parent.is_relative_to(state_home() / "worktrees"):
                return path
            Worktree(repo, path).git("update-ref", "--no-deref", "HEAD", "HEAD")  # An agent checked it out.
    return None


def _escaped(match: re.Match[str]) -> str:
    return "\\" + match[0]


def identity(repo: Repo) -> str:
    """Names a repository's worktrees. It stays the same when the repository is moved, but not in a copy."""
    note, here = repo.common_dir / "tenet" / "location", str(repo.common_dir)
    with registry(repo):
        name, _, before = (note.read_text() if note.exists() else "").partition("\n")
        if before == here:
            return name
        if before and not Path(before).exists():
            repo.attempt("worktree", "repair")
        else:
            name = secrets.token_hex(8)
        save_file(note, os.fsencode(f"{name}\n{here}"))
    return name


def remove_folder(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():  # Package managers such as Go's leave folders that cannot be written to.
        subprocess.run(["chmod", "-R", "u+rwX", path], capture_output=True, check=False)
        shutil.rmtree(path, ignore_errors=True)


class Worktree:
    """The folder's name must be unique in the repository, because git names its own files after it."""

    def __init__(self, repo: Repo, path: Path, git_dir: Path | None = None) -> None:
        self.repo, self.path = repo, path
        self.git_dir = git_dir or repo.common_dir / "worktrees" / path.name
        self._own_index: tuple[int, int] | None = None  # As `switch` left it.

    def git(self, *args: str, env: dict[str, str] | None = None) -> str:
        # Spelling out both folders still works after an agent has removed or replaced `.git`.
        where = (f"--git-dir={self.git_dir}", f"--work-tree={self.path}")
        return self.repo.git("-C", str(self.path), *where, *args, env=env)

    @property
    def exists(self) -> bool:
        return self.path.is_dir() and (self.git_dir / "HEAD").is_file()

    @property
    def is_sound(self) -> bool:
        return self.exists and (self.path / ".git").is_file()

    def create(self, commit: str) -> None:
        """Register it, empty. `switch` fills it."""
        self.remove()
        with registry(self.repo):
            self.repo.git("worktree", "add", "-q", "--detach", "--no-checkout", str(self.path), commit)

    def switch(self, commit: str, tree: str | None = None) -> None:
        """Put HEAD at `commit` and the files at `tree`, whatever was there."""
        for path in self.git_dir.iterdir():  # Lock files, or a merge or rebase that an agent left half done.
            if path.name not in _OWN_FILES:
                remove_folder(path) if path.is_dir() else path.unlink()
        self._notice_every_file()
        self.git("checkout", "-q", "--force", "--detach", commit, "--")
        if tree and tree != self.repo.objects.commit(commit).tree:
            self.git("read-tree", "--reset", "-u", tree)
        if (self.path / ".gitmodules").is_file():
            self._fill_submodules()
        self._own_index = self._index_stamp()

    def _index_stamp(self) -> tuple[int, int] | None:
        index = self.git_dir / "index"
        return (index.stat().st_ino, index.stat().st_mtime_ns) if index.is_file() else None

    def _notice_every_file(self, env: dict[str, str] | None = None) -> None:
        """Undo `--assume-unchanged` and `--skip-worktree`, which would hide edits from git."""
        if self._index_stamp() in (None, self._own_index):
            return
        entries = self.git("ls-files", "-z", "-v", env=env).split("\0")[:-1]
        # A skipped file that is absent was left out by a sparse checkout, and not deleted.
        hidden = [
            e[2:]
            for e in entries
            if e[0] in "hsS" and (not env or e[0] == "h" or (self.path / e[2:]).exists())
        ]
        for start in range(0, len(hidden), 500):
            for flag in ("--no-assume-unchanged", "--no-skip-worktree"):
                self.git("update-index", flag, "--", *hidden[start : start + 500], env=env)

    def ignored(self, excludes: Path) -> list[str]:
        """Files, and whole folders, that a snapshot leaves out."""
        listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        return self.git("-c", f"core.excludesFile={excludes}", *listing).split("\0")[:-1]

    def clean(self, keep: Sequence[str] = ()) -> None:
        """Remove all that git does not track, ignored or not, in submodules too."""
        spared = [f"--exclude=/{re.sub(r'([][*?! #])', _escaped, path)}" for path in keep]
        self.git("clean", "-qffdx", *spared)
        if (self.path / ".gitmodules").is_file():
            self.repo.git(
                "-C", str(self.path), "submodule", "-q", "foreach", "--recursive", "git clean -qffdx"
            )

    def untracked(self) -> tuple[str, ...] | None:
        """Files and whole folders that git does not track. None if a tracked file has changed too."""
        entries = self.git("ls-files", "-z", "-t", "--others", "--modified", "--directory").split("\0")[:-1]
        return tuple(entry[2:] for entry in entries) if all(entry[0] == "?" for entry in entries) else None

    def _fill_submodules(self) -> None:
        """Cloned from the user's own copies where they have them, so that no network is needed."""
        listing = self.repo.attempt(
            "config", "-z", "-f", str(self.path / ".gitmodules"), "--get-regexp", r"\.path$"
        )
        settings = ["protocol.file.allow=always"]
        paths = []
        for entry in filter(None, listing.out.split("\0")):
            key, _, path = entry.partition("\n")
            if (self.repo.root / path / ".git").exists():
                name = key.removesuffix(".path")
                settings += [f"{name}.url={self.repo.root / path}", f"{name}.active=true"]
                paths.append(path)
        if paths:
            options = [part for setting in settings for part in ("-c", setting)]
            update = ("submodule", "update", "-q", "--init", "--recursive", "--force", "--")
            self.repo.git("-C", str(self.path), *options, *update, *paths)

    def snapshot(self, excludes: Path) -> str:
        """The files as a tree, whether or not they are committed. The worktree's own index is left alone."""
        with tempfile.TemporaryDirectory(dir=self.git_dir, prefix="snapshot-") as folder:
            index = Path(folder, "index")
            if (self.git_dir / "index").is_file():
                shutil.copy2(self.git_dir / "index", index)  # Its time tells git which entries to distrust.
            env = {"GIT_INDEX_FILE": str(index)}
            self._notice_every_file(env)
            self.git("-c", f"core.excludesFile={excludes}", "add", "--all", env=env)
            return self.git("write-tree", env=env)

    def remove(self) -> None:
        if self.git_dir.exists():
            with registry(self.repo):
                remove_folder(self.git_dir)
        remove_folder(self.path)


def own_excludes(repo: Repo) -> bytes:
    """The patterns that the user ignores in every repository."""
    default = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git/ignore")
    theirs = Path(repo.config.get("core.excludesfile", default)).expanduser()
    return theirs.read_bytes() if theirs.is_file() else b""


def write_excludes(repo: Repo, path: Path, extra: str) -> Path:
    """A file for `core.excludesFile` that holds the user's own patterns and then `extra`."""
    path.write_bytes(own_excludes(repo) + b"\n" + extra.encode())
    return path
