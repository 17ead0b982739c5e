"""What conversations leave behind, for `tenet clean`."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import filelock

from tenet.gate import passing, resident
from tenet.gate.bench import Bench
from tenet.git.repo import Repo
from tenet.git.worktree import holder
from tenet.records.config import Config
from tenet.sessions.trail import Trail


def branches(repo: Repo, *, dry: bool) -> Iterator[tuple[str, bool]]:
    """Each session branch, and whether it goes. A conversation that edits again opens its branch again."""
    current, head = repo.current_branch(), repo.resolve("HEAD")
    theirs = head and current and not current.startswith(("tenet/", "tenet-job/", "tenet-session/"))
    for ref, tip in repo.refs("refs/heads/tenet-session/").items():
        merged = bool(theirs and head and _adds_nothing(repo, head, tip) and not holder(repo, ref))
        if merged and not dry:
            repo.attempt("update-ref", "--no-deref", "-d", ref, tip)
        yield ref.removeprefix("refs/heads/"), merged


def _adds_nothing(repo: Repo, head: str, tip: str) -> bool:
    """The user may have committed the same work by hand."""
    fork = repo.merge_base(head, tip)
    return fork == tip or (fork is not None and repo.merge(head, tip) == (repo.objects.commit(head).tree, []))


def worktrees(repo: Repo, config: Config, *, dry: bool) -> int:
    """Removes the gate's scratch copies, those of a killed Stop hook too, and counts them."""
    found = resident.remove(repo, config, dry=dry) + passing.remove(repo, config, dry=dry)
    for trail in filter(Trail.is_due, Trail.all(str(repo.root))):
        with contextlib.suppress(filelock.Timeout), filelock.FileLock(Path(trail.folder, "lock"), timeout=0):
            bench = Bench(repo, config, trail.bench)
            found += len(names := bench.names())
            if not (dry and names):
                bench.close()
    return found
