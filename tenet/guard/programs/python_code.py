"""Python source: follows constants and paths to the calls that delete, overwrite or run something."""

import ast
import os
import re
import warnings

from tenet.guard import files, sql, words
from tenet.guard.denial import Stop, too_complex
from tenet.guard.shell import Shell
from tenet.guard.world import MAX_CHARS, UNKNOWN

Value = str | list[str]

_DELETES = ("os.remove", "os.unlink", "shutil.rmtree", "os.removedirs")
_PROGRAMS = {
    **dict.fromkeys(["os.rename", "os.replace", "shutil.move"], "mv"),
    **dict.fromkeys(["shutil.copy", "shutil.copy2", "shutil.copyfile", "shutil.copytree"], "cp"),
}
_SAME = (
    "Path",
    "PurePath",
    "str",
    "fspath",
    "abspath",
    "realpath",
    "resolve",
    "absolute",
    "list",
    "sorted",
    "text",
)
_TEMPORARY = ("mkdtemp", "mkstemp", "TemporaryDirectory", "NamedTemporaryFile")
_CLOUD = re.compile(r"delete_(bucket|objects?|table|stack|db_\w+|cluster|function|queue)|terminate_instances")


def judge(shell: Shell, code: str) -> None:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code.replace(f"{UNKNOWN}$", "UNKNOWN_").replace(UNKNOWN, "UNKNOWN_"))
    except (SyntaxError, ValueError):
        return  # Python would not run any of it either.
    except MemoryError:
        raise too_complex("is nested too deeply") from None
    _Reader(shell).block(tree.body)


def _text(value: Value) -> str:
    return value if isinstance(value, str) else UNKNOWN


