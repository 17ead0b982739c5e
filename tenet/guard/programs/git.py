"""Git: which subcommands would discard work, judged against the repository as it is."""

import os
import re
import shlex

from tenet.git import quick
from tenet.guard import files
from tenet.guard.call import Call, Options, options
from tenet.guard.denial import Stop
from tenet.guard.programs import filesystem, git_refs
from tenet.guard.programs.printers import lines
from tenet.guard.shell import Shell
from tenet.guard.world import UNKNOWN, listed

_VALUED = {
    "checkout": "-b -B --orphan",
    "switch": "-c -C --create --force-create --orphan",
    "restore": "-s --source",
    "clean": "-e --exclude",
    "push": "-o --push-option --repo",
    "tag": "-m -F -u --points-at --contains --sort",
    "branch": "-u --contains --no-contains --points-at --sort --format",
    "stash": "-m --message",
    "worktree": "-b -B",
    "update-ref": "-m",
    "rebase": "--onto -s -X -x --exec",
    "clone": "-b --branch --depth -o -c",
    "config": "-f --file",
}
_BUILT_IN = (
    "add am apply bisect blame branch cat-file checkout cherry-pick clean clone commit config describe "
    "diff fetch grep init log ls-files merge mv pull push rebase remote reset restore rev-list rev-parse "
    "revert rm show stash status switch tag worktree"
)
_STASH = "Keep the work first with `git stash push --include-untracked`."


def git(call: Call) -> str:
    outer = options(call.args, "-C -c --git-dir --work-tree --namespace", leading=True)
    verb, *args = ["filter-repo", *call.args] if call.name != "git" else outer.operands or [""]
    shell = call.shell.child()
    git_dir = outer.value("--git-dir") or shell.variables.get("GIT_DIR", "")
    for folder in [*outer.values("-C"), outer.value("--work-tree") or git_dir.removesuffix(".git")]:
        shell.cwd = shell.resolve(folder or ".")
    if verb not in _BUILT_IN.split() and (alias := _alias(shell, verb, outer)):
        command = alias[1:] if alias.startswith("!") else f"git {alias}"
        return shell.run(f"{command} {shlex.join(args)}", call.stdin)
    found = options(args, _VALUED.get(verb, ""))
    if found.has("--dry-run --help") or (found.has("-n") and verb in ("push", "clean", "rm", "prune", "mv")):
        return UNKNOWN
    if verb == "push":
        git_refs.push(shell, found)
    elif verb == "clone" and found.operands:
        target = found.operands[1:2] or [os.path.basename(found.operands[0]).removesuffix(".git")]
        shell.call(["mkdir", "--", *target])
    elif verb == "submodule" and found.operands[:1] == ["foreach"]:
        shell.child(place="remote").run(
            " ".join(options(args[args.index("foreach") + 1 :], leading=True).operands)
        )
    elif not (shell.world.is_temp(shell.cwd) and _is_separate(shell)) and shell.place != "throwaway":
        git_refs.judge(shell, verb, found, args)
        _touches_files(shell, verb, found, call.stdin)
        if not shell.world.worktree:
            _discards(shell, verb, found, args)
    return _output(shell, verb, found)


def _is_separate(shell: Shell) -> bool:
    """A scratch repository, rather than a temporary worktree that shares the project's branches."""
    common = quick.ask(shell.cwd, "rev-parse", "--path-format=absolute", "--git-common-dir")
    return common is None or shell.world.is_temp(os.path.realpath(common.strip()))


def _alias(shell: Shell, verb: str, outer: Options) -> str:
    given = {name: value for name, _, value in (one.partition("=") for one in outer.values("-c"))}
    return given.get(f"alias.{verb}") or (quick.ask(shell.cwd, "config", f"alias.{verb}") or "").strip()


def _output(shell: Shell, verb: str, found: Options) -> str:
    if verb == "rev-parse" and found.has("--show-toplevel --git-dir --git-common-dir"):
        question = [
            name for name in found.given if name in ("--show-toplevel", "--git-dir", "--git-common-dir")
        ]
        return quick.ask(shell.cwd, "rev-parse", *question) or UNKNOWN
    if verb == "ls-files":
        known = "-o --others -i --ignored --exclude-standard -m --modified -c -d --deleted"
        names = quick.files(shell.cwd, [one for one in known.split() if found.has(one)], found.operands)
        return f"./{UNKNOWN}" if names is None or len(names) > 1000 else lines(names)
    return f"./{UNKNOWN}" if found.has("--name-only -l") and verb in ("diff", "grep") else UNKNOWN


