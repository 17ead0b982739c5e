"""The full-text index, `.tenet/local/knowledge.db`. It holds nothing that cannot be read again."""

import contextlib
import os
import sqlite3
import zlib
from array import array
from collections.abc import Callable, Iterator

from tenet.memory import sources, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    T = TypeVar("T")

PATH = ".tenet/local/knowledge.db"
# `run` is empty for the checkout's files, and otherwise names the branch that holds them.
_SCHEMA = """
CREATE TABLE known (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID;
CREATE TABLE listings (shelf, folder BLOB, names BLOB, stamps BLOB, PRIMARY KEY (shelf, folder));
CREATE TABLE languages (name TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE files (id INTEGER PRIMARY KEY, shelf, run, path, name, kind, source, verified, at, job,
    retired, merged, problem, UNIQUE (shelf, run, path));
CREATE INDEX problems ON files (problem) WHERE problem != '';
CREATE TABLE replacements (file REFERENCES files ON DELETE CASCADE, old);
CREATE INDEX replacements_by_file ON replacements (file);
CREATE INDEX replacements_by_old ON replacements (old);
CREATE TABLE passages (id INTEGER PRIMARY KEY, file INTEGER REFERENCES files ON DELETE CASCADE,
    is_note, size, text);
CREATE INDEX passages_by_file ON passages (file);
CREATE VIRTUAL TABLE terms USING fts5 (words, about, tokenize = ascii)
"""
_VERSION = zlib.crc32(f"{_SCHEMA}{words.VERSION}".encode()) >> 1


class Behind(Exception):
    """More has changed than a caller in a hurry can wait for."""


def cost(data: bytes | None) -> int:
    """Of indexing a file, in bytes of text that take as long."""
    return 700 + len(data or b"")


def using(root: str, work: "Callable[[Index], T]", *, wait: float = 15) -> "T":
    """A damaged index is made again. If it is not writable in `wait` seconds, one in memory stands in."""
    for _ in range(2 if os.path.isdir(f"{root}/.tenet") else 0):
        try:
            return _with(root, f"{root}/{PATH}", work, wait)
        except (sqlite3.Error, OSError, ValueError) as error:
            if getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
                break
            for suffix in ("", "-wal", "-shm"):
                with contextlib.suppress(OSError):
                    os.unlink(f"{root}/{PATH}{suffix}")
    return in_memory(root, work)


def in_memory(root: str, work: "Callable[[Index], T]") -> "T":
    return _with(root, ":memory:", work, 0)


def _with(root: str, path: str, work: "Callable[[Index], T]", wait: float) -> "T":
    if path != ":memory:" and not os.path.exists(path):
        from pathlib import Path

        from tenet.files import ignored_folder

        ignored_folder(Path(path).parent)
    with contextlib.closing(sqlite3.connect(path, timeout=wait, isolation_level=None)) as db:
        return work(Index(root, db, is_kept=path != ":memory:"))


def _changed(had: list[str], old: "array[int]", has: list[str], new: list[int]) -> list[tuple[str, int]]:
    """Each name with its new stamp, or -1 if it has gone."""
    if had == has:
        return [(name, stamp) for name, stamp, was in zip(has, new, old, strict=True) if stamp != was]
    known = dict(zip(had, old, strict=False))
    fresh = [(name, stamp) for name, stamp in zip(has, new, strict=True) if known.pop(name, None) != stamp]
    return [*((name, -1) for name in known), *sorted(fresh)]


