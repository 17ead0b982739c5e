"""Git: branches, tags, the stash, history and pushes."""

import re
import shlex

from tenet.git import quick
from tenet.guard.call import Options
from tenet.guard.denial import Stop
from tenet.guard.paths import within
from tenet.guard.shell import Shell
from tenet.guard.world import UNKNOWN, listed
from tenet.text import count

_TENET_BRANCH = re.compile(r"(refs/heads/)?tenet(-job|-session)?/")
_READS = (
    "status diff log show blame rev-parse rev-list ls-files ls-tree ls-remote grep describe shortlog "
    "merge-base cat-file for-each-ref show-ref diff-tree check-ignore name-rev version help archive fsck "
    "count-objects"
)
_LISTING = "-l --list -a -r -v --all --remotes --contains --no-contains --merged --no-merged --points-at -n"
_BRANCH_EDITS = "-d -D --delete -m -M --move -c -C --copy -f --force"


def push(shell: Shell, found: Options) -> None:
    remote, *refspecs = found.operands or ["the remote"]
    if shell.world.worktree:
        raise Stop(
            "author-push", f"Unreviewed work would reach {remote}.", "Leave it: Tenet lands it after review."
        )
    what = listed(spec.lstrip("+").rpartition(":")[2] for spec in refspecs) or "the pushed branches"
    if found.has("-d --delete --prune") or any(spec.startswith(":") and spec != ":" for spec in refspecs):
        raise Stop("git-push", f"{what} would be deleted from {remote}.", "Leave it for the user to delete.")
    if found.has("-f --force --force-with-lease --mirror") or any(spec.startswith("+") for spec in refspecs):
        raise Stop(
            "git-push",
            f"A forced push would discard commits on {what} at {remote}.",
            "Bring them in with `git pull --rebase` and then `git push`, or push to a new branch.",
        )
    if remote in ("heroku", "dokku", "prod", "production") or what in ("prod", "production"):
        raise Stop(
            "deploy", f"Pushing {what} to {remote} would deploy to production.", "Open a pull request."
        )
    if remote == ".":
        _protect([spec.rpartition(":")[2] for spec in refspecs])


def _moved(verb: str, found: Options) -> list[str]:
    """The local branches or refs that a subcommand would create, move or delete by name."""
    operands = found.operands
    if verb == "branch":
        if found.has("-d -D --delete -m -M --move"):
            return operands
        if found.has("-c -C --copy"):
            return operands[-1:]
        return operands[:1] if found.has("-f --force") or not found.has(_LISTING) else []
    if verb in ("checkout", "switch", "worktree"):
        return found.values("-b -B -c -C --create --force-create --orphan")
    if verb in ("fetch", "pull"):
        targets = [spec.partition(":")[2] for spec in operands[1:]]
        return [target for target in targets if target and not target.startswith("refs/remotes/")]
    if verb == "update-ref":
        return [name for name in operands[:1] or ["refs"] if name != "HEAD"]
    if verb == "symbolic-ref":
        return operands[1:]
    return [name for name in operands[1:2] if name != "HEAD"] if verb == "rebase" else []


def _protect(names: list[str]) -> None:
    for name in filter(_TENET_BRANCH.match, names):
        raise Stop(
            "tenet-branch",
            f"{name} holds work and records that Tenet keeps, and only Tenet may move it.",
            "Look with `tenet status`, or work on a copy of the branch under another name.",
        )


