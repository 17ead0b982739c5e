"""The files that can be recalled: in the checkout, and on the branches of runs that are not merged yet."""

import os
import stat
import time

from tenet.git import quick
from tenet.guard.paths import git_home

KNOWLEDGE = ".tenet/knowledge"
JOURNAL = ".tenet/journal"
MAX_BYTES = 1 << 20  # Of one file. The rest is not searched.
_SUFFIXES = (".md", ".markdown", ".txt")
_LITTER = ".#~"  # How the names of editors' own files start.
_FILE, _FOLDER = stat.S_IFREG >> 12, stat.S_IFDIR >> 12
_LONGEST_TICK = 2_000_000_000  # Nanoseconds.
_EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

# By folder: its names and, for each file, a number that changes when it does. Anything else has one below 0.
Listings = dict[str, tuple[list[str], list[int]]]


def _stamp(changed: int, now: int) -> int:
    """A file's clock moves in ticks, so one that was saved this instant could change again unseen."""
    tick = 30_000_000 if changed % 1_000_000_000 else _LONGEST_TICK
    return now if -_LONGEST_TICK < now - changed < tick else changed


def _stamps(names: list[str], folder: int) -> list[int]:
    """This loop is a third of a prompt hook's time, so all that can wait for a change is left out of it."""
    lstat, stamps = os.lstat, list[int]()
    while len(stamps) < len(names):
        try:
            for name in names[len(stamps) :]:
                found = lstat(name, dir_fd=folder)
                stamps.append(found.st_ctime_ns if found[0] >> 12 == _FILE else -(found[0] >> 12))
        except OSError:  # It went a moment ago.
            stamps.append(-1)
    return stamps


def _scan(root: str, folder: str, listings: Listings, only: str = "") -> None:
    """Links are not followed: one that came with a pull could lead to any of the user's files."""
    try:
        descriptor = os.open(f"{root}/{folder}", os.O_RDONLY | os.O_DIRECTORY)
    except OSError:
        return
    try:
        now, names = time.time_ns(), [only] if only else os.listdir(descriptor)
        stamps = _stamps(names, descriptor)
    finally:
        os.close(descriptor)
    if max(stamps, default=0) >= (settled := now - _LONGEST_TICK):
        stamps = [stamp if stamp < settled else _stamp(stamp, now) for stamp in stamps]
    listings[folder] = names, stamps
    for name, stamp in zip(names, stamps, strict=True) if -_FOLDER in stamps else ():
        if stamp == -_FOLDER and name[0] not in _LITTER:
            _scan(root, f"{folder}/{name}", listings)


def is_searched(name: str, stamp: int) -> bool:
    return stamp >= 0 and name[0] not in _LITTER and (name.lower().endswith(_SUFFIXES) or "." not in name)


def in_checkout(root: str, shelf: str) -> Listings:
    """The shelf is `notes`, or `history` for the journal and the specs."""
    listings: Listings = {}
    _scan(root, KNOWLEDGE if shelf == "notes" else JOURNAL, listings)
    if shelf == "history" and os.path.isdir(f"{root}/.tenet/runs"):
        for run in os.listdir(f"{root}/.tenet/runs"):
            _scan(root, f".tenet/runs/{run}/journal", listings)
            _scan(root, f".tenet/runs/{run}", listings, only="spec.md")
    return listings


def refs_signature(root: str) -> str:
    """Changes when a run's branch does, and saves starting git when none has."""
    home, now = git_home(root), time.time_ns()
    places = (f"{home}/{name}" for name in ("refs/heads/tenet", "packed-refs", "reftable"))
    return str([_stamp(os.stat(path).st_ctime_ns, now) for path in places if os.path.exists(path)])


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
        with open(f"{root}/{path}", "rb", buffering=0) as file:
            # Asking for the limit itself would allocate it, for each of thousands of small files.
            return file.read(min(os.fstat(file.fileno()).st_size, MAX_BYTES) + 1)
    except OSError:
        return None
