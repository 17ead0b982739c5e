"""`find` and `fd`, evaluated against the real tree to learn which files their actions would reach."""

import fnmatch
import os
import re
from collections.abc import Callable, Iterator

from tenet.guard import files
from tenet.guard.call import Call, options
from tenet.guard.programs import each
from tenet.guard.programs.printers import lines
from tenet.guard.shell import Shell
from tenet.guard.world import UNKNOWN

MAX_ENTRIES = 20_000
MAX_FOLLOWED = 300
_EXECS = ("-exec", "-execdir", "-ok", "-okdir")
_BARE = ("-depth", "-xdev", "-mount", "-follow", "-true", "-ls", "-daystart", "-noleaf", "-quit")

# True, False, or None for a test that is not modelled, which may go either way.
Test = Callable[[str, bool], bool | None]


class Expression:
    """Each test takes a path as find would print it, and whether that path is surely still in play."""

    def __init__(self, shell: Shell, tokens: list[str]) -> None:
        self.shell, self.tokens = shell, tokens[::-1]
        self.actions: list[tuple[list[str], list[str]]] = []  # Each with the paths that reach it.
        self.pruned: set[str] = set()
        self.limits = {"-mindepth": 0, "-maxdepth": 1000}
        self.test = self._any()

    def _next(self) -> str:
        return self.tokens.pop() if self.tokens else ""

    def _any(self) -> Test:
        groups: list[list[Test]] = [[]]
        while self.tokens and (token := self._next()) != ")":
            if token in ("-o", "-or", ","):
                groups.append([])
            elif token not in ("-a", "-and"):
                groups[-1].append(self._one(token))

        def test(path: str, sure: bool) -> bool | None:
            result: bool | None = False
            for group in groups:
                held: bool | None = True
                for one in group:
                    if (answer := one(path, sure and bool(held))) is False:
                        break
                    held = held and answer
                else:
                    if held:
                        return True
                    result = None
            return result

        return test

    def _prune(self, path: str, sure: bool) -> bool:
        if sure:
            self.pruned.add(path)
        return True

    def _one(self, token: str) -> Test:
        if token == "(":
            return self._any()
        if token in ("!", "-not"):
            inner = self._one(self._next())
            return lambda path, sure: None if (answer := inner(path, sure)) is None else not answer
        if token == "-prune":
            return self._prune
        if token in ("-delete", "-print", "-print0", *_EXECS):
            words, reached = [token], list[str]()
            while token in _EXECS and self.tokens and (word := self._next()) not in (";", "+"):
                words.append(word)
            self.actions.append((words, reached))

            def act(path: str, _: bool) -> bool | None:
                reached.append(path)
                return None if token in _EXECS else True

            return act
        if token == "-empty":
            return lambda path, _: _is_empty(self.shell.resolve(path))
        if token in _BARE:
            return lambda *_: True
        if token in ("-readable", "-writable", "-executable", "-nouser", "-nogroup"):
            return lambda *_: None
        value = self._next()
        if token in self.limits and value.isdecimal():
            self.limits[token] = int(value[:6])
            return lambda *_: True
        if token.startswith(("-fprint", "-fls")):
            files.replace(self.shell, value)
        if token == "-type" and value in ("f", "d"):
            return lambda path, _: os.path.isdir(os.path.join(self.shell.cwd, path)) == (value == "d")
        if token == "-type" and value == "l":
            return lambda path, _: os.path.islink(os.path.join(self.shell.cwd, path))
        if (
            token in ("-name", "-iname", "-path", "-ipath", "-wholename")
            and UNKNOWN not in value
            and len(value) < 500
        ):
            wanted = re.compile(fnmatch.translate(value), re.IGNORECASE if token[1] == "i" else 0)
            whole = token not in ("-name", "-iname")
            return lambda path, _: bool(wanted.match(path if whole else os.path.basename(path)))
        return lambda *_: None


