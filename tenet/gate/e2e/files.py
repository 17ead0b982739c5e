"""Puts a scratch copy's files back, so that one scenario's data is not the next one's."""

import os
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path

from tenet.agents.scope import Scope

# Too large to copy, and no place for a product's data.
LEFT_ALONE = {".git", "node_modules", ".venv", "venv", ".tox", "__pycache__", ".next", ".gradle"}

Stamp = tuple[int, ...]


class Snapshot:
    def __init__(self, root: Path, store: Path, scope: Scope, spare: Path) -> None:
        self._root, self._store, self._scope, self._spare = root.resolve(), store, scope, spare.resolve()
        self._stamps: dict[Path, Stamp] = {}
        store.mkdir()
        for path in self._walk(self._root):
            self._stamps[path] = _stamp(path)
            _copy(path, self._kept(path))

    def restore(self) -> None:
        for path in self._walk(self._root):
            if self._stamps.get(path) == _stamp(path) or path in self._spare.parents:
                continue
            if stat.S_ISDIR(path.lstat().st_mode):
                shutil.rmtree(path)
            else:
                path.unlink()
        for path in self._stamps:
            self._scope.check()
            if not os.path.lexists(path):
                _copy(self._kept(path), path)
                self._stamps[path] = _stamp(path) if os.path.lexists(path) else ()

    def _kept(self, path: Path) -> Path:
        return self._store / path.relative_to(self._root)

    def _walk(self, folder: Path) -> Iterator[Path]:
        """Parents first, never through a link. The caller may remove what it is given."""
        for path in list(folder.iterdir()):
            self._scope.check()
            # CACHEDIR.TAG is how Cargo, among others, marks a folder as a build cache.
            if path.name in LEFT_ALONE or path == self._spare or os.path.lexists(path / "CACHEDIR.TAG"):
                continue
            yield path
            if not path.is_symlink() and path.is_dir():
                yield from self._walk(path)


def _stamp(path: Path) -> Stamp:
    found = path.lstat()
    if stat.S_ISDIR(found.st_mode):
        return (stat.S_IFDIR,)
    return found.st_mode, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def _copy(source: Path, target: Path) -> None:
    """Sockets and pipes are not copied: what made them has ended."""
    if source.is_symlink() or source.is_file():
        shutil.copy2(source, target, follow_symlinks=False)
    elif source.is_dir():
        target.mkdir()
