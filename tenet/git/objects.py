"""Reading and writing git objects with no process for each, since every checkpoint makes several."""

import bisect
import functools
import hashlib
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

FILE, FOLDER, LINK, SUBMODULE = "100644", "40000", "120000", "160000"
RECORDS = ".tenet"

_TREE_ROW = re.compile(rb"\d+ [^\0]+\0.{20}", re.DOTALL)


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


class _Folder(NamedTuple):
    entries: Mapping[str, Entry]
    rows: list[bytes]  # As git stores them, in its order.


_EMPTY = _Folder({}, [])


# A large folder's versions share nearly all of their rows, so each row is parsed once.
@functools.lru_cache(maxsize=30_000)
def _parse_row(row: bytes) -> tuple[str, Entry]:
    mode, _, name = row[:-21].partition(b" ")
    return os.fsdecode(name), Entry(mode.decode().lstrip("0"), row[-20:].hex())


def _format_row(name: str, entry: Entry) -> bytes:
    return b"%s %s\0%s" % (entry.mode.encode(), os.fsencode(name), bytes.fromhex(entry.oid))


def _order(row: bytes) -> bytes:
    """git sorts a folder as if its name ended in a slash."""
    name, entry = _parse_row(row)
    return os.fsencode(name) + b"/" * (entry.mode == FOLDER)


def _patched(folder: _Folder, changes: Mapping[str, Entry | None]) -> _Folder:
    """Formats and sorts only what changed, since a run's folders grow to thousands of records."""
    entries, rows = dict(folder.entries), list(folder.rows)
    for name, entry in changes.items():
        if old := entries.pop(name, None):
            del rows[bisect.bisect_left(rows, _order(_format_row(name, old)), key=_order)]
        if entry:
            entries[name] = entry
            bisect.insort(rows, _format_row(name, entry), key=_order)
    return _Folder(entries, rows)


class Objects:
    def __init__(self, folder: Path, start_reader: Callable[[], Any]) -> None:
        self._folder, self._start_reader = str(folder), start_reader
        self._reader: Any = None
        self._lock = threading.Lock()
        self._trees: dict[str, _Folder] = {}
        self._trees_lock = threading.Lock()
        self._stored: set[str] = set()
        self.code = functools.lru_cache(maxsize=256)(self._code)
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
        oid = hashlib.sha1(b"%s %d\0%s" % (kind.encode(), len(data), data), usedforsecurity=False).hexdigest()
        if oid not in self._stored:
            LooseObjectDB(self._folder).store(IStream(kind.encode(), len(data), io.BytesIO(data)))
            if len(self._stored) > 1000:
                self._stored.clear()
            self._stored.add(oid)
        return oid

    def _commit(self, oid: str) -> Commit:
        head, _, message = self.read(oid).decode(errors="replace").partition("\n\n")
        tree, *parents = re.findall(r"^(?:tree|parent) (\w+)$", head, re.MULTILINE)
        return Commit(tree, tuple(parents), message)

    def write_commit(self, tree: str, parents: list[str], who: str, message: str) -> str:
        signature = f"{who} {int(time.time())} {time.strftime('%z')}"
        lines = [f"tree {tree}", *(f"parent {parent}" for parent in parents)]
        lines += [f"author {signature}", f"committer {signature}", "", message.rstrip("\n"), ""]
        return self.write("commit", "\n".join(lines).encode(errors="replace"))

    def entries(self, tree: str) -> Mapping[str, Entry]:
        return self._read_folder(tree).entries

    def _read_folder(self, tree: str) -> _Folder:
        if (folder := self._trees.get(tree)) is None:
            rows = _TREE_ROW.findall(self.read(tree))
            folder = _Folder(dict(map(_parse_row, rows)), rows)
        self._remember(tree, folder)
        return folder

    def _remember(self, tree: str, folder: _Folder) -> None:
        with self._trees_lock:
            self._trees.pop(tree, None)
            self._trees[tree] = folder
            if len(self._trees) > 100:
                del self._trees[next(iter(self._trees))]

    def names(self, tree: str, folder: str) -> list[str]:
        return list(self._below(self.entry(tree, folder)).entries)

    def _below(self, entry: Entry | None) -> _Folder:
        return self._read_folder(entry.oid) if entry and entry.mode == FOLDER else _EMPTY

    def entry(self, tree: str, path: str) -> Entry | None:
        found: Entry | None = Entry(FOLDER, tree)
        for name in path.split("/"):
            found = self._below(found).entries.get(name)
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
        before, after = self._below(old), self._below(new)
        for name in sorted({_parse_row(row)[0] for row in set(before.rows).symmetric_difference(after.rows)}):
            yield from self._differences(
                before.entries.get(name), after.entries.get(name), f"{path}/{name}" if path else name
            )

    def changes(self, old: str, new: str) -> list[FileChange]:
        pairs = ((path, self._content(a), self._content(b)) for path, a, b in self.differences(old, new))
        return [FileChange(path, before, after) for path, before, after in pairs if before != after]

    def edit(self, tree: str, edits: Edits) -> str:
        return self._edit(tree, edits) or self.write("tree", b"")

    def _edit(self, tree: str | None, edits: Edits) -> str | None:
        """None stands for a folder with nothing in it."""
        folder = self._read_folder(tree) if tree else _EMPTY
        wanted: dict[str, Entry | None] = {}
        below: dict[str, dict[str, Entry | bytes | None]] = {}
        for path, value in edits.items():
            name, _, rest = path.partition("/")
            if rest:
                below.setdefault(name, {})[rest] = value
            else:
                wanted[name] = Entry(FILE, self.write("blob", value)) if isinstance(value, bytes) else value
        for name, inner in below.items():
            old = wanted.get(name, folder.entries.get(name))
            was_folder = old.oid if old and old.mode == FOLDER else None
            if oid := self._edit(was_folder, inner):
                wanted[name] = Entry(FOLDER, oid)
            elif was_folder:
                wanted[name] = None
        if not (changes := {name: new for name, new in wanted.items() if new != folder.entries.get(name)}):
            return tree
        if not (folder := _patched(folder, changes)).rows:
            return None
        self._remember(tree := self.write("tree", b"".join(folder.rows)), folder)
        return tree

    def _code(self, commit: str) -> str:
        """A commit's tree without Tenet's records: what is tested, judged and compared."""
        return self.edit(self.commit(commit).tree, {RECORDS: None})

    def with_records(self, code: str, commit: str) -> str:
        return self.edit(code, {RECORDS: self.entry(self.commit(commit).tree, RECORDS)})
