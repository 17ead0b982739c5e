"""Which changes to the checkout are the work of a shell command, or of an MCP tool.

In doubt a change is the user's: it then stays uncommitted, which loses nothing.
"""

import contextlib
import os
import re
import time

from tenet.git import quick
from tenet.guard import paths
from tenet.sessions.trail import MAX_COPY_BYTES, UNKNOWN, Edit, Trail, stamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LATE_SECONDS = 3  # How long after a command's end its hook may take to start.
MAX_NEW_FILES = (
    1000  # More from one command are a download or a build, which would use up the critics' budget.
)

# These change only what their arguments and redirects name.
_PLAIN = (
    "cat cd chmod cp cut date echo false grep head ln ls mkdir mv printf pwd rm rmdir sed sleep sort tail "
    "tee test touch tr true uniq wc"
)
_COMPUTED = ("simple_expansion", "expansion", "command_substitution", "brace_expression")


def survey(trail: Trail) -> "dict[str, Any] | None":
    """The checkout before a command. A committed file needs no copy; the user's untracked ones get none."""
    if not (status := quick.status(trail.root)):
        return None
    status.dirty = _without_installed(status.dirty)
    ours = {path for path in status.dirty if trail.claimed(path)}
    return {
        "head": status.head,
        "stashes": status.stashes,
        "stamps": {path: stamp(f"{trail.root}/{path}") for path in status.dirty},
        "versions": {p: trail.copy(p) for p, tracked in status.dirty.items() if tracked or p in ours},
        "ours": ours,
    }


def edits(trail: Trail, call: "dict[str, Any]", before: "dict[str, Any]", opened: int) -> list[Edit]:
    """`opened` is when the survey was made."""
    stamps, text = before["stamps"], str(call["tool_input"].get("command") or call["tool_input"])
    if re.search(r"\bgit\b.*\bstash\s+(apply|pop)\b", text):  # The stash's size does not always show these.
        return []
    changed = _changed(trail.root, before, opened, call.get("duration_ms"))
    unnamed = {path for path in changed if not _names(text, path)}
    if unnamed and call["tool_name"] == "Bash" and _changes_only_what_it_names(text):
        changed = [path for path in changed if path not in unnamed]
    trails, found = Trail.all(trail.root) if changed else [], []
    sources = _sources(trail.root, changed, stamps)
    for path in changed:
        # Somebody is at work on that file, so a formatter that passes over it does not make it ours.
        if path in stamps and path not in before["ours"] and os.path.basename(path) not in text:
            continue
        if any(other.claimed(path, opened) for other in trails):  # By a call that ran at the same time.
            continue
        old = before["versions"].get(path, UNKNOWN) if path in stamps else f"@{before['head']}"
        found.append((path, old, trail.copy(path), sources.get(path, "")))
    return sorted(found, key=lambda edit: not edit[3])  # A move comes before the loss of its source.


def _changed(root: str, before: "dict[str, Any]", began: int, milliseconds: object) -> list[str]:
    if isinstance(milliseconds, int | float):  # The command's own time, without a permission dialog.
        began = max(began, time.time_ns() - int(milliseconds * 1e6) - LATE_SECONDS * 10**9)
    status = quick.status(root)
    # What a stash, merge or rebase puts in the files is somebody's earlier work.
    if not status or status.stashes != before["stashes"] or paths.git_operation(root):
        return []
    changed = [
        path
        for path in sorted({*_without_installed(status.dirty), *before["ours"]})
        if stamp(f"{root}/{path}") != before["stamps"].get(path) and _changed_at(f"{root}/{path}") >= began
    ]
    new = {path for path in changed if not (status.dirty.get(path, True) or path in before["stamps"])}
    return changed if len(new) <= MAX_NEW_FILES else [path for path in changed if path not in new]


def _without_installed(dirty: dict[str, bool]) -> dict[str, bool]:
    """Packages and caches are nobody's work, even where the project has yet to ignore them."""
    marks = ("/pyvenv.cfg", "/CACHEDIR.TAG")
    folders = tuple(f"{os.path.dirname(path)}/" for path in dirty if path.endswith(marks))
    return {
        path: tracked
        for path, tracked in dirty.items()
        if tracked or not (path.startswith(folders) or "/node_modules/" in f"/{path}")
    }


def _changed_at(path: str) -> int:
    """For a file that is gone, its folder knows."""
    while not os.path.lexists(path):
        path = os.path.dirname(path)
    return os.lstat(path).st_ctime_ns


def _names(text: str, path: str) -> bool:
    """The file, or a whole folder that holds it."""
    return any(re.search(rf"{re.escape(part)}/?(?![\w./-])", text) for part in path.split("/"))


def _changes_only_what_it_names(command: str) -> bool:
    from tenet.guard import syntax

    if syntax.exceeds_limits(command):
        return False
    root = syntax.parse(command, [])
    if root.has_error or any(syntax.descendants(root, _COMPUTED)):
        return False
    words = [syntax.text_of(node) for node in syntax.descendants(root, ("word",))]
    programs = {syntax.text_of(node) for node in syntax.descendants(root, ("command_name",))}
    vague = any(set(word) & set("*?[{\\") or word.rstrip("/").endswith(".") for word in words)
    return programs <= set(_PLAIN.split()) and not vague


def _sources(root: str, changed: list[str], stamps: dict[str, str]) -> dict[str, str]:
    """For each changed file that is an uncommitted one moved or copied, that one's path."""

    def marks(path: str, version: str) -> list[object]:
        found: list[object] = [
            version.rpartition("-")[0]
        ]  # A move keeps the inode, size and time of writing.
        with contextlib.suppress(OSError), open(f"{root}/{path}", "rb") as file:
            found += [hash(file.read(MAX_COPY_BYTES))] if stamp(f"{root}/{path}") == version else []
        return found

    now = {path: version for path in changed if (version := stamp(f"{root}/{path}"))}
    sizes = {version.split("-")[1] for version in now.values()} - {"0"}
    alike = {path: version for path, version in stamps.items() if version and version.split("-")[1] in sizes}
    known = {mark: path for path, version in alike.items() for mark in marks(path, version)}
    return {
        path: known[mark]
        for path, version in (now if known else {}).items()
        for mark in marks(path, version)
        if known.get(mark, path) != path
    }