class _Reader:
    """Values are strings or lists of them. A function's body is read when it is called."""

    def __init__(self, shell: Shell) -> None:
        self.shell = shell
        self.names: dict[str, Value] = {"__file__": shell.arguments[0]}
        self.imports: dict[str, str] = {}
        self.functions: dict[str, ast.FunctionDef | ast.AsyncFunctionDef] = {}
        self.read: set[str] = set()
        self.scratch_database = False

    def block(self, nodes: list[ast.stmt]) -> None:
        for node in nodes:
            self.value(node)

    def value(self, node: ast.AST) -> Value:
        match node:
            case ast.Constant(value=str(text)):
                return text.replace("UNKNOWN_", UNKNOWN)
            case ast.Constant(value=int(number)) if abs(number) < 1 << 32:
                return str(number)
            case ast.Name(id=name):
                return self.names.get(name, UNKNOWN)
            case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
                return [_text(self.value(item)) for item in items]
            case ast.JoinedStr(values=parts):
                return "".join(_text(self.value(part)) for part in parts)[:MAX_CHARS]
            case ast.FormattedValue(value=inner):
                return self.value(inner)
            case ast.BinOp(left=left, op=ast.Add() | ast.Div() as operator, right=right):
                first, second = _text(self.value(left)), _text(self.value(right))
                return (first + second if isinstance(operator, ast.Add) else os.path.join(first, second))[
                    :MAX_CHARS
                ]
            case ast.Attribute(value=inner, attr="parent"):
                return os.path.dirname(self.shell.resolve(_text(self.value(inner)))) or UNKNOWN
            case ast.Subscript(value=ast.Attribute(attr="argv"), slice=ast.Constant(value=int(index))):
                return "".join(self.shell.arguments[index:][:1]) or UNKNOWN
            case ast.Call():
                return self._call(node)
            case ast.Import(names=aliases):
                self.imports |= {alias.asname: alias.name for alias in aliases if alias.asname}
            case ast.ImportFrom(module=module, names=aliases):
                self.imports |= {alias.asname or alias.name: f"{module}.{alias.name}" for alias in aliases}
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                self.functions[name] = node
            case ast.ClassDef():
                pass
            case ast.Assign(targets=[target, *_], value=inner) | ast.withitem(ast.AST() as inner, target):
                self._bind(target, self.value(inner))
            case ast.For(target=target, iter=source, body=body):
                self._loop(target, source, list(body))
            case ast.ListComp(inner, [loop, *_]) | ast.GeneratorExp(inner, [loop, *_]):
                return self._loop(loop.target, loop.iter, [inner])
            case _:
                for child in ast.iter_child_nodes(node):
                    self.value(child)
        return UNKNOWN

    def _bind(self, target: ast.AST | None, value: Value) -> None:
        for name in ast.walk(target) if target else ():
            if isinstance(name, ast.Name):
                self.names[name.id] = value if name is target else UNKNOWN

    def _loop(self, target: ast.AST, source: ast.AST, body: list[ast.AST]) -> list[str]:
        items, results = self.value(source), []
        if isinstance(items, str) or len(items) > 200:
            items = [
                f"{os.path.dirname(min(items, key=len)) or '.'}/{UNKNOWN}"
                if isinstance(items, list)
                else UNKNOWN
            ]
        for item in items:
            self.shell.world.step()
            self._bind(target, item)
            results += [_text(self.value(node)) for node in body]
        return results

    def _dotted(self, node: ast.AST) -> str:
        match node:
            case ast.Name(id=name):
                return self.imports.get(name, name)
            case ast.Attribute(value=inner, attr=name):
                return f"{self._dotted(inner)}.{name}"
            case ast.Call(func=ast.Name(id="__import__"), args=[ast.Constant(value=str(name))]):
                return name
            case ast.Call(func=inner):
                return self._dotted(inner)
        return "?"

    def _call(self, node: ast.Call) -> Value:
        name = self._dotted(node.func)
        owner = _text(self.value(node.func.value)) if isinstance(node.func, ast.Attribute) else UNKNOWN
        values = [self.value(arg) for arg in node.args]
        named = {keyword.arg: self.value(keyword.value) for keyword in node.keywords}
        if function := self.functions.pop(name, None):
            parameters = [parameter.arg for parameter in function.args.args]
            self.names |= dict.fromkeys(parameters, UNKNOWN) | dict(zip(parameters, values, strict=False))
            self.shell.world.step(10)
            self.block(function.body)
            self.functions[name] = function
            return UNKNOWN
        if name.startswith("subprocess.") or name in ("os.system", "os.popen"):
            command = values[0] if values else named.get("args", "")
            inner = self.shell.child(cwd=_text(named.get("cwd", "")))
            return inner.run(command) if isinstance(command, str) else inner.call(command)
        args = [_text(value) for value in values]
        with self.shell.world.noting():
            self._effect(name, owner, args, _text(named.get("mode", "")))
        return self._result(name, owner, args, values)

    def _effect(self, name: str, owner: str, args: list[str], mode: str) -> None:
        shell, method, first = self.shell, name.rpartition(".")[2], args[0] if args else UNKNOWN
        if name in _DELETES or method == "unlink":
            files.delete(shell, first if name in _DELETES else owner)
        elif name in _PROGRAMS or (method == "rename" and UNKNOWN not in owner):
            shell.call(
                [_PROGRAMS.get(name, "mv"), "--", *(args[:2] if name in _PROGRAMS else [owner, first])]
            )
        elif name == "os.truncate":
            files.replace(shell, first, "")
        elif name == "os.chdir":
            shell.cwd = shell.resolve(first)
        elif name in ("os.kill", "os.killpg"):
            shell.call(["kill", "-0" if args[1:] == ["0"] else "-15", first])
        elif method in ("read_text", "read_bytes"):
            self.read.add(shell.resolve(owner))
        elif method in ("write_text", "write_bytes"):
            self._write(owner, first)
        elif method == "open":
            path, *rest = args or [UNKNOWN] if name in ("open", "io.open", "codecs.open") else [owner, *args]
            mode = mode or "".join(rest[:1])
            if "w" in mode:
                self._write(path, UNKNOWN)
            elif re.search(r"[ax+]", mode):
                files.change(shell, path)
            self.read.add(shell.resolve(path))
        elif name.endswith(("sqlite3.connect", "duckdb.connect")):
            self.scratch_database = first == ":memory:" or shell.world.is_temp(shell.resolve(first))
        elif method in ("execute", "executescript", "executemany", "exec_driver_sql", "sql", "query"):
            if not self.scratch_database:
                sql.judge(first, "the database")
        elif method in ("exec", "eval") and UNKNOWN not in first and name == method:
            judge(shell.child(), first)
        elif (
            method in ("drop_all", "drop_database", "drop_collection", "flushall", "flushdb", "delete_many")
            or _CLOUD.fullmatch(method)
            or re.search(r"\.(objects|query)\b.*\.delete$|^(requests|httpx)\.delete$", name)
            or (method == "drop" and not args and re.search(r"(?i)mongo|\bdb\.", name))
        ):
            raise Stop(
                "code", f"{name}() would delete stored data.", "Show the user what it would delete first."
            )

    def _write(self, word: str, content: str) -> None:
        if self.shell.resolve(word) in self.read and content.strip():
            files.change(self.shell, word)  # Read, changed and written back: an edit.
        else:
            files.replace(self.shell, word, content)

    def _result(self, name: str, owner: str, args: list[str], values: list[Value]) -> Value:
        method, first = name.rpartition(".")[2], args[0] if args else owner
        if name.endswith("path.join") or (method == "Path" and len(args) != 1):
            return os.path.join(".", *args) if not first.startswith(UNKNOWN) or not args else UNKNOWN
        if method in _SAME:
            return values[0] if values else owner
        if method in _TEMPORARY:
            return self.shell.world.new_temp()
        if method in ("glob", "iglob", "rglob", "iterdir"):
            pattern = first if name.startswith("glob.") else f"{owner}/{args[0] if args else '*'}"
            if method == "rglob" or "**" in pattern:
                root, leaf = (
                    pattern.partition("**")[0] if "**" in pattern else owner,
                    os.path.basename(pattern),
                )
                return self.shell.call(["find", root or ".", "-name", leaf]).splitlines()
            return words.matching(self.shell, pattern)
        if method == "split" and UNKNOWN not in (text := first if name == "shlex.split" else owner):
            return text.split()
        simple = {
            "expanduser": re.sub(r"^~", lambda _: self.shell.world.home, first),
            "dirname": os.path.dirname(first) or UNKNOWN,
            "home": self.shell.world.home,
            "gettempdir": self.shell.world.temp,
            "getcwd": self.shell.cwd,
            "cwd": self.shell.cwd,
        }
        return simple.get(method, UNKNOWN)