def _touches_files(shell: Shell, verb: str, found: Options, stdin: str) -> None:
    if verb == "apply" and not found.has("--check --stat --numstat"):
        filesystem.apply_patch(shell, "\n".join([stdin, *map(shell.read, found.operands)]))
        if found.has("-R --reverse") and UNKNOWN in stdin and not shell.world.worktree:
            _uncommitted(shell, [":/"])  # As in `git diff | git apply -R`.
    elif verb in ("rm", "mv") and not found.has("--cached") and shell.place == "here":
        for word in found.operands[: -1 if verb == "mv" else None]:
            if not (path := shell.resolve(word, follow=False)).startswith(UNKNOWN):
                files.guard_tree(shell.world, path)
        if verb == "mv" and found.operands:
            shell.call(["mv", *([] if found.has("-f --force") else ["-n"]), "--", *found.operands])
    elif verb in ("checkout", "restore") and (len(found.operands) > 1 or found.has("-s --source")):
        for word in found.operands:
            if os.path.exists(path := shell.resolve(word)) and path != shell.world.root:
                files.guard_tree(shell.world, path)


def _discards(shell: Shell, verb: str, found: Options, args: list[str]) -> None:
    forced, operands = found.has("-f --force --discard-changes"), found.operands
    if verb == "reset" and found.has("--hard"):
        with shell.world.noting():
            _uncommitted(shell, [":/"])
        target = "".join(operands[:1]) or "HEAD"
        behind = (
            shell.place == "here" and quick.ask(shell.cwd, "rev-list", "-1", "HEAD", f"^{target}", "--") == ""
        )
        if not behind:
            raise Stop(
                "git-discard",
                f"The current branch would lose its commits after {target}.",
                "Undo a commit with `git revert HEAD`, or keep its changes with `git reset --soft HEAD~1`.",
            )
    elif verb in ("checkout", "switch"):
        if "--" in args:
            pathspecs = args[args.index("--") + 1 :]
        elif verb == "switch" or found.has("-b -B --orphan") or not operands:
            pathspecs = []
        else:
            is_path = os.path.lexists(shell.resolve(operands[0])) or re.search(
                rf"[*:]|^\./{UNKNOWN}", operands[0]
            )
            pathspecs = operands if is_path and not quick.is_commit(shell.cwd, operands[0]) else operands[1:]
        if (pathspecs or forced) and not found.has("--ours --theirs"):
            _uncommitted(shell, pathspecs or [":/"], staged_too=pathspecs != operands or not pathspecs)
    elif verb == "restore" and not found.has("--ours --theirs"):
        if found.has("-W --worktree") or not found.has("-S --staged"):
            _uncommitted(shell, operands, staged_too=found.has("-S --staged -s --source"))
    elif verb == "rm" and forced and not found.has("--cached"):
        for word in operands:
            for name in (quick.files(shell.cwd, [], [word]) or [word]) if "*" in word else [word]:
                files.delete(shell, name)
    elif verb == "clean":
        _clean(shell, found)
    elif (verb == "checkout-index" and forced) or (
        verb == "read-tree" and found.has("--reset") and found.has("-u")
    ):
        _uncommitted(shell, [":/"])
    elif verb in ("worktree", "submodule") and forced and operands[:1] in (["remove"], ["deinit"]):
        what = " ".join(operands[1:]) or "every submodule"
        if not shell.world.is_temp(shell.resolve(what)):
            raise Stop("git-discard", f"Uncommitted work in {what} would be lost.", "Run it without --force.")


def _uncommitted(shell: Shell, pathspecs: list[str], *, staged_too: bool = True) -> None:
    knowable = shell.place == "here" and not any(UNKNOWN in one for one in pathspecs)
    names = quick.changed(shell.cwd, pathspecs, staged_too=staged_too) if knowable else None
    if names is None:
        raise Stop("git-discard", f"Any uncommitted changes in {shell.cwd} would be discarded.", _STASH)
    if names:
        raise Stop("git-discard", f"Uncommitted changes to {listed(names)} would be discarded.", _STASH)


def _clean(shell: Shell, found: Options) -> None:
    if found.has("-i --interactive"):
        return
    flags = [flag for flag in ("-d", "-x", "-X") if found.has(flag)]
    flags += [f"--exclude={pattern}" for pattern in found.values("-e --exclude")]
    knowable = shell.place == "here" and not any(UNKNOWN in one for one in found.operands)
    answer = quick.ask(shell.cwd, "clean", "-n", *flags, "--", *found.operands) if knowable else None
    safer = "See what would go with `git clean -n -d`, and delete build output by name."
    if answer is None:
        raise Stop("git-clean", f"Untracked files in {shell.cwd} would be deleted.", safer)
    names = re.findall(r"(?m)^Would remove (.+)$", answer)
    lost = [name for name in names if name.startswith('"') or files.is_precious(shell, name)]
    if lost:
        raise Stop("git-clean", f"{listed(lost)} would be deleted, and git has no copy.", safer)


MODELS = {"git": git, "git-filter-repo": git}
