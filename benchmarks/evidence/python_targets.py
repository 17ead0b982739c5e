"""Take a function out of a Python library, with its exports and its tests."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

Files = dict[str, str]
Edit = tuple[int, int, bytes]
Definition = ast.FunctionDef | ast.ClassDef


@dataclass(frozen=True)
class Target:
    """A function, the file that defines it and the file that tests it."""

    name: str
    source_file: str
    test_file: str


class Source:
    """A parsed file, edited by byte range so that the rest keeps its layout."""

    def __init__(self, text: str) -> None:
        self.data = text.encode()
        self.tree = ast.parse(text)
        self.starts = [0]
        for line in self.data.splitlines(keepends=True):
            self.starts.append(self.starts[-1] + len(line))

    def replace(self, node: ast.stmt, text: str) -> Edit:
        """Replace a statement's lines, decorators included."""
        first = min(n.lineno for n in [node, *getattr(node, "decorator_list", [])])
        return self.starts[first - 1], self.starts[node.end_lineno or 0], text.encode()

    def drop_item(self, node: ast.expr | ast.alias) -> Edit:
        """Remove one item, and its comma, from a comma-separated list."""
        start = self.starts[node.lineno - 1] + node.col_offset
        end = self.starts[(node.end_lineno or 0) - 1] + (node.end_col_offset or 0)
        if after := re.match(rb"\s*,\s*", self.data[end:]):
            end += after.end()
        elif before := re.search(rb",\s*\Z", self.data[:start]):
            start = before.start()
        return start, end, b""

    def edited(self, edits: Sequence[Edit]) -> str:
        """Return the text with the edits applied."""
        data = self.data
        for start, end, text in sorted(edits, reverse=True):
            data = data[:start] + text + data[end:]
        return data.decode()


def is_test_file(path: str) -> bool:
    return Path(path).name.startswith("test_")


def used_names(node: ast.AST) -> set[str]:
    return {
        n.id if isinstance(n, ast.Name) else n.attr
        for n in ast.walk(node)
        if isinstance(n, (ast.Name, ast.Attribute))
    }


def assigns(node: ast.stmt, name: str) -> bool:
    return isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == name


def is_own_test(node: ast.stmt, name: str) -> bool:
    """Tell whether this is a test that is named after the function and uses it."""
    if not isinstance(node, Definition):
        return False
    title = node.name.lower().replace("_", "")
    return "test" in title and name.replace("_", "") in title and name in used_names(node)


def find_targets(files: Files) -> Iterator[Target]:
    """Yield the public functions that only their own tests use."""
    defined: dict[str, list[str]] = {}
    users: dict[str, list[tuple[str, ast.stmt]]] = {}
    for path, text in files.items():
        if not path.endswith(".py"):
            continue
        for node in ast.parse(text).body:
            if isinstance(node, ast.FunctionDef) and not is_test_file(path):
                defined.setdefault(node.name, []).append(path)
            for name in used_names(node):
                itself = isinstance(node, ast.FunctionDef) and node.name == name
                export = path.endswith("__init__.py") and assigns(node, name)
                if not itself and not export:
                    users.setdefault(name, []).append((path, node))
    for name, homes in sorted(defined.items()):
        uses = users.get(name, [])
        paths = {path for path, _ in uses}
        if name.startswith("_") or len(homes) != 1 or len(paths) != 1:
            continue
        test_file = paths.pop()
        if (
            is_test_file(test_file)
            and all(is_own_test(node, name) for _, node in uses)
            and any(has_value_check(node) for _, node in uses)
        ):
            yield Target(name, homes[0], test_file)


def without(text: str, name: str) -> str:
    """Remove a function's definition, imports, exports and tests from one file."""
    source = Source(text)
    edits = []
    for node in source.tree.body:
        itself = isinstance(node, ast.FunctionDef) and node.name == name
        if itself or assigns(node, name) or is_own_test(node, name):
            edits.append(source.replace(node, ""))
        elif isinstance(node, ast.ImportFrom):
            found = [alias for alias in node.names if alias.name == name]
            if found and len(node.names) == 1:
                edits.append(source.replace(node, ""))
            else:
                edits += map(source.drop_item, found)
        elif assigns(node, "__all__"):
            edits += [
                source.drop_item(item)
                for item in ast.walk(node)
                if isinstance(item, ast.Constant) and item.value == name
            ]
    return source.edited(edits)


def calls(node: ast.AST, pattern: str) -> bool:
    return isinstance(node, ast.Call) and bool(re.search(pattern, ast.unparse(node.func)))


def is_error_check(node: ast.AST) -> bool:
    """Tell whether a statement checks that something raises or warns."""
    pattern = r"(?i)raises|warns"
    if isinstance(node, ast.With):
        return any(calls(item.context_expr, pattern) for item in node.items)
    if isinstance(node, ast.Assert):
        return calls(node.test, pattern)
    return isinstance(node, ast.Expr) and calls(node.value, pattern)


def checked_values(node: ast.AST) -> list[ast.expr]:
    """Return the one or two values an assertion is about; none for other nodes."""
    if is_error_check(node):
        return []
    if isinstance(node, ast.Assert):
        if isinstance(node.test, ast.Compare):
            return [node.test.left, node.test.comparators[0]]
        return [node.test]
    if (
        isinstance(node, ast.Expr)
        and isinstance(node.value, ast.Call)
        and calls(node.value, r"^self\.assert")
    ):
        unary = calls(node.value, r"(True|False|None|Instance)$")
        return node.value.args[: 1 if unary else 2]
    return []


def has_value_check(node: ast.AST) -> bool:
    return any(checked_values(n) for n in ast.walk(node))