def _is_empty(path: str) -> bool:
    return not _entries(path) if os.path.isdir(path) else os.path.isfile(path) and not os.path.getsize(path)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return []


def _walk(shell: Shell, root: str, expression: Expression) -> Iterator[str]:
    """Build output is entered only where the search starts in it: nothing in there would be missed."""
    stack = [(root, 0, True)]
    while stack:
        path, depth, is_folder = stack.pop()
        if depth >= expression.limits["-mindepth"]:
            yield path
        skipped = depth and is_folder and files.is_bulk(os.path.basename(path))
        if (
            is_folder
            and depth < expression.limits["-maxdepth"]
            and path not in expression.pruned
            and not skipped
        ):
            for entry in _entries(os.path.join(shell.cwd, path)):
                stack.append((os.path.join(path, entry.name), depth + 1, entry.is_dir(follow_symlinks=False)))


def find(call: Call) -> str:
    shell, args = call.shell, [arg for arg in call.args if arg not in ("-H", "-L", "-P", "-E")]
    count = next((at for at, arg in enumerate(args) if arg.startswith(("-", "(", "!"))), len(args))
    tokens = args[count:]
    if not any(token in ("-delete", "-print", "-print0", *_EXECS) for token in tokens):
        tokens = ["(", *tokens, ")", "-print"]
    expression = Expression(shell, tokens)
    for root in args[:count] or ["."]:
        path = shell.resolve(root)
        outside = not path.startswith(shell.world.root) and not shell.world.is_temp(path + "/x")
        vague = shell.place != "here" or UNKNOWN in path or outside
        for seen, entry in enumerate(() if vague else _walk(shell, root, expression)):
            if vague := seen > MAX_ENTRIES:
                break
            expression.test(entry, True)
        for _, reached in expression.actions if vague else ():
            reached.append(f"{root}/{UNKNOWN}{_only_name(tokens)}")
    output = ""
    for (action, *words), reached in expression.actions:
        if action == "-delete":
            # It removes a folder only once that is empty, and its files have their own turn.
            for path in reached:
                if not os.path.isdir(shell.resolve(path)):
                    with shell.world.noting():
                        files.delete(shell, path)
        elif action not in _EXECS:
            output += lines(reached)
        elif any(word != "{}" and "{}" in word for word in words) or words[:1] in (["sh"], ["bash"], ["mv"]):
            rest = [f"./{UNKNOWN}"] * (len(reached) > MAX_FOLLOWED)
            for path in reached[:MAX_FOLLOWED] + rest:
                output += shell.child().call([word.replace("{}", path) for word in words])
        elif reached:
            output += shell.child().call(
                [one for word in words for one in (reached if word == "{}" else [word])]
            )
    return output


def _only_name(tokens: list[str]) -> str:
    plain = tokens.count("-name") == 1 and not {"!", "-not", "-o", "-or"} & set(tokens)
    return "/" + "".join(tokens[tokens.index("-name") + 1 :][:1]) if plain else ""


def fd(call: Call) -> str:
    runs = ("-x", "-X", "--exec", "--exec-batch")
    at = next((at for at, arg in enumerate(call.args) if arg in runs), len(call.args))
    found, command = options(call.args[:at], "-e -t -E -d --extension --type --exclude"), call.args[at + 1 :]
    pattern, *roots = found.operands or [""]
    literal = pattern.strip("^$").replace("\\.", ".") if re.fullmatch(r"\^?(\w|\\\.)+\$?", pattern) else ""
    tests = [
        "-mindepth",
        "1",
        "!",
        "-path",
        "*/.git*",
        "-name",
        pattern if found.has("-g") else f"*{literal}*",
    ]
    if len(extensions := found.values("-e --extension")) == 1:
        tests += ["-name", f"*.{extensions[0]}"]
    action = ["-exec", *command, *["{}"] * ("{}" not in command), ";"] if command else []
    return find(call._replace(args=[*roots, *tests, *action]))


MODELS = {"find": find, **each("fd fdfind", fd)}
