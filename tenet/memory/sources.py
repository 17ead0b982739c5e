"""The files that can be recalled: in the checkout, and on the branches of runs that are not merged yet."""

import os
import stat
import time

from tenet.git import quick
from tenet.guard.paths import git_home

KNOWLEDGE = ".tenet/knowledge"
MAX_BYTES = 1 << 20  # Of one file. The rest is not searched.
_SUFFIXES = (".md", ".markdown", ".txt")
_LONGEST_TICK = 2_000_000_000  # Nanoseconds.
_EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

Stamps = dict[str, int]  # By path: a number that changes when the file does.


def _stamp(found: os.stat_result, now: int) -> int:
    """A file's clock moves in ticks, so one that was saved this instant could change again unseen."""
    changed = found.st_ctime_ns
    tick = 30_000_000 if changed % 1_000_000_000 else _LONGEST_TICK
    return now if -_LONGEST_TICK < now - changed < tick else changed + found.st_size


def _scan(root: str, folder: str, stamps: Stamps, *, below: bool = True) -> None:
    """Links are not followed: one that came with a pull could lead to any of the user's files."""
    try:
        descriptor = os.open(f"{root}/{folder}", os.O_RDONLY | os.O_DIRECTORY)
    except OSError:
        return
    try:
        now = time.time_ns()
        settled = now - _LONGEST_TICK  # For these the call to `_stamp` is saved.
        for name in os.listdir(descriptor):
            try:
                found = os.lstat(name, dir_fd=descriptor)
            except OSError:
                continue
            if name[0] in ".#~":
                continue
            if not stat.S_ISREG(found.st_mode):
                if below and stat.S_ISDIR(found.st_mode):
                    _scan(root, f"{folder}/{name}", stamps)
            elif name[-3:] == ".md" or name.lower().endswith(_SUFFIXES) or "." not in name:
                changed = found.st_ctime_ns
                stamps[f"{folder}/{name}"] = (
                    changed + found.st_size if changed < settled else _stamp(found, now)
                )
    finally:
        os.close(descriptor)


def in_checkout(root: str, shelf: str) -> Stamps:
    """The shelf is `notes`, or `history` for the journal and the specs."""
    stamps: Stamps = {}
    _scan(root, KNOWLEDGE if shelf == "notes" else ".tenet/journal", stamps)
    if shelf == "history" and os.path.isdir(f"{root}/.tenet/runs"):
        for run in os.listdir(f"{root}/.tenet/runs"):
            _scan(root, f".tenet/runs/{run}/journal", stamps)
            _scan(root, f".tenet/runs/{run}", top := Stamps(), below=False)
            stamps.update({path: stamp for path, stamp in top.items() if path.endswith("/spec.md")})
    return stamps


def refs_signature(root: str) -> str:
    """Changes when a run's branch does, and saves starting git when none has."""
    home, now = git_home(root), time.time_ns()
    places = (f"{home}/{name}" for name in ("refs/heads/tenet", "packed-refs", "reftable"))
    return str([_stamp(os.stat(path), now) for path in places if os.path.exists(path)])


def run_branches(root: str) -> dict[str, str]:
    """Each run's tip."""
    listing = quick.ask(
        root, "for-each-ref", "--format=%(refname:lstrip=3) %(objectname)", "refs/heads/tenet/"
    )
    return {run: tip for run, _, tip in (line.partition(" ") for line in (listing or "").splitlines())}


def on_branch(root: str, shelf: str, run: str, old: str, new: str) -> dict[str, bytes | None] | None:
    """What the run itself wrote or removed between two commits. None if git no longer has one of them."""
    history = [f".tenet/runs/{run}/journal", f".tenet/runs/{run}/spec.md"]
    paths = [f"{KNOWLEDGE}/{run}"] if shelf == "notes" else history
    listing = quick.ask(root, "diff-tree", "-r", "-z", "--no-renames", old or _EMPTY_TREE, new, "--", *paths)
    if listing is None:
        return None
    parts = listing.split("\0")
    rows = {path: row.split() for row, path in zip(parts[::2], parts[1::2], strict=False)}
    wanted = {path: row[3] for path, row in rows.items() if row[1].startswith("100") and path.endswith(".md")}
    if (contents := quick.blobs(root, list(wanted.values()))) is None:
        return None
    return dict.fromkeys(rows) | dict(zip(wanted, contents, strict=True))


def read(root: str, path: str) -> bytes | None:
    try:
        with open(f"{root}/{path}", "rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError:
        return None