def judge(shell: Shell, verb: str, found: Options, args: list[str]) -> None:
    moved = _moved(verb, found)
    if shell.world.worktree:
        _author(shell, verb, found, moved, args)
    _protect(moved)
    if (
        verb in ("checkout", "switch")
        and len(found.operands) == 1
        and not (moved or found.has("-d --detach"))
    ):
        _protect([] if "--" in args or shell.world.worktree else found.operands)
    action = "".join(found.operands[:1])
    if verb == "stash" and action in ("drop", "clear"):
        entries = (quick.ask(shell.cwd, "stash", "list") or "").splitlines()
        chosen = "".join(found.operands[1:2]).strip("stah@{}") or "0"
        lost = [entry for entry in entries if action == "clear" or entry.startswith(f"stash@{{{chosen}}}")]
        loss = f"Stashed work would be lost: {listed(lost) or 'the stash'}."
        raise Stop("git-refs", loss, "Look with `git stash show -p`, and leave the stash in place.")
    forced = found.has("-f --force")
    if verb == "branch" and (found.has("-D") or (found.has("-d --delete") and forced)):
        for name in [] if found.has("-r --remotes") else moved:
            _unmerged(shell, name, [], must_exist=True)
    elif verb == "branch" and (forced or found.has("-M -C")):
        renames = found.has("-m -M -c -C")
        for name in moved[-1:]:
            _unmerged(shell, name, (found.operands[:-1] if renames else found.operands[1:]) or ["HEAD"])
    elif verb in ("checkout", "switch") and found.has("-B -C --force-create"):
        _unmerged(shell, moved[-1], found.operands[:1] or ["HEAD"])
    elif verb == "update-ref" and moved:
        if found.has("-d --stdin"):
            raise Stop("git-refs", f"The ref {moved[0]} would be deleted.", "Leave it in place.")
        _unmerged(shell, moved[0].removeprefix("refs/heads/"), found.operands[1:2])
    elif verb == "tag" and found.has("-d --delete"):
        raise Stop(
            "git-refs", f"The tag {listed(found.operands)} would be deleted.", "Add a new tag instead."
        )
    elif verb in ("filter-branch", "filter-repo") and not found.has("--analyze"):
        raise Stop(
            "git-history", "Every commit would be rewritten.", "Try it in a clone in a temporary folder."
        )
    elif (
        (verb == "reflog" and action in ("expire", "delete"))
        or (verb == "gc" and found.value("--prune") in ("now", "all"))
        or verb == "prune"
    ):
        raise Stop(
            "git-history", "Dropped commits could no longer be recovered.", "Plain `git gc` keeps them."
        )
    shell.world.branches.update(moved)


def _unmerged(shell: Shell, name: str, keep: list[str], *, must_exist: bool = False) -> None:
    if UNKNOWN not in name and shell.place == "here":
        if not quick.has_branch(shell.cwd, name) and (not must_exist or name in shell.world.branches):
            return
        if (commits := quick.commits_only_on(shell.cwd, name, keep)) == 0:
            return
    else:
        commits = None
    lost = count(commits, "commit") if commits else "Commits"
    raise Stop(
        "git-refs",
        f"{lost} that only the branch {name} holds would be lost.",
        f"`git branch -d {shlex.quote(name.replace(UNKNOWN, ''))}` deletes a branch only once it is merged.",
    )


def _author(shell: Shell, verb: str, found: Options, moved: list[str], args: list[str]) -> None:
    action, operands = "".join(found.operands[:1]), found.operands
    lists = (
        verb in _READS.split()
        or (verb in ("stash", "worktree", "remote", "reflog") and action in ("list", "show", "get-url"))
        or (verb in ("remote", "reflog") and not action)
        or (verb == "branch" and not moved and not found.has(_BRANCH_EDITS))
        or (verb == "tag" and (found.has(_LISTING) or not operands))
        or (verb == "config" and (action in ("get", "list") or found.has("--get --get-all --get-regexp")))
        or (verb == "config" and len(operands) < 2 and not found.has("--unset --unset-all --remove-section"))
    )
    if lists or (verb == "init" and operands and shell.world.is_temp(shell.resolve(action))):
        return
    if UNKNOWN not in shell.cwd and not within(shell.cwd, shell.world.root):
        loss = f"git {verb} would change {shell.cwd}, outside this job's worktree."
        raise Stop("outside-worktree", loss, "Run git in the worktree.")
    if verb == "stash":
        raise Stop(
            "author-stash",
            "The stash is shared with the user and the other jobs, whose entries could be taken or lost.",
            "Save your work with `git commit -am wip`.",
        )
    if verb in ("checkout", "switch") and not (moved or found.has("-d --detach")) and len(operands) == 1:
        on_disk = verb == "checkout" and ("--" in args[:-1] or shell.world.tracked(shell.resolve(action)))
        is_branch = quick.has_branch(shell.cwd, action) and "--" not in args[:-1]
        if is_branch or not (on_disk or action == "." or "*" in action or quick.is_commit(shell.cwd, action)):
            moved = operands
    if verb == "rebase" and moved and not quick.has_branch(shell.cwd, moved[0]):
        moved = []
    if (
        moved
        or verb in ("branch", "tag", "worktree", "config", "remote")
        or found.has("--update-refs -t --track")
    ):
        raise Stop(
            "author-branch",
            f"git {verb} would change or hold {listed(moved or operands) or 'refs'}, which all jobs share.",
            "Stay on the detached HEAD and use `git commit`. Read other branches with `git show`.",
        )
