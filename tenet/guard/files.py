"""What deleting, replacing or changing a file would lose."""

import os
import shlex
from typing import TYPE_CHECKING

from tenet.git import quick
from tenet.guard import paths
from tenet.guard.denial import Stop, self_authorisation
from tenet.guard.paths import within
from tenet.guard.world import MAX_CHARS, MAX_NAMED, UNKNOWN, World, listed

if TYPE_CHECKING:
    from tenet.guard.shell import Shell

_SINKS = ("/dev/null", "/dev/std", "/dev/tty", "/dev/fd/", "/dev/tcp/", "/dev/udp/", "/proc/self/fd/")
_DATABASES = (".db", ".sqlite", ".sqlite3", ".duckdb")
_HOLDERS = (*paths.SETTINGS, *paths.TENET_FILES, *paths.CI_FOLDERS)
_PROPOSE = "Show the user the change that you propose."
_ROLES = {
    "settings": ("tenet-hooks", "holds the hooks that run Tenet's guard", "Change other settings with Edit."),
    "tenet": ("tenet-config", "sets what Tenet checks and guards", _PROPOSE),
    "git": ("git-internals", "is part of the repository's history and refs", "Use a git command."),
    "ci": ("ci", "defines a CI pipeline, whose checks could be lost", _PROPOSE),
    "protected": ("protected", "is protected by .tenet/guard.md", _PROPOSE),
}


def guard_role(world: World, path: str, *, but: str = "") -> None:
    """Stop any change to a path that is special, or that lies outside an author's worktree."""
    role = paths.role(path, world.root, world.rules.protected)
    if role == "approvals":
        raise self_authorisation(f"{world.show(path)} is where approvals are kept")
    if world.is_temp(path):
        return
    strayed = world.worktree and not within(path, world.worktree) and not _is_outbox(path)
    if strayed and not world.is_temp(path, neighbours=True):
        raise Stop(
            "outside-worktree",
            f"{path} is outside this job's worktree, where nothing is checkpointed or reviewed.",
            "Write inside the worktree, or in a folder from `mktemp -d`.",
        )
    if role and role != but:
        rule, why, safer = _ROLES[role]
        raise Stop(rule, f"{world.show(path)} {why}.", safer)


def _is_outbox(path: str) -> bool:
    return "TENET_OUTBOX" in os.environ and path == os.path.realpath(os.environ["TENET_OUTBOX"])


def change(shell: "Shell", word: str, *, appended: str = UNKNOWN) -> None:
    """An edit that keeps the file: appending, `sed -i`, `touch`, `chmod`."""
    path = shell.resolve(word)
    if shell.place == "here" and not word.startswith(_SINKS) and not path.startswith(UNKNOWN):
        guard_role(shell.world, path)
        guard_role(shell.world, shell.resolve(word, follow=False))
        before = shell.world.read(path) if os.path.exists(path) or path in shell.world.written else ""
        shell.world.written[path] = before[:MAX_CHARS] + appended


def replace(shell: "Shell", word: str, content: str = UNKNOWN, *, source: str = "") -> None:
    """The file's content gives way to `content`, or to that of the file `source`."""
    world, path = shell.world, shell.resolve(word)
    if word.startswith(_SINKS) or path.startswith(UNKNOWN) or shell.place == "throwaway" or not word:
        return
    if shell.place == "remote":
        if not content.strip():
            delete(shell, word)
        return
    change(shell, word)
    world.written[path] = content
    if path.startswith("/dev/") and not world.is_temp(path):
        raise Stop("overwrite", f"Everything on the device {path} would be overwritten.", "Write to a file.")
    if path not in world.moved and not (os.path.isfile(path) and os.path.getsize(path)):
        return
    saved = (
        path in world.gone
        or path in world.sources.get(source, ())
        or (path in world.copied and content.strip())
    )
    if world.worktree or saved or _is_disposable(world, path):
        return
    name = world.show(path)
    if not content.strip():
        loss = f"{name} would be emptied."
    elif shell.in_script and not paths.is_secret(path):
        return
    elif not world.tracked(path):
        if UNKNOWN in content and not (source or paths.is_secret(path)) and _is_report(path):
            return
        loss = f"{name} would be overwritten, and git has no copy of it."
    elif quick.changed(os.path.dirname(path), [f":(literal){os.path.basename(path)}"]) != []:
        loss = f"{name} would be overwritten, with its uncommitted changes."
    elif path.endswith(_DATABASES) or (UNKNOWN not in content and _is_stub(content, path)):
        loss = f"All that is in {name} would be replaced."
    else:
        return
    raise Stop("overwrite", loss, "Change it with the Edit tool, append with >>, or write to a new file.")


def _is_report(path: str) -> bool:
    """A program's saved output, which running it again is meant to refresh."""
    name = os.path.basename(path).lower()
    return name.startswith(("out", "result", "report", "requirements")) or name.endswith((".patch", ".diff"))


def _is_stub(content: str, path: str) -> bool:
    """One line in place of a document or program. A file such as VERSION was only ever one line."""
    if "\n" in content.strip():
        return False
    if os.path.splitext(path)[1] not in ("", ".txt") or not os.path.isfile(path):
        return True
    with open(path, "rb") as file:
        return b"\n" in file.read(MAX_CHARS).strip()


