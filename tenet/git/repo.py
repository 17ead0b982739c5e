"""A repository, reached through GitPython."""

import os
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from tenet.errors import RunStopped, TenetError
from tenet.git.objects import Objects

os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")  # A missing git gets our message, not a traceback.
import git

MINIMUM_VERSION = (2, 38)
NO_COMMIT = "0" * 40

# A git hook or alias that starts Tenet passes these on, and they would aim our commands at its index.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_SETTINGS = (
    "checkout.workers=0",  # One for each core, from a hundred files up.
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.quotePath=false",
    "core.safecrlf=false",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "gc.auto=0",
    "log.showSignature=false",
    "submodule.recurse=false",
)
_NO_GIT = TenetError("git is not installed.", hint="Install git 2.38 or newer.")


class GitFailed(RunStopped):
    pass


@dataclass(frozen=True)
class Result:
    code: int
    out: str
    error: str


class Repo:
    def __init__(self, folder: Path) -> None:
        _forget_inherited()
        self.root = folder
        self.env = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_NO_REPLACE_OBJECTS": "1"}
        try:
            found = self.attempt(
                "rev-parse",
                "--show-object-format",
                "--show-toplevel",
                "--absolute-git-dir",
                "--git-common-dir",
            )
        except git.GitCommandNotFound:
            raise _NO_GIT from None
        if found.code:
            raise TenetError(
                f"{folder} is not in a git checkout: {found.error.removeprefix('fatal: ')}",
                hint="Go to your project, or run `git init` there and make a first commit.",
            )
        hashing, root, git_dir, common = found.out.split("\n")
        if hashing != "sha1":
            raise TenetError(f"This repository uses {hashing} ids.", hint="Tenet needs git's default, sha1.")
        self.root, self.git_dir = Path(root), Path(git_dir)
        self.common_dir = (folder / common).resolve()
        self.objects = Objects(self.common_dir / "objects", self._start_reader)

    def _execute(self, args: tuple[str, ...], env: Mapping[str, str] | None = None, **options: Any) -> Any:
        # In a session of its own, Ctrl-C cannot reach git while it holds one of the user's lock files.
        argv = ["git", *(part for setting in _SETTINGS for part in ("-c", setting)), *args]
        options.update(env={**self.env, **(env or {})}, start_new_session=True)
        return git.Git(self.root).execute(argv, **options)

    def _start_reader(self) -> Any:
        return self._execute(("cat-file", "--batch"), as_process=True, istream=subprocess.PIPE)

    def attempt(self, *args: str, env: Mapping[str, str] | None = None) -> Result:
        code, out, error = self._execute(
            args, env, with_extended_output=True, with_exceptions=False, istream=subprocess.DEVNULL
        )
        return Result(code, out, error)

    def git(self, *args: str, env: Mapping[str, str] | None = None) -> str:
        result = self.attempt(*args, env=env)
        if result.code:
            raise failure(args, result)
        return result.out

    def pipe(self, data: bytes, *args: str) -> bytes:
        """For a command that reads and prints bytes."""
        with tempfile.TemporaryFile() as source:
            source.write(data)
            source.seek(0)
            raw = {"stdout_as_string": False, "strip_newline_in_stdout": False}
            code, out, error = self._execute(
                args, None, with_extended_output=True, with_exceptions=False, istream=source, **raw
            )
        if code:
            raise failure(args, Result(code, "", error))
        return bytes(out)

    def require_version(self) -> None:
        if (version := git.Git().version_info[:2]) < MINIMUM_VERSION:
            found = ".".join(map(str, version))
            raise TenetError(
                f"git {found} cannot merge without a checkout.", hint="Install git 2.38 or newer."
            )

    def resolve(self, revision: str) -> str | None:
        result = self.attempt("rev-parse", "--verify", "-q", "--end-of-options", f"{revision}^{{commit}}")
        return result.out or None

    def head(self) -> str:
        if (commit := self.resolve("HEAD")) is None:
            raise TenetError(
                "This repository has no commits yet.",
                hint="Make one, for example with `git commit --allow-empty -m Start`.",
            )
        return commit

    def current_branch(self) -> str:
        return self.attempt("symbolic-ref", "--short", "-q", "HEAD").out

    def refs(self, *patterns: str) -> dict[str, str]:
        """Newest first."""
        listing = self.git(
            "for-each-ref", "--sort=-committerdate", "--format=%(refname) %(objectname)", *patterns
        )
        return {
            name: commit for name, _, commit in (line.rpartition(" ") for line in listing.split("\n") if line)
        }

    def swap_ref(self, ref: str, new: str, old: str | None) -> bool:
        """Move `ref` only if it is still at `old` (None: does not exist). False if it was somewhere else."""
        result = self.attempt("update-ref", "--no-deref", ref, new, old or NO_COMMIT)
        if result.code and self.resolve(ref) == old:
            raise failure(("update-ref",), result)
        return result.code == 0

    def set_ref(self, ref: str, commit: str) -> None:
        self.git("update-ref", "--no-deref", ref, commit)

    def delete_ref(self, ref: str) -> None:
        """Best effort: the user's own git may hold the lock, and the next run tries again."""
        self.attempt("update-ref", "--no-deref", "-d", ref)

    def remove_stale_ref_locks(self, ref: str) -> None:
        """For a ref, or a folder of refs, whose only writer is known to be dead."""
        for lock in (self.common_dir / f"{ref}.lock", *(self.common_dir / ref).glob("*.lock")):
            if lock.is_file():
                lock.unlink()

    def is_ancestor(self, older: str, newer: str) -> bool:
        return older == newer or self.attempt("merge-base", "--is-ancestor", older, newer).code == 0

    def merge_base(self, one: str, other: str) -> str | None:
        return self.attempt("merge-base", one, other).out or None

    def uncommitted(self) -> list[str]:
        """Tracked files of the checkout that differ from HEAD."""
        listing = self.git("status", "--porcelain", "-z", "--no-renames", "--untracked-files=no")
        return [entry[3:] for entry in listing.split("\0") if entry]

    def tracked(self, patterns: tuple[str, ...]) -> set[str]:
        return set(self.git("ls-files", "-z", "--", *patterns).split("\0"))

    def patch(self, old: str, new: str) -> str:
        flags = ("--no-ext-diff", "--no-textconv", "--no-color", "--find-renames")
        no_index = {"GIT_INDEX_FILE": str(self.git_dir / "no-index")}  # Reading a large one is slow.
        return self.git("diff-tree", "-r", "-p", *flags, old, new, env=no_index)

    def merge(self, ours: str, theirs: str) -> tuple[str, list[str]]:
        """The merged tree and its conflicted paths. Moves no ref and touches no checkout."""
        args = ("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
        result = self.attempt(*args)
        # Exit 1 is a conflict or an unknown revision; only the conflict prints a tree.
        if not result.out:
            raise failure(args, result)
        tree, *paths = filter(None, result.out.split("\0"))
        return tree, paths or (["(a renamed folder)"] if result.code else [])

    @cached_property
    def config(self) -> dict[str, str]:
        entries = (entry.partition("\n") for entry in self.git("config", "-z", "--list").split("\0"))
        return {key: value if has_value else "true" for key, has_value, value in entries}

    @cached_property
    def identity(self) -> dict[str, str]:
        """The user's name and address as git's variables, or Tenet's own where they have set none."""
        known = self.attempt("-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT").out
        name, _, rest = (known or "Tenet <tenet@localhost>").partition(" <")
        fields = {"NAME": name, "EMAIL": rest.partition(">")[0]}
        return {f"GIT_{who}_{key}": fields[key] for who in ("AUTHOR", "COMMITTER") for key in fields}

    def commit(self, tree: str, parents: list[str], message: str, *, sign: bool = False) -> str:
        """With `sign`, the commit is signed if the user's git configuration signs commits."""
        if not (sign and self.config.get("commit.gpgsign", "").lower() in ("true", "yes", "on", "1")):
            who = f"{self.identity['GIT_AUTHOR_NAME']} <{self.identity['GIT_AUTHOR_EMAIL']}>"
            return self.objects.write_commit(tree, parents, who, message)
        links = [part for parent in parents for part in ("-p", parent)]
        result = self.attempt("commit-tree", "-S", tree, *links, "-m", message, env=self.identity)
        if result.code:
            raise GitFailed(
                f"git could not sign a commit: {result.error}",
                hint="Unlock your signing key in its agent, or run `git config commit.gpgsign false` here.",
            )
        return result.out


def initialise(folder: Path) -> None:
    _forget_inherited()
    try:
        git.Git(folder).execute(["git", "init", "-q", "-b", "main"])
    except git.GitCommandNotFound:
        raise _NO_GIT from None


def create(folder: Path, message: str) -> None:
    """Make a folder of files into a repository with one commit."""
    initialise(folder)
    repo = Repo(folder)
    repo.git("config", "commit.gpgsign", "false")
    repo.git("add", "--all", "--force")
    repo.git("commit", "-q", "-m", message, env=repo.identity)


def _forget_inherited() -> None:
    for name in _INHERITED:
        os.environ.pop(name, None)


def failure(args: tuple[str, ...], result: Result) -> GitFailed:
    verb = next(arg for arg in args if arg[0] != "-" and "=" not in arg and "/" not in arg)
    return GitFailed(
        f"`git {verb}` failed: {result.error or f'exit status {result.code}'}",
        hint="Mend what git reports, then run the same command again. No work is lost.",
    )
