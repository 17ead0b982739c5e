"""The gate's first step, a look at the diff itself, and the diff as critics get it."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from tenet.gate import credentials
from tenet.gate.change import Change
from tenet.git.changes import FileChange
from tenet.git.objects import LINK, SUBMODULE, Entry
from tenet.git.repo import Repo
from tenet.globs import matches
from tenet.records.redact import Redactor
from tenet.records.verdict import Finding, blocker

MAX_FILE_BYTES = 100 << 20  # Hosts such as GitHub refuse a push with more.
MAX_PARTS = 100

_MARKER = re.compile(rb"^(?:<{7}|>{7})(?: .*)?\r?$", re.MULTILINE)
_DIVIDER = re.compile(rb"^(?:={7}|\|{7}(?: .*)?)\r?$", re.MULTILINE)
_WORKTREE = re.compile(rb"/tenet-[0-9a-f]{10}-(desk|copy)-\d+")
_LOCK_FILE = re.compile(r"diff --git .*/([\w.-]+\.lock|package-lock\.json|pnpm-lock\.yaml|go\.sum)\n")


def inspect(repo: Repo, change: Change, files: Sequence[FileChange], redactor: Redactor) -> Iterator[Finding]:
    differences = repo.objects.differences(repo.objects.code(change.base), change.code)
    if not differences and change.job.origin != "merge":  # Taking their side can be the right resolution.
        yield blocker(
            "Nothing has changed. Ignored files and anything under .tenet/ do not count as work.", "harness"
        )
    modules = repo.objects.file(change.code, ".gitmodules") or b""
    for path, _, new in differences:
        if matches(path, change.forbidden):
            yield blocker(
                "The plan's harness.md, or the job's squad, forbids changes to this path. Undo them.",
                "harness",
                path,
            )
        if new and new.mode == SUBMODULE and not _is_shared_submodule(repo, path, new, modules):
            yield blocker(
                "This is a git repository of its own, at a commit that nobody else has, so its files would "
                "not land. Undo the commits in a submodule; for a plain folder, remove its .git.",
                "harness",
                path,
            )
        if new and new.mode == LINK and _WORKTREE.search(repo.objects.read(new.oid)):
            yield blocker("This links into a temporary worktree. Make it relative.", "product", path)
    for file in files:
        if len(file.new or b"") > MAX_FILE_BYTES:
            yield blocker(
                f"This file is over {MAX_FILE_BYTES >> 20} MB. Remove or ignore it.", "harness", file.path
            )
        elif line := _conflict_marker(file, change):
            yield blocker("A conflict marker is left here. Resolve the conflict.", "product", file.path, line)
    yield from credentials.inspect(repo, redactor, change.base, files)


def _is_shared_submodule(repo: Repo, path: str, entry: Entry, modules: bytes) -> bool:
    if path.encode(errors="replace") not in modules:
        return False
    theirs = repo.root / path
    return (
        not (theirs / ".git").exists()
        or not repo.attempt("-C", str(theirs), "cat-file", "-e", entry.oid).code
    )


def _conflict_marker(file: FileChange, change: Change) -> int | None:
    conflicted = file.path in change.conflicts
    if not file.new or (not conflicted and re.search(r"conflict[- ]marker", change.job.text, re.IGNORECASE)):
        return None
    # In prose, a row of equals signs underlines a heading.
    prose = PurePosixPath(file.path).suffix in (".md", ".rst")
    for pattern in (_MARKER, _DIVIDER) if conflicted and not prose else (_MARKER,):
        before = set(pattern.findall(file.old or b""))
        if found := next((m for m in pattern.finditer(file.new) if m[0] not in before), None):
            return file.new.count(b"\n", 0, found.start()) + 1
    return None


def listing(repo: Repo, old: str, new: str) -> str:
    return "\n".join(
        f"- {path} ({'added' if before is None else 'deleted' if after is None else 'changed'})"
        for path, before, after in repo.objects.differences(old, new)
    )


def split(patch: str, size: int) -> list[str]:
    """Parts of about `size` characters, which break between files where they can."""
    if len(patch) <= size:
        return [patch]
    parts = [""]
    for file in re.split(r"(?m)^(?=diff --git )", patch):
        header = file.partition("\n")[0]
        if _LOCK_FILE.match(file) and len(file) > size // 4:
            file = f"{header}\n[A generated lock file, not shown. It is in the working directory.]\n"
        if parts[-1] and len(parts[-1]) + len(file) > size:
            parts.append("")
        start = 0
        while len(file) - start > size:
            end = file.rfind("\n", start, start + size) + 1 or start + size
            parts[-1] += file[start:end]
            parts.append(f"{header} (continued)\n")
            start = end
        parts[-1] += file[start:]
    return parts