def delete(shell: "Shell", word: str) -> None:
    world, path = shell.world, shell.resolve(word, follow=False)
    if shell.place == "throwaway" or not word:
        return
    if shell.place == "remote":
        if not (path.startswith(("/tmp/", "/var/tmp/")) or world.rules.output_root(path)):
            raise Stop(
                "delete", f"{word} would be deleted on another machine or in a container.", _look(word)
            )
        return
    if UNKNOWN in path:
        _delete_unknown(shell, word, path)
        return
    if any(within(kept, path) for kept in world.moved) and not world.worktree:
        raise Stop(
            "delete", f"{world.show(path)} would hold the only copy of what was moved there.", "Keep it."
        )
    guard_tree(world, path)
    if not world.worktree and is_precious(shell, word):
        raise _loss(world, path)


def is_precious(shell: "Shell", word: str) -> bool:
    """Whether there is anything at a path that building again would not bring back."""
    world, path = shell.world, shell.resolve(word, follow=False)
    if not os.path.lexists(path) and (
        path in world.written or path in world.folders or within(path, world.root)
    ):
        return path in world.moved
    # Relative steps out of a checkout do not mean a temporary folder, even if it happens to lie in one.
    if word.startswith("..") and within(shell.cwd, world.root) and world.is_temp(path):
        return True
    return not (_is_disposable(world, path) or _holds_nothing(world, path))


def guard_tree(world: World, path: str) -> None:
    """Stop a path from going away if it is special, or holds something that is."""
    if within(world.root, path):
        raise Stop("delete", f"{path} would go, with the whole checkout and its history.", _look(path))
    guard_role(world, path)
    for inner in [*_HOLDERS, *(f"/{name.partition('*')[0]}" for name in world.rules.protected)]:
        for base in (world.root, world.home):
            if within(held := base + inner.rstrip("/"), path) and os.path.exists(held):
                guard_role(world, held)


def _delete_unknown(shell: "Shell", word: str, path: str) -> None:
    world, known = shell.world, path.partition(UNKNOWN)[0]
    folder = os.path.dirname(known)
    if known and ".." not in path:
        if world.is_temp(known + "x") and (known != folder + "/" or folder not in world.temp_roots):
            return
        if (world.worktree and within(folder, world.worktree)) or _is_disposable(world, folder):
            return
    if shell.in_script or world.rules.output_root(path.rpartition(UNKNOWN)[2].partition("/")[2]):
        return
    raise Stop(
        "delete-unknown",
        f"Files would be deleted at {word}, and which ones is only known when the command runs.",
        "List them first, then name the paths themselves.",
    )


def _is_disposable(world: World, path: str) -> bool:
    if world.is_temp(path):
        return True
    if not within(path, world.root):
        # Outside the checkout, `build` or `tmp` may be anyone's. Only caches are surely safe.
        caches = (".cache", ".npm", ".pnpm-store", ".gradle/caches", "Library/Caches", ".cargo/registry")
        known = "/node_modules/" in path + "/" or "/__pycache__/" in path + "/"
        return any(within(path, f"{world.home}/{cache}") for cache in caches) or (
            known and "/lib/" not in path
        )
    if world.made and world.made(world.show(path)) and not (paths.is_secret(path) or world.tracked(path)):
        return True
    output = world.rules.output_root(path[len(world.root) + 1 :])
    if output is None:
        return False
    if all(
        name.endswith((".gitkeep", ".gitignore", ".keep")) for name in world.tracked(f"{world.root}/{output}")
    ):
        return True
    return not world.tracked(path) and quick.is_ignored(world.root, path)


def _holds_nothing(world: World, path: str) -> bool:
    if not within(path, world.root):
        return False
    if os.path.isdir(path) and not os.path.islink(path):
        for folder, _, names in os.walk(path):
            world.step()
            if not all(_is_disposable(world, f"{folder}/{name}") for name in names):
                return False
        return True
    return (os.path.islink(path) or os.path.getsize(path) == 0) and not world.tracked(path)


def _look(word: str) -> str:
    return f"Look first with `ls -la {shlex.quote(word)}`, and let the user decide."


def _loss(world: World, path: str) -> Stop:
    name = world.show(path)
    if not within(path, world.root):
        return Stop("delete", f"{path} would be deleted, outside the project.", _look(path))
    if len(world.losses) >= MAX_NAMED:  # The details would cost git calls and not be shown.
        return Stop("delete", f"{name} would be deleted.", _look(path))
    spec = [f":(literal){name}"]
    only_here = (quick.changed(world.root, spec) or []) + (quick.files(world.root, ["-o"], spec) or [])
    only_here = [one for one in only_here if one == name or not world.rules.output_root(one)]
    if tracked := world.tracked(path):
        held = f" ({len(tracked):,} tracked files)" if len(tracked) > 1 else ""
        if not only_here:
            command = f"git rm -r {shlex.quote(path)}"
            return Stop(
                "delete", f"{name}{held} would be deleted.", f"`{command}` keeps it in git's history."
            )
        loss = f"{name}{held} would be deleted, with uncommitted work in {listed(only_here)}."
    else:
        loss = f"{name} would be deleted, and git has no copy of {listed(only_here) or 'it'}."
    return Stop(
        "delete", loss, f"Set it aside instead: `mv -n {shlex.quote(path)} {shlex.quote(path + '.old')}`."
    )


def is_bulk(name: str) -> bool:
    """Folders too large to be worth searching, whose files all regenerate."""
    return name in ("node_modules", ".venv", ".tox", ".mypy_cache", ".next")
