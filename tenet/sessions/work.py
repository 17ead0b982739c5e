"""A conversation's own work: its edits replayed on the user's HEAD, without anybody else's."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tenet.git import checkout
from tenet.git.checkout import EMPTY_BLOB, Conflict, combine
from tenet.git.objects import RECORDS, Entry
from tenet.git.repo import Repo

UNSEEN = Entry("", "")  # A version of which there is no copy. Nothing can be combined with it.


class Step(NamedTuple):
    before: Entry | None
    after: Entry | None


@dataclass(frozen=True)
class Work:
    head: str
    tree: str
    files: Mapping[str, Entry | None]  # What `tree` changes.
    tangled: Sequence[str]  # Left out of `tree`, since they cannot be parted from somebody else's edits.


def replay(repo: Repo, steps: Sequence[Step], onto: Entry | None) -> Entry | None:
    """Raises Conflict."""
    # Whatever came before the last step that started from `onto` has since been committed, or undone.
    start = max((at for at, step in enumerate(steps) if step.before == onto), default=0)
    try:
        return _apply(repo, steps[start:], onto)
    except Conflict:
        # Some may have been committed or staged along with the user's edits, which hides where they end.
        for at in reversed(range(start, len(steps))):
            with contextlib.suppress(Conflict):
                if onto == steps[at].after or _apply(repo, steps[at : at + 1], onto) == onto:
                    return _apply(repo, steps[at + 1 :], onto)
        raise


def _apply(repo: Repo, steps: Sequence[Step], onto: Entry | None) -> Entry | None:
    joined: list[Step] = []
    for step in steps:
        follows = joined and joined[-1].after == step.before
        joined.append(Step(joined.pop().before, step.after) if follows else step)
    for step in joined:
        if UNSEEN in step:
            raise Conflict
        onto = combine(repo, step.before, onto, step.after)
    return onto


def _still_there(repo: Repo, base: Entry | None, ours: Entry | None, on_disk: Entry | None) -> Entry | None:
    """`ours`, less any part that the user has taken back. Lines that they rewrote are their edit on top."""
    with contextlib.suppress(Conflict):
        return combine(repo, combine(repo, base, on_disk, ours), ours, on_disk)
    return ours


def separate(repo: Repo, head: str, steps: Mapping[str, Sequence[Step]]) -> Work:
    (on_disk,) = checkout.store(repo, head, [(repo.root, list(steps))])
    files, tangled = {}, []
    for path in sorted(steps):
        if (base := checkout.committed(repo, head, path)) == on_disk[path]:
            continue
        try:
            ours = _still_there(repo, base, replay(repo, steps[path], base), on_disk[path])
        except Conflict:
            if not path.startswith(f"{RECORDS}/"):  # No code depends on a note, so it can be left behind.
                tangled.append(path)
            continue
        if ours != base:
            files[path] = ours
    tree = repo.objects.commit(head).tree
    # Removals first, in case a folder takes a file's place or a file a folder's.
    tree = repo.objects.edit(tree, {path: None for path, entry in files.items() if entry is None})
    return Work(head, repo.objects.edit(tree, {path: e for path, e in files.items() if e}), files, tangled)


def restage(repo: Repo, work: Work, steps: Mapping[str, Sequence[Step]]) -> dict[str, Entry | None]:
    """The index entries that keep the user's staged edits staged once the work is committed.

    Raises Conflict, with the path.
    """
    entries = {}
    for path, now in checkout.staged(repo, list(work.files)).items():
        base, ours = checkout.committed(repo, work.head, path), work.files[path]
        intended = base is None and now and now.oid == EMPTY_BLOB  # As `git add -N` leaves it.
        try:
            entries[path] = ours if intended else combine(repo, base, now, ours)
        except Conflict:
            try:  # It may have been staged part-way through the conversation's edits.
                entries[path] = replay(repo, steps[path], now)
            except Conflict:
                raise Conflict(path) from None
    return entries
