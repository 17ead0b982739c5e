"""What conversations leave behind, for `tenet clean`."""

from collections.abc import Iterator

from tenet.gate import passing, resident
from tenet.git.repo import Repo
from tenet.git.worktree import holder
from tenet.records.config import Config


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
    return resident.remove(repo, config, dry=dry) + passing.remove(repo, config, dry=dry)
