"""Moving the user's branch forward to a run's tip."""

from tenet.delivery.base import is_users
from tenet.engine.store import StoredRun
from tenet.errors import RunStopped, TenetError, suggest
from tenet.git import user, worktree
from tenet.git.repo import Repo
from tenet.guard.paths import git_operation


def target(repo: Repo, stored: StoredRun, named: str | None) -> str:
    """The branch that the run was cut from, or if that has gone, the current one."""
    branches = [ref.removeprefix("refs/heads/") for ref in repo.refs("refs/heads/")]
    theirs = [name for name in branches if is_users(name)]
    if named and named not in theirs:
        raise TenetError(f"`{named}` is not a branch of yours.", hint=suggest(named, theirs))
    for name in (named, stored.record.base_branch, repo.current_branch()):
        if name in theirs:
            if not repo.merge_base(f"refs/heads/{name}", stored.tip):
                raise TenetError(f"{name} shares no history with the run.", hint="Name another with --into.")
            return name
    raise TenetError("It is not clear which branch this run is for.", hint="Name one with --into.")


def require_room(repo: Repo, branch: str, tip: str) -> None:
    """Said before anything is checked or paid for. git has the last word, in `advance`."""
    ref = f"refs/heads/{branch}"
    checkout = worktree.holder(repo, ref)
    # No checkout has a branch while it is rebased.
    if (checkout or not repo.current_branch()) and (operation := git_operation(str(checkout or repo.root))):
        raise RunStopped(
            f"A {operation} is in progress. Nothing was changed.",
            hint="Finish or abort it, then run `tenet land` again.",
        )
    if checkout is None:
        return
    objects, fork = repo.objects, repo.merge_base(ref, tip) or tip
    changed = {
        path for path, _, _ in objects.differences(objects.commit(fork).tree, objects.commit(tip).tree)
    }
    if both := sorted(changed & set(Repo(checkout).uncommitted())):
        raise RunStopped(
            f"The run changes files that you have edited and not committed: {', '.join(both[:20])}. "
            "Nothing was changed.",
            hint="Commit or stash your edits, then run `tenet land` again.",
        )


def advance(repo: Repo, branch: str, tip: str) -> None:
    """Only ever a fast-forward, so the branch ends on exactly the tree that was tested."""
    ref = f"refs/heads/{branch}"
    if checkout := worktree.holder(repo, ref):
        # By default git overwrites ignored files, and `merge.autoStash` can leave edits in conflict.
        flags = ("--ff-only", "--no-squash", "--no-overwrite-ignore", "--no-autostash")
        result = user.git(checkout, "merge", "-q", *flags, tip)
    else:  # Unlike `update-ref`, this refuses a branch that is being rebased.
        result = user.git(repo.root, "fetch", "-q", "--no-write-fetch-head", ".", f"{tip}:{ref}")
    if result.code:
        raise RunStopped(
            f"git would not move {branch}, and nothing of yours was changed:\n{result.error}",
            hint="Mend that, then run `tenet land` again.",
        )
