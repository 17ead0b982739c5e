"""Recognises everyday calls without a parser. It only ever says "surely harmless" or "look closer"."""

import os

from tenet.guard import paths, plain
from tenet.guard import project as project_rules

MAX_CHARS = 9_000
EDIT_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
READ_TOOLS = ("Read", "Grep", "Glob", "LS", "WebFetch", "WebSearch", "TodoWrite", "NotebookRead")


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


READERS = _names(
    "ls cat head tail wc grep egrep fgrep rg echo printf pwd which true false diff cmp stat file du df date "
    "whoami id uname nl cut tr jq basename dirname realpath readlink sleep ps lsof pgrep nproc column tree "
    "test exit sha256sum md5sum comm printenv"
)
GIT_READERS = _names("status diff log show blame rev-parse ls-files grep describe shortlog merge-base")
CHECKERS = _names("pytest ruff mypy pyright flake8 black tsc eslint prettier jest vitest mocha gofmt rspec")
BUILDERS = {
    "cargo": _names("test build check clippy fmt"),
    "go": _names("test build vet fmt"),
    "vite": _names("build"),
    "next": _names("build lint"),
    "node": _names("--test --version"),
    "playwright": _names("test"),
}
_TESTERS = _names("pytest mypy pyright flake8 jest vitest mocha rspec test check vet typecheck")
_REWRITES = _names("cargo -u --fix --write --update --updateSnapshot --update-snapshots --snapshot-update")
_FIND_ACTIONS = ("-delete", "-exec", "-ok", "-fprint", "-fls")


def passes(tool: str, given: dict[str, object], cwd: str, project: str, worktree: str | None) -> bool:
    if tool in READ_TOOLS:
        return True
    project = os.path.realpath(project)
    if (extension := project_rules.cached(project)) is None:
        return False
    worktree = worktree and os.path.realpath(worktree)
    if tool in EDIT_TOOLS:
        return _ordinary_edit(tool, given, cwd, worktree or project, extension["protected"])
    if tool != "Bash":
        return False
    watched = [name for rule in extension["stop"][::3] for name in rule.split()[0].lower().split("|")]
    return _Reader(worktree, watched, changes=True).line(given.get("command"), cwd)


def only_reads(tool: str, given: dict[str, object], cwd: str) -> bool:
    return tool == "Bash" and _Reader(None, [], changes=False).line(given.get("command"), cwd)


def leaves_files(given: dict[str, object], cwd: str) -> bool:
    """Whether a command only reads, tests or commits, so that a file saved meanwhile is not its work."""
    command = given.get("command")
    if not (isinstance(command, str) and _Reader(None, [], changes=True).line(command, cwd)):
        return False
    for words in plain.split(command) or ():
        names = {word.removeprefix(".venv/bin/").partition("=")[0] for word in words}
        testing = names & _TESTERS and not names & _REWRITES
        if not (testing or words[0] in ("cd", "git") or _reads(words)):
            return False
    return True


def _ordinary_edit(tool: str, given: dict[str, object], cwd: str, root: str, protected: list[str]) -> bool:
    name = given.get("file_path") or given.get("notebook_path")
    if not (isinstance(name, str) and name.isprintable()) or name.startswith("~"):
        return False
    named = os.path.join(cwd, name)
    path = os.path.realpath(named)
    if not paths.within(path, root) or any(paths.role(form, root, protected) for form in (path, named)):
        return False
    if tool == "Write":
        content = given.get("content")
        filled = isinstance(content, str) and content.strip() != "" and not paths.is_secret(path)
        return filled or not os.path.exists(path)
    return True


class _Reader:
    def __init__(self, worktree: str | None, watched: list[str], *, changes: bool) -> None:
        self.worktree, self.watched, self.changes = worktree, watched, changes
        self.scripts_left = 4

    def line(self, text: object, cwd: str) -> bool:
        if not isinstance(text, str) or len(text) > MAX_CHARS or not (commands := plain.split(text)):
            return False
        for at, words in enumerate(commands):
            names = [os.path.basename(word).lower() for word in words] if self.watched else []
            if any(paths.wild(os.path.basename(one), name) for one in self.watched for name in names):
                return False
            if words[0] == "cd":
                # Only a leading `cd DIR &&` surely holds for the commands after it.
                if (
                    at
                    or len(words) != 2
                    or ".." in words[1]
                    or words[1][:1] in "~-"
                    or plain.GLOB in words[1]
                ):
                    return False
                cwd = os.path.join(cwd, words[1])
                if not (text.partition("&&")[0].split() == words and os.path.isdir(cwd)):
                    return False
            elif not (_reads(words) or (self.changes and self._builds(words, cwd))):
                return False
        return True

    def _builds(self, words: list[str], cwd: str) -> bool:
        if self.worktree and not paths.within(os.path.realpath(cwd), self.worktree):
            return False
        while words[:2] in (["uv", "run"], ["poetry", "run"], ["python", "-m"], ["python3", "-m"]):
            words = words[2:]
        name, *args = (words[1:] if words[:1] == ["npx"] else words) or [""]
        name = name.removeprefix(".venv/bin/")
        if name in CHECKERS or (args and args[0] in BUILDERS.get(name, ())):
            return True
        if name == "git":
            return args[:1] in (["add"], ["commit"])
        if name in ("npm", "pnpm", "yarn") and words[0] == name:
            script = args[1:] if args[:1] == ["run"] else args if args == ["test"] else []
            known = script in (["test"], ["build"], ["lint"], ["typecheck"], ["check"])
            return known and self._script(script[0], cwd)
        return False

    def _script(self, name: str, cwd: str) -> bool:
        """Every string in package.json under the script's name, or its pre and post names, is plain."""
        self.scripts_left -= 1
        if self.scripts_left < 0 or any("run-task" in one or "*" in one for one in self.watched):
            return False
        try:
            with open(os.path.join(cwd, "package.json"), "rb") as file:
                text = file.read().decode()
        except (OSError, ValueError):
            return False
        if "\\u" in text:
            return False
        text = text.replace("\\\\", "\0").replace('\\"', "\1")
        for key in (f'"pre{name}"', f'"{name}"', f'"post{name}"'):
            for after in text.split(key)[1:]:
                between, _, value = after.partition('"')
                script = value.partition('"')[0].replace("\1", '"')
                if between.strip() == ":" and ("\\" in script or not self.line(script, cwd)):
                    return False
        return True


def _reads(words: list[str]) -> bool:
    name, args = words[0], words[1:]
    if name in READERS:
        return True
    if name == "git":
        listing = args in (["branch"], ["branch", "-a"], ["branch", "--show-current"], ["stash", "list"])
        return listing or (bool(args) and args[0] in GIT_READERS)
    if any(plain.GLOB in arg for arg in args):
        return False
    if name == "find":
        return not any(arg.startswith(_FIND_ACTIONS) for arg in args)
    if name == "sed":
        printing = len(args) > 1 and args[0] == "-n" and args[1].strip("0123456789,$") == "p"
        return printing and not any(arg.startswith("-") for arg in args[2:])
    return name in ("sort", "uniq") and all(arg.startswith("-") and "o" not in arg for arg in args)
