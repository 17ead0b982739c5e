"""Reading and writing git objects with no process for each, since every checkpoint makes several."""

import functools
import io
import os
import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from gitdb import IStream, LooseObjectDB

from tenet.errors import RunStopped
from tenet.git.changes import FileChange

FILE, FOLDER, SUBMODULE = "100644", "40000", "160000"
RECORDS = ".tenet"

_TREE_ENTRY = re.compile(rb"(\d+) ([^\0]+)\0(.{20})", re.DOTALL)


class Entry(NamedTuple):
    mode: str
    oid: str

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")


class Commit(NamedTuple):
    tree: str
    parents: tuple[str, ...]
    message: str


Edits = Mapping[str, Entry | bytes | None]  # By path: an existing object, a file's content, or a removal.


class Objects:
    def __init__(self, folder: Path, start_reader: Callable[[], Any]) -> None:
        self._folder, self._start_reader = str(folder), start_reader
        self._reader: Any = None
        self._lock = threading.Lock()
        self.entries = functools.lru_cache(maxsize=64)(self._entries)
        self.commit = functools.lru_cache(maxsize=256)(self._commit)

    def read(self, oid: str) -> bytes:
        with self._lock:
            if self._reader is None or self._reader.proc.poll() is not None:
                self._reader = self._start_reader()
            self._reader.stdin.write(f"{oid}\n".encode())
            self._reader.stdin.flush()
            header = self._reader.stdout.readline().split()
            if len(header) != 3:
                raise RunStopped(
                    f"git has no object {oid}.", hint="Fetch the run's branches, or run `git fsck`."
                )
            data: bytes = self._reader.stdout.read(int(header[2]) + 1)
        return data[:-1]

    def write(self, kind: str, data: bytes) -> str:
        stored = LooseObjectDB(self._folder).store(IStream(kind.encode(), len(data), io.BytesIO(data)))
        return str(stored.binsha.hex())

    def _commit(self, oid: str) -> Commit:
        head, _, message = self.read(oid).decode(errors="replace").partition("\n\n")
        tree, *parents = re.findall(r"^(?:tree|parent) (\w+)$", head, re.MULTILINE)
        return Commit(tree, tuple(parents), message)

    def write_commit(self, tree: str, parents: list[str], who: str, message: str) -> str:
        signature = f"{who} {int(time.time())} {time.strftime('%z')}"
        lines = [f"tree {tree}", *(f"parent {parent}" for parent in parents)]
        lines += [f"author {signature}", f"committer {signature}", "", message.rstrip("\n"), ""]
        return self.write("commit", "\n".join(lines).encode(errors="replace"))

    def _entries(self, tree: str) -> Mapping[str, Entry]:
        found = _TREE_ENTRY.findall(self.read(tree))
        return {os.fsdecode(name): Entry(mode.decode().lstrip("0"), oid.hex()) for mode, name, oid in found}

    def _children(self, entry: Entry | None) -> Mapping[str, Entry]:
        return self.entries(entry.oid) if entry and entry.mode == FOLDER else {}

    def entry(self, tree: str, path: str) -> Entry | None:
        found: Entry | None = Entry(FOLDER, tree)
        for name in path.split("/"):
            found = self._children(found).get(name)
        return found

    def file(self, tree: str, path: str) -> bytes | None:
        return self._content(self.entry(tree, path))

    def _content(self, entry: Entry | None) -> bytes | None:
        return self.read(entry.oid) if entry and entry.is_file else None

    def walk(self, tree: str, folder: str = "") -> Iterator[tuple[str, Entry]]:
        """Everything below `folder`, by its path from the root."""
        top = self.entry(tree, folder) if folder else Entry(FOLDER, tree)
        for path, _, entry in self._differences(None, top, folder):
            if entry:
                yield path, entry

    def files(self, tree: str, folder: str) -> dict[str, bytes]:
        return {path: self.read(entry.oid) for path, entry in self.walk(tree, folder) if entry.is_file}

    def differences(self, old: str, new: str) -> list[tuple[str, Entry | None, Entry | None]]:
        return list(self._differences(Entry(FOLDER, old), Entry(FOLDER, new), ""))

    def _differences(
        self, old: Entry | None, new: Entry | None, path: str
    ) -> Iterator[tuple[str, Entry | None, Entry | None]]:
        leaves = [None if entry is None or entry.mode == FOLDER else entry for entry in (old, new)]
        if leaves[0] != leaves[1]:
            yield path, leaves[0], leaves[1]
        before, after = self._children(old), self._children(new)
        for name in sorted({name for name, _ in before.items() ^ after.items()}):
            yield from self._differences(
                before.get(name), after.get(name), f"{path}/{name}" if path else name
            )

    def changes(self, old: str, new: str) -> list[FileChange]:
        pairs = ((path, self._content(a), self._content(b)) for path, a, b in self.differences(old, new))
        return [FileChange(path, before, after) for path, before, after in pairs if before != after]

    def edit(self, tree: str, edits: Edits) -> str:
        return self._edit(self.entries(tree), edits, tree) or self.write("tree", b"")

    def _edit(self, current: Mapping[str, Entry], edits: Edits, unchanged: str | None) -> str | None:
        entries = dict(current)
        below: dict[str, dict[str, Entry | bytes | None]] = {}
        for path, value in edits.items():
            name, _, rest = path.partition("/")
            if rest:
                below.setdefault(name, {})[rest] = value
            elif value is None:
                entries.pop(name, None)
            else:
                entries[name] = Entry(FILE, self.write("blob", value)) if isinstance(value, bytes) else value
        for name, inner in below.items():
            old = entries.get(name)
            was_folder = old.oid if old and old.mode == FOLDER else None
            if oid := self._edit(self._children(old), inner, was_folder):
                entries[name] = Entry(FOLDER, oid)
            elif was_folder:
                del entries[name]
        if entries == current:
            return unchanged
        # git sorts a folder as if its name ended in a slash.
        rows = sorted(
            (os.fsencode(name) + b"/" * (entry.mode == FOLDER), entry) for name, entry in entries.items()
        )
        data = b"".join(
            b"%s %s\0%s" % (e.mode.encode(), n.rstrip(b"/"), bytes.fromhex(e.oid)) for n, e in rows
        )
        return self.write("tree", data) if rows else None

    def code(self, commit: str) -> str:
        """A commit's tree without Tenet's records: what is tested, judged and compared."""
        return self.edit(self.commit(commit).tree, {RECORDS: None})

    def with_records(self, code: str, commit: str) -> str:
        return self.edit(code, {RECORDS: self.entry(self.commit(commit).tree, RECORDS)})
