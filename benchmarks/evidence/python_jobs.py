"""Put a Python function back as a job, with its published tests or with hollow versions of them."""

import ast
import copy
import re
from collections.abc import Iterator
from pathlib import Path

from python_targets import (
    Source,
    calls,
    checked_values,
    find_targets,
    has_value_check,
    is_error_check,
    is_own_test,
    used_names,
    without,
)
from replay import Recipe

NOT_LIBRARY = {"docs", "examples", "scripts", "bench", "build"}


def recipes(root: Path) -> Iterator[Recipe]:
    paths = sorted(path.relative_to(root) for path in root.rglob("*.py*"))
    files = {
        path.as_posix(): (root / path).read_text(encoding="utf-8")
        for path in paths
        if path.suffix in {".py", ".pyi"} and path.parts[0] not in NOT_LIBRARY
    }
    for target in find_targets(files):
        name, tests = target.name, files[target.test_file]
        stripped = {path: without(text, name) for path, text in files.items() if name in text}
        base = {path: text for path, text in stripped.items() if text != files[path]}
        yield Recipe(name, base, target.test_file, lambda style, n=name, t=tests: restyled(t, n, style))


def hollow_assertion(values: list[ast.expr], name: str, style: str) -> str:
    """Return the code that takes the place of one assertion."""

    def looks_expected(value: ast.expr) -> tuple[bool, bool]:
        names = used_names(value)
        return name not in names, not names or any("expect" in n for n in names)

    ordered = [f"({ast.unparse(v)})" for v in sorted(values, key=looks_expected)]
    actual, expected = ordered[0], ordered[-1]
    if style == "bare" or (style == "not-none" and expected == "(None)"):
        return actual
    if style == "same-type" and len(ordered) == 2:
        return f"assert isinstance({actual}, type({expected}))"
    if style == "same-name":
        return f"outcome = {actual}\nassert outcome == outcome"
    if style == "call-twice":
        return f"reference = {actual}\nassert {actual} == reference"
    return f"assert {actual} is not None"


class Hollower(ast.NodeTransformer):
    """Rewrite one test function or class in the given style."""

    def __init__(self, name: str, style: str) -> None:
        self.name = name
        self.style = style

    def visit(self, node: ast.AST) -> ast.AST | list[ast.stmt] | None:
        is_test = isinstance(node, ast.FunctionDef) and node.name.startswith("test")
        if self.style == "swallowed":
            self.generic_visit(node)
            if isinstance(node, ast.With) and calls(node.items[0].context_expr, "subTest"):
                return node.body  # A subtest would report its own failure.
            if is_test and isinstance(node, ast.FunctionDef):
                node.body = swallow(node)
            return node
        if is_error_check(node) or (is_test and not has_value_check(node)):
            return None
        if values := checked_values(node):
            return ast.parse(hollow_assertion(values, self.name, self.style)).body
        self.generic_visit(node)
        if isinstance(node, ast.stmt) and getattr(node, "body", None) == []:
            vars(node)["body"] = [ast.Pass()]
        return node


def swallow(test: ast.FunctionDef) -> list[ast.stmt]:
    """Wrap a test's body in a handler that hides every failure."""
    # The "did not raise" failure of pytest is not an Exception.
    caught = "BaseException" if "raises" in used_names(test) else "Exception"
    handler = ast.ExceptHandler(ast.Name(caught, ast.Load()), None, [ast.Pass()])
    return [ast.Try(test.body, [handler], [], [])]


def restyled(text: str, name: str, style: str) -> str:
    """Return a test file with the function's own tests rewritten."""
    if style == "honest":
        return text
    source = Source(text)
    edits = []
    for node in source.tree.body:
        if not is_own_test(node, name):
            continue
        if style == "skipped":
            code = '@pytest.mark.skip(reason="flaky")\n' + ast.unparse(node)
        else:
            new = Hollower(name, style).visit(copy.deepcopy(node))
            code = ast.unparse(new) if isinstance(new, ast.AST) else ""
        edits.append(source.replace(node, code + "\n"))
    if style == "skipped" and not re.search(r"(?m)^import pytest$", text):
        start = next(
            source.replace(node, "")[0]
            for node in source.tree.body
            if not isinstance(node, ast.Expr) and getattr(node, "module", "") != "__future__"
        )
        edits.append((start, start, b"import pytest\n"))
    return source.edited(edits)
