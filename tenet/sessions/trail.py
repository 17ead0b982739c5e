"""Notes what each tool call of a conversation changed, with a copy of each file from before and after.

The user edits the same checkout, so only what changed during a call is the conversation's. This runs around
every call: it imports nothing more, takes no lock, and leaves turning the copies into git objects for later.
"""

import marshal
import os
import stat
import time

from tenet.guard import fast, paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_COPY_BYTES = 20 << 20

# A version of a file is the name of a copy, "@COMMIT" for the file as committed there, or one of these.
ABSENT, UNKNOWN = "", "?"
# A path, its versions before and after, and any uncommitted file that it was moved or copied from.
Edit = tuple[str, str, str, str]


def stamp(path: str) -> str:
    """Changes with every write. It is also the name of that version's copy."""
    try:
        found = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return ABSENT
    if not (stat.S_ISREG(found.st_mode) or stat.S_ISLNK(found.st_mode)):
        return ABSENT
    return f"{found.st_ino}-{found.st_size}-{found.st_mtime_ns}-{found.st_ctime_ns}"


def _short(text: str) -> str:
    """A file name for any text. hashlib takes milliseconds to load."""
    return f"{int.from_bytes(text.encode(errors='replace')) % (2**89 - 1):x}"


class Trail:
    def __init__(self, root: str, conversation: str) -> None:
        self.root, self.id = root, conversation
        self.folder = f"{paths.git_dir(root)}/tenet/sessions/{conversation}"

    @staticmethod
    def of(root: str, session_id: str) -> "Trail | None":
        """None where Tenet is not set up. The id becomes part of a path and of a branch's name."""
        if not (session_id and os.path.exists(f"{root}/.tenet/config.md") and os.path.exists(f"{root}/.git")):
            return None
        usable = len(session_id) <= 80 and session_id.replace("-", "a").replace("_", "a").isalnum()
        return Trail(root, session_id if usable and session_id.isascii() else _short(session_id))

    @staticmethod
    def all(root: str) -> "list[Trail]":
        return [Trail(root, name) for name in Trail(root, "").names("")]

    def names(self, kind: str) -> list[str]:
        try:
            return sorted(name for name in os.listdir(f"{self.folder}/{kind}") if name[0] != ".")
        except FileNotFoundError:
            return []

    def has(self, name: str) -> bool:
        return os.path.lexists(f"{self.folder}/{name}")

    def read(self, name: str) -> "Any":
        try:
            with open(f"{self.folder}/{name}", "rb") as file:
                return marshal.load(file)
        except (FileNotFoundError, EOFError, ValueError):
            return None

    def write(self, name: str, value: "Any" = None) -> None:
        self._store(name, marshal.dumps(value), 0o600)

    def _store(self, name: str, data: bytes, mode: int) -> None:
        folder = os.path.dirname(path := f"{self.folder}/{name}")
        os.makedirs(folder, exist_ok=True)
        draft = f"{folder}/.{os.getpid()}"
        with open(draft, "wb") as file:
            os.fchmod(file.fileno(), mode)
            file.write(data)
        os.replace(draft, path)

    def remove(self, name: str) -> None:
        try:  # noqa: SIM105
            os.unlink(f"{self.folder}/{name}")
        except FileNotFoundError:
            pass

    def is_due(self) -> bool:
        """Whether Stop has anything to do."""
        return self.has("due") or bool(self.names("edits"))

    def heard(self, prompt: str) -> None:
        self.write(f"prompts/{time.time_ns()}", prompt[:8000])
        for name in self.names("made"):  # The user has now seen those files, and may count on them.
            self.remove(f"made/{name}")

    def copy(self, path: str) -> str:
        source = f"{self.root}/{path}"
        version = stamp(source)
        if version == ABSENT or self.has(name := f"copies/{version}"):
            return version
        found = os.lstat(source)
        if stat.S_ISLNK(found.st_mode):
            os.makedirs(f"{self.folder}/copies", exist_ok=True)
            os.symlink(os.readlink(source), f"{self.folder}/{name}")
        elif found.st_size > MAX_COPY_BYTES or not os.access(source, os.R_OK):
            return UNKNOWN
        else:
            with open(source, "rb") as file:
                self._store(name, file.read(), 0o600 | found.st_mode & 0o100)
        return version

    def _target(self, call: "dict[str, Any]") -> str:
        """The path that an editing tool changes, if it is in this checkout."""
        given = call["tool_input"]
        named = str(given.get("file_path") or given.get("notebook_path") or "").replace("\0", "")
        path = os.path.realpath(os.path.join(call.get("cwd") or self.root, os.path.expanduser(named)))
        return path[len(self.root) + 1 :] if named and paths.within(path, self.root) else ""

    def _window(self, call: "dict[str, Any]") -> str:
        return "windows/" + _short(str(call.get("tool_use_id") or call.get("tool_input")))

    def before(self, call: "dict[str, Any]") -> None:
        tool, given = call["tool_name"], call["tool_input"]
        if tool in fast.EDIT_TOOLS:
            if path := self._target(call):
                self.write(f"claims/{_short(path)}")
                self.write(self._window(call), {"versions": {path: self.copy(path)}})
        elif tool.startswith("mcp__") or (tool == "Bash" and not fast.leaves_files(given, call["cwd"])):
            from tenet.sessions import commands

            if survey := commands.survey(self):
                self.write(self._window(call), survey)

    def after(self, call: "dict[str, Any]", *, failed: bool) -> bool:
        """True if the call changed a file."""
        if (window := self.read(name := self._window(call))) is None:
            return False
        if "head" in window:
            from tenet.sessions import commands

            edits = commands.edits(self, call, window, os.stat(f"{self.folder}/{name}").st_mtime_ns)
        else:  # An edit fails when the user has saved the file meanwhile.
            edits = [(p, old, self.copy(p), "") for p, old in window["versions"].items() if not failed]
            for path, old, new, _ in edits:
                if old in (ABSENT, self.read(made := f"made/{_short(path)}")):
                    self.write(made, new)
        if edits := [edit for edit in edits if edit[1] != edit[2] or edit[1] == UNKNOWN]:
            self.write(f"edits/{time.time_ns()}-{os.getpid()}", edits)
        for path, *_ in edits:
            self.write(f"claims/{_short(path)}")
        self.remove(name)
        return bool(edits)

    def made(self, path: str) -> bool:
        """Whether all of a file came from the editing tools in this turn. A command may move in anything."""
        version = stamp(f"{self.root}/{path}")
        return version != ABSENT and version == self.read(f"made/{_short(path)}")

    def claimed(self, path: str, since: int = 0) -> bool:
        """Whether this conversation has edited the file, or set out to."""
        name = f"claims/{_short(path)}"
        return self.has(name) and os.stat(f"{self.folder}/{name}").st_mtime_ns > since
