"""Read-only questions for hooks, which cannot wait for GitPython to load."""

import os

TIMEOUT_SECONDS = 5


def ask(folder: str, *args: str) -> str | None:
    """Git's answer, or None if it has none. Takes no lock, so it never gets in the user's way."""
    return None if (answer := _run(folder, args)) is None else os.fsdecode(answer)


def _run(folder: str, args: tuple[str, ...], given: bytes = b"") -> bytes | None:
    import subprocess

    local = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
    env = {name: value for name, value in os.environ.items() if name not in local}
    try:
        done = subprocess.run(
            ["git", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false", *args],
            cwd=folder,
            env=env | {"GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"},
            input=given,
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    return done.stdout if done.returncode == 0 else None


def blobs(folder: str, oids: list[str]) -> list[bytes] | None:
    answer = _run(folder, ("cat-file", "--batch=%(objectsize)"), "\n".join(oids).encode()) if oids else b""
    found, at = [], 0
    while answer and at < len(answer):
        start = answer.index(b"\n", at) + 1
        if not (size := answer[at : start - 1]).isdigit():
            return None
        found.append(answer[start : start + int(size)])
        at = start + int(size) + 1
    return None if answer is None else found


def _names(answer: str | None) -> list[str] | None:
    return None if answer is None else answer.split("\0")[:-1]


def files(folder: str, options: list[str], pathspecs: list[str]) -> list[str] | None:
    return _names(ask(folder, "ls-files", "-z", *options, "--", *pathspecs))


def changed(folder: str, pathspecs: list[str], *, staged_too: bool = True) -> list[str] | None:
    """Tracked files that hold uncommitted content. One that is merely deleted holds none."""
    entries = _names(ask(folder, "status", "--porcelain", "-z", "-uno", "--no-renames", "--", *pathspecs))
    if entries is None:
        return None
    return [entry[3:] for entry in entries if entry[1] not in " D" or (staged_too and entry[0] not in " D")]


class Status:
    def __init__(self) -> None:
        self.head = self.stashes = ""
        self.dirty: dict[str, bool] = {}  # Each file that differs from HEAD, and whether git tracks it.


def status(folder: str) -> Status | None:
    options = ("--porcelain=v2", "-z", "-uall", "--branch", "--show-stash", "--no-ahead-behind")
    if (rows := _names(ask(folder, "status", *options, "--no-renames", "--ignore-submodules"))) is None:
        return None
    found = Status()
    for row in rows:
        if row.startswith("# branch.oid ") and "(initial)" not in row:
            found.head = row.split()[2]
        elif row.startswith("# stash "):
            found.stashes = row
        elif row[0] in "1u?" and not row.endswith("/"):
            found.dirty.setdefault(row.split(" ", {"1": 8, "u": 10, "?": 1}[row[0]])[-1], row[0] != "?")
    return found


def is_ignored(folder: str, path: str) -> bool:
    return ask(folder, "check-ignore", "-q", "--", path) is not None


def has_branch(folder: str, name: str) -> bool:
    return ask(folder, "show-ref", "--verify", "-q", f"refs/heads/{name}") is not None


def is_commit(folder: str, revision: str) -> bool:
    return (
        ask(folder, "rev-parse", "--verify", "-q", "--end-of-options", f"{revision}^{{commit}}") is not None
    )


def commits_only_on(folder: str, branch: str, keep: list[str]) -> int | None:
    """How many commits of a branch no other branch, no remote and none of `keep` holds."""
    others = [f"--exclude={branch}", "--branches", "--remotes", "--end-of-options", *keep]
    answer = ask(folder, "rev-list", "--count", f"refs/heads/{branch}", "--not", *others, "--")
    return None if answer is None else int(answer)
