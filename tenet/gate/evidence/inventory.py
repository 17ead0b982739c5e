"""The test cases that a change's files hold, before and after it."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from tree_sitter import Node

from tenet.gate.evidence import syntax
from tenet.gate.evidence.checks import FIRM, Check, checks_in
from tenet.gate.evidence.paths import family_of, is_test_path
from tenet.gate.evidence.syntax import callee, field, parts, text
from tenet.git.changes import FileChange

Skip = Literal["", "platform", "always"]

_JS_CASE = re.compile(
    r"([xf]?(it|test|specify)|(t|st|tap)\.test|tape|Deno\.test|QUnit\.test)(\.\w+)*(\(.*\))?"
)
_JS_GROUP = re.compile(r"([xf]?(describe|context|suite)|test\.describe)(\.\w+)*(\(.*\))?")
_JS_NOT_CASE = re.compile(r"\.(before|after|describe|extend|use|step|mock|on[A-Z])")
_JS_SKIP = re.compile(r"^x|\.(skip|todo|fails|failing|fixme|skipIf|runIf)\b|\b(skip|todo):(?!false)")
_JS_ONLY = re.compile(r"^f(it|describe)\b|\.only\b|\bonly:true")
_MARK_SKIP = re.compile(r"\b(skip(if|If|Unless)?|xfail|expectedFailure)\b|__test__\s*=\s*False")
_CALL_SKIP = re.compile(r"(pytest|self|t|this|ctx|context)\.(skip|skipTest|xfail|todo|Skip|Skipf|SkipNow)")
_PLATFORM = re.compile(
    r"(?i)platform|version|os\.name|GOOS|pypy|py\d|win(dows|32)|which\(|find_spec|\bhas_?[a-z]|is None|typeof"
)
_SAMENESS = re.compile(r"(?i)same|cach|memo|singleton|determin|repeat|reproduc|idempot|stable|equal|hashable")


@dataclass(frozen=True)
class Case:
    path: str
    group: str  # Its classes or `describe` blocks.
    name: str
    line: int
    spelling: tuple[str, ...]  # Its tokens, without its name.
    checks: tuple[Check, ...]
    skip: Skip
    only: bool

    @property
    def key(self) -> tuple[str, str, str]:
        return self.path, self.group, self.name


@dataclass(frozen=True)
class Inventory:
    old: list[Case]
    new: list[Case]
    fresh: list[Case]  # Those of `new` that were written or edited.
    shared: set[str]  # Test files that changed outside their cases: tables, fixtures, helpers.


def take(changes: Sequence[FileChange]) -> Inventory:
    files = [change for change in changes if is_test_path(change.path)]
    before = {c.path: root for c in files if (root := syntax.parse(c.path, c.old))}
    after = {c.path: root for c in files if (root := syntax.parse(c.path, c.new))}
    old, new = _cases(before), _cases(after)
    known = {(case.key, case.spelling, case.skip) for case in old}
    fresh = [case for case in new if (case.key, case.spelling, case.skip) not in known]
    shared = {
        c.path
        for c in files
        if c.new is not None
        and (
            c.path not in after
            or c.path not in before
            or (c.old is not None and _rest(c.path, before[c.path]) != _rest(c.path, after[c.path]))
            or (c.old is None and not any(case.path == c.path for case in new))
        )
    }
    return Inventory(old, new, fresh, shared)


def _cases(roots: dict[str, Node]) -> list[Case]:
    helpers = {
        syntax.name_of(node)
        for path, root in roots.items()
        for node in syntax.walk(root)
        if node.type in syntax.FUNCTIONS
        and syntax.name_of(node)
        and not _is_case(path, node)
        and any(check.strength in (*FIRM, "raises", "truthy") for check in checks_in(node))
    }
    return [case for path, root in roots.items() for case in _cases_of(path, root, helpers)]


def _is_case(path: str, node: Node) -> bool:
    family = family_of(path)
    if family == "javascript":
        if node.type not in syntax.CALLS or len(parts(field(node, "arguments"))) < 2:
            return False
        return bool(_JS_CASE.fullmatch(callee(node))) and not _JS_NOT_CASE.search(callee(node).split("(")[0])
    if node.type not in syntax.FUNCTIONS or syntax.enclosing(node, syntax.FUNCTIONS):
        return False
    if family == "go":
        return bool(re.match(r"(Test(?!Main$)|Fuzz|Example)", text(field(node, "name"))))
    return syntax.name_of(node).startswith("test") and "fixture" not in _decorators(node)


def _decorators(node: Node) -> str:
    siblings = parts(node.parent) if node.parent and node.parent.type == "decorated_definition" else []
    return "\n".join(text(sibling) for sibling in siblings if sibling.type == "decorator")


def _whole(node: Node) -> Node:
    return node.parent if node.parent and node.parent.type == "decorated_definition" else node


def _title(node: Node) -> str:
    if node.type not in syntax.CALLS:
        return syntax.name_of(node)
    return "".join(text(first) for first in parts(field(node, "arguments"))[:1]).strip("'\"`")


def _cases_of(path: str, root: Node, helpers: Collection[str]) -> Iterator[Case]:
    file_marks = _marks(root)
    for node in syntax.walk(root):
        if not _is_case(path, node):
            continue
        groups = [
            parent
            for parent in syntax.ancestors(node)
            if parent.type in syntax.CLASSES
            or (parent.type in syntax.CALLS and _JS_GROUP.fullmatch(callee(parent)))
        ]
        marks = [*file_marks, *(mark for holder in (node, *groups) for mark in _marks(holder))]
        skips = [mark for mark in marks if not mark.startswith("only ")]
        checks = checks_in(node, helpers)
        if _SAMENESS.search(_title(node)):  # Here, that two calls agree is the behaviour under test.
            checks = tuple(replace(c, strength="value") if c.strength == "echo" else c for c in checks)
        yield Case(
            path,
            " ".join(map(_title, reversed(groups))),
            _title(node),
            syntax.line_of(node),
            tuple(token for token in syntax.spelling(_whole(node)) if token != _title(node)),
            checks,
            "always" if not all(map(_PLATFORM.search, skips)) else "platform" if skips else "",
            len(skips) < len(marks),
        )


def _marks(holder: Node) -> list[str]:
    """The condition of each skip on a case, a group or a file, and "only " for a focus."""
    found = []
    body = field(holder, "body") or holder
    if holder.type in syntax.CALLS:
        arguments = parts(field(holder, "arguments"))
        head = callee(holder) + "".join("".join(text(a).split()) for a in arguments if a.type == "object")
        found += [head] if _JS_SKIP.search(head) else []
        found += ["only "] if _JS_ONLY.search(head) else []
        body = field(arguments[-1], "body") or holder if arguments else holder
    marks = [mark for mark in re.split(r"(?m)^@", _decorators(holder)) if "parametrize" not in mark]
    marks += [text(s) for s in parts(body) if re.match(r"pytestmark\b|__test__\b", text(s)[:12])]
    found += [mark for mark in marks if _MARK_SKIP.search(mark.split("(")[0])]
    if holder.parent is None and re.search(r"(?m)^//go:build (ignore|never|skip)", text(holder)):
        found.append("")
    for node in syntax.walk(body, skip=syntax.FUNCTIONS | syntax.CLASSES):
        raised = node.type in syntax.RAISES and "SkipTest" in text(node)
        if raised or (node.type in syntax.CALLS and _CALL_SKIP.fullmatch(callee(node))):
            guard = syntax.enclosing(node, {"if_statement", "except_clause", *syntax.FUNCTIONS})
            missing = guard and guard.type == "except_clause" and re.search("Import|NotFound", text(guard))
            found.append("platform" if missing else text(guard and field(guard, "condition")))
    # A reason may speak of a platform without the skip depending on one.
    return [re.sub(r"""(["']).*?\1""", "", mark) for mark in found]


def _rest(path: str, root: Node) -> list[str]:
    """The file without its cases, its imports and the groups that only hold cases."""
    found, stack = [], [root]
    while stack:
        node = stack.pop()
        subject = field(node, "definition") or node
        if node.type in syntax.IMPORTS or syntax.is_prose(node) or _is_case(path, subject):
            continue
        if node.type in syntax.CLASSES:
            stack.extend(parts(field(node, "body")))
        elif node.child_count:
            stack.extend(node.children)
        else:
            found.append(text(node))
    return found