class Index:
    def __init__(self, root: str, db: sqlite3.Connection, *, is_kept: bool) -> None:
        self.root, self.db, self.is_kept = root, db, is_kept
        self.allowance = float("inf")  # How much may still be indexed before `Behind` is raised.
        db.executescript("PRAGMA synchronous = OFF; PRAGMA foreign_keys = ON; PRAGMA trusted_schema = OFF")
        if self._version() != _VERSION:
            db.execute("PRAGMA journal_mode = WAL")
            with self._writing():
                if self._version() != _VERSION:
                    for statement in _SCHEMA.split(";"):  # Fails on another version's, which is then deleted.
                        db.execute(statement)
                    db.execute(f"PRAGMA user_version = {_VERSION}")

    def _version(self) -> int:
        return int(self.db.execute("PRAGMA user_version").fetchone()[0])

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        self.db.execute("BEGIN IMMEDIATE")
        with self.db:
            yield

    def get(self, key: str) -> str:
        row = self.db.execute("SELECT value FROM known WHERE key = ?", (key,)).fetchone()
        return str(row[0]) if row else ""

    def set(self, key: str, value: str) -> None:
        self.db.execute("REPLACE INTO known VALUES (?, ?)", (key, value))

    def refresh(self, *shelves: str) -> None:
        for shelf in shelves:
            self.read_checkout(shelf)
            self.read_branches(shelf)

    def read_checkout(self, shelf: str) -> None:
        found = sources.in_checkout(self.root, shelf)
        # One row holds a whole folder: reading a row for each file would take a fifth of a hook's time.
        rows = {
            os.fsencode(folder): (os.fsencode("\0".join(names)), array("q", stamps).tobytes())
            for folder, (names, stamps) in found.items()
        }
        if rows == self._listings(shelf):
            return
        with self._writing():
            known = self._listings(shelf)
            for key in sorted(key for key in rows.keys() | known.keys() if rows.get(key) != known.get(key)):
                folder, (names, stamps) = os.fsdecode(key), known.get(key, (b"", b""))
                before, now = (
                    (os.fsdecode(names).split("\0"), array("q", stamps)),
                    found.get(folder, ([], [])),
                )
                for name, stamp in _changed(*before, *now):
                    path, wanted = f"{folder}/{name}", sources.is_searched(name, stamp)
                    self.put(shelf, "", path, sources.read(self.root, path) if wanted else None)
                self.db.execute("DELETE FROM listings WHERE shelf = ? AND folder = ?", (shelf, key))
                if key in rows:
                    self.db.execute("INSERT INTO listings VALUES (?, ?, ?, ?)", (shelf, key, *rows[key]))

    def _listings(self, shelf: str) -> dict[bytes, tuple[bytes, bytes]]:
        rows = self.db.execute("SELECT folder, names, stamps FROM listings WHERE shelf = ?", (shelf,))
        return {folder: (names, stamps) for folder, names, stamps in rows}

    def read_branches(self, shelf: str) -> None:
        if (signature := sources.refs_signature(self.root)) == self.get(f"refs {shelf}"):
            return
        with self._writing():
            tips = sources.run_branches(self.root)
            keys = self.db.execute("SELECT key FROM known WHERE key LIKE ?", (f"tip {shelf} %",)).fetchall()
            for run in {key.split(" ")[2] for (key,) in keys} - tips.keys():
                self._forget(shelf, run)
            for run, tip in tips.items():
                if (old := self.get(f"tip {shelf} {run}")) == tip:
                    continue
                if (changes := sources.on_branch(self.root, shelf, run, old, tip)) is None:
                    self._forget(shelf, run)
                    changes = sources.on_branch(self.root, shelf, run, "", tip)
                for path, data in (changes or {}).items():
                    self.put(shelf, run, path, data)
                if changes is None:
                    signature = "try again"
                else:
                    self.set(f"tip {shelf} {run}", tip)
            self.set(f"refs {shelf}", signature)

    def _forget(self, shelf: str, run: str) -> None:
        paths = self.db.execute("SELECT path FROM files WHERE shelf = ? AND run = ?", (shelf, run)).fetchall()
        for (path,) in paths:
            self.put(shelf, run, path, None)
        self.db.execute("DELETE FROM known WHERE key = ?", (f"tip {shelf} {run}",))

    def put(self, shelf: str, run: str, path: str, data: bytes | None) -> None:
        """With no data, the file is only removed."""
        from tenet.memory.reading import Reading

        self.allowance -= cost(data)
        if self.allowance < 0:
            raise Behind
        db, path = self.db, path.encode(errors="replace").decode()
        gone = "SELECT id FROM files WHERE shelf = ? AND run = ? AND path = ?"
        for (file,) in db.execute(gone, (shelf, run, path)).fetchall():
            db.execute("DELETE FROM terms WHERE rowid IN (SELECT id FROM passages WHERE file = ?)", (file,))
            db.execute("DELETE FROM files WHERE id = ?", (file,))
        if data is None:
            return
        read = Reading(path, data)
        if run and read.kind == "note" and not read.field("job"):
            return  # The user's own, in a folder that has the run's name.
        labels = (read.name, read.kind, *map(read.field, ("source", "verified", "at", "job")))
        row = (shelf, run, path, *labels, read.retired or "", read.merged, read.problem)
        file = db.execute(f"INSERT INTO files VALUES (NULL{', ?' * len(row)})", row).lastrowid
        for old in read.supersedes:
            db.execute("INSERT INTO replacements VALUES (?, ?)", (file, old.casefold()))
        about = words.split(read.about)
        for text in read.passages:
            latin = words.language(found := words.split(text))
            passage = (file, read.kind == "note", len(set(found)), text)
            number = db.execute("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?)", passage).lastrowid
            terms = (number, words.terms(found, latin), words.terms(about, latin))
            db.execute("INSERT INTO terms (rowid, words, about) VALUES (?, ?, ?)", terms)
            db.execute("INSERT OR IGNORE INTO languages VALUES (?)", (latin,))

    def languages(self) -> list[str]:
        return [name for (name,) in self.db.execute("SELECT name FROM languages")]

    def problems(self) -> list[str]:
        return [text for (text,) in self.db.execute("SELECT problem FROM files WHERE problem != '' LIMIT 10")]
