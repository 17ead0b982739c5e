"""The user's own checkout. Its files are only ever read, and its index changes only in `stage`."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from tenet.errors import RunStopped
from tenet.git.objects import FOLDER, Entry
from tenet.git.repo import Repo

EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
PATHS_PER_COMMAND = 200

Entries = Mapping[str, Entry | None]


class Conflict(Exception):
    """Two changes to one file cannot be told apart."""


def _batches(items: Sequence[str]) -> Iterator[Sequence[str]]:
    return (items[at : at + PATHS_PER_COMMAND] for at in range(0, len(items), PATHS_PER_COMMAND))


def committed(repo: Repo, commit: str, path: str) -> Entry | None:
    entry = repo.objects.entry(repo.objects.commit(commit).tree, path)
    return None if entry and entry.mode == FOLDER else entry


def staged(repo: Repo, paths: Sequence[str], index: Path | None = None) -> dict[str, Entry | None]:
    found: dict[str, Entry | None] = dict.fromkeys(paths)
    env = {"GIT_LITERAL_PATHSPECS": "1"} | ({"GIT_INDEX_FILE": str(index)} if index else {})
    for batch in _batches(paths):
        for row in filter(None, repo.git("ls-files", "-sz", "--", *batch, env=env).split("\0")):
            fields, _, path = row.partition("\t")
            if path in found:
                found[path] = Entry(*fields.split()[:2])
    return found


def store(repo: Repo, head: str, layers: Sequence[tuple[Path, Sequence[str]]]) -> list[Entries]:
    """Files below each folder as `git add` would store them, filters and all, through a private index."""
    found: list[Entries] = []
    with tempfile.TemporaryDirectory(prefix="tenet-index-") as scratch:
        clean, index = Path(scratch, "clean"), Path(scratch, "index")
        repo.git("read-tree", head, env={"GIT_INDEX_FILE": str(clean)})
        for folder, paths in layers:
            shutil.copy(clean, index)
            where = ("-C", str(folder), f"--git-dir={repo.git_dir}", f"--work-tree={folder}")
            files = [path for path in paths if (folder / path).is_symlink() or (folder / path).is_file()]
            for batch in _batches(files):
                add = ("update-index", "--add", "--replace", "--", *batch)
                repo.git(*where, *add, env={"GIT_INDEX_FILE": str(index)})
            found.append(dict.fromkeys(paths) | staged(repo, files, index))
    return found


def ignored(repo: Repo, paths: Sequence[str], excludes: Path) -> set[str]:
    """Those that git would not add. A tracked file is never among them."""
    found: set[str] = set()
    options = ("-c", f"core.excludesFile={excludes}", "ls-files", "-zoi", "--exclude-standard", "--")
    for batch in _batches(paths):
        found.update(repo.git(*options, *batch, env={"GIT_LITERAL_PATHSPECS": "1"}).split("\0"))
    return found


def combine(repo: Repo, base: Entry | None, ours: Entry | None, theirs: Entry | None) -> Entry | None:
    """`ours`, with the change from `base` to `theirs`. Raises Conflict."""
    if base == theirs or ours == theirs:
        return ours
    if base == ours:
        return theirs
    if not (base and ours and theirs and base.is_file and ours.is_file and theirs.is_file):
        raise Conflict
    with tempfile.TemporaryDirectory(prefix="tenet-merge-") as scratch:
        files = [Path(scratch, name) for name in ("ours", "base", "theirs")]
        try:
            for file, entry in zip(files, (ours, base, theirs), strict=True):
                file.write_bytes(repo.objects.read(entry.oid))
        except RunStopped:  # `git gc` removes a version that no commit holds, after two weeks.
            raise Conflict from None
        if repo.attempt("merge-file", "-q", *map(str, files)).code:
            raise Conflict
        mode = theirs.mode if base.mode == ours.mode else ours.mode
        return Entry(mode, repo.objects.write("blob", files[0].read_bytes()))


def stage(repo: Repo, entries: Entries) -> None:
    """Set these paths in the user's index, and no others."""
    # Removals come first, in case a folder takes a file's place.
    for batch in _batches([path for path, entry in entries.items() if entry is None]):
        repo.git("update-index", "--force-remove", "--", *batch)
    rows = [f"{entry.mode},{entry.oid},{path}" for path, entry in entries.items() if entry]
    for batch in _batches(rows):
        repo.git("update-index", "--add", *(part for row in batch for part in ("--cacheinfo", row)))
    repo.attempt("update-index", "-q", "--ignore-submodules", "--refresh")
