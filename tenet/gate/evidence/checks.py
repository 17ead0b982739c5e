"""The assertions in a test, and how much each of them could notice."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal

from tree_sitter import Node

from tenet.gate.evidence import syntax
from tenet.gate.evidence.syntax import callee, field, parts, text

# value: compares with something. manual: the test throws by itself. raises: expects an error.
# truthy: true, false or positive. echo: compares two runs of the same code.
# shape: only a type, or "not None". void: cannot fail, being constant, swallowed or unreachable.
Strength = Literal["value", "manual", "raises", "truthy", "echo", "shape", "void"]
FIRM: set[Strength] = {"value", "manual"}

_ASSERTS = re.compile(
    r"(?i:assert|^expect|\.should\b|(^|\.)_?(check|verify|ensure|compare|must))|^require\.|(^|\.)fail$"
    r"|(^|\.)(raises|warns|throws|rejects|deprecated_call)$|^(t|st|tt|s2t|tb|b)\.(?!(test|end|plan|skip\w*"
    r"|Skip\w*|Run|Log\w*|log|Helper|Parallel|Cleanup|TempDir|Setenv|comment|teardown|after|before|todo"
    r"|diagnostic|mock\b.*)$)|^(eq|ok|equals?|same|(deep|not)?([sS]trict)?(Deep)?Equal)$"
)
_RAISES = re.compile(r"(?i)(?<!not)(?<!not\.)(raises|warns|throw|rejects|deprecated_call|panics)")
_SHAPE_CALL = re.compile(
    r"(IsNotNone|toBeDefined|not\.toBe(Null|Undefined)|toBeTypeOf|NotNil|NoError|doesNot(Throw|Reject)|not\.toThrow"
    r"|notThrows|\.isDefined|\.isNotNull|\.exists|\.be\.an?|\.pass)$"
)
_TRUTHY_CALL = re.compile(r"(^assert|assertTrue|\bok|toBeTruthy|\.truthy)$")
_BUILTIN = r"(type\(.*|\(?(int|str|float|bool|list|dict|tuple|set|bytes|object|Array|Object|Function)\b.*)"
_SHAPE = re.compile(
    rf".+(isnotNone|!=None|!==?(undefined|null))|isinstance\(.+,{_BUILTIN}\)|(callable|hasattr)\(.*\)"
    rf"|type\(.+\)(is|==){_BUILTIN}|typeof.*|Array\.isArray\(.*\)|.+instanceof{_BUILTIN}"
    r"|(len\(.*\)|.*\.length)(>0|>=[01])"
)
_POSITIVE = re.compile(r"[^<>=]+>=?0|.*(toBeGreaterThan(OrEqual)?\(|assertGreater(Equal)?\(.*,)0\)")
_CONSTANT = re.compile(r"""[Tt]rue|[\d.+*-]+|"[^"]*"|'[^']*'""")
_CATCH_ALL = re.compile(r"except\s*:|except\b[^:]*\b(Exception|BaseException|AssertionError)\b|catch")
_MAX_CONDITION_BYTES = 600  # Also bounds the recursion.
_PLAIN = {"identifier", "attribute", "member_expression", "await", "await_expression", *syntax.CALLS}


@dataclass(frozen=True)
class Check:
    strength: Strength
    spelling: str


def checks_in(test: Node, helpers: Collection[str] = ()) -> tuple[Check, ...]:
    """`helpers` names the functions that assert on a test's behalf."""
    found = []
    values: dict[str, str] = {}
    end = 0
    for node in syntax.walk(test):
        if node.type in syntax.ASSIGNMENTS:
            values[text(field(node, "left", "name"))] = _bare(field(node, "right", "value"))
        if node.start_byte >= end and (strength := _strength(node, values, helpers)):
            found.append(Check("void" if _cannot_fail(node, test) else strength, _bare(node)))
            # A helper or a "must raise" may be handed a callback with more assertions in it.
            end = (field(node, "function") or node).end_byte
    return tuple(found)


def _bare(node: Node | None) -> str:
    while node and node.type == "parenthesized_expression" and parts(node):
        node = parts(node)[0]
    return "".join(text(node).split()).replace("'", '"')


def _strength(node: Node, values: Mapping[str, str], helpers: Collection[str]) -> Strength | None:
    if node.type == "assert_statement" and parts(node):
        return _of_condition(parts(node)[0], values)
    if node.type in syntax.RAISES:
        guard = node.parent if node.parent and node.parent.type not in syntax.BLOCKS else None
        guard = guard or next((a for a in syntax.ancestors(node) if a.type not in syntax.BLOCKS), None)
        return "manual" if guard and guard.type in ("if_statement", "else_clause") else None
    if node.type == "member_expression" and node.parent and node.parent.type == "expression_statement":
        if not _ASSERTS.search(_bare(node)):
            return None
        return "shape" if re.search(r"\.(exist|not\.be\.(null|undefined))$", _bare(node)) else "value"
    return _of_call(node, values, helpers) if node.type in syntax.CALLS else None


def _of_call(call: Node, values: Mapping[str, str], helpers: Collection[str]) -> Strength | None:
    name = re.sub(r"\(.*\)", "", callee(call))
    if name.rpartition(".")[2] in helpers:
        return "value"
    if not _ASSERTS.search(name) or name == "expect" or name.endswith(("check_output", "check_call")):
        return None
    operands = parts(field(call, "arguments"))
    if name.startswith("expect."):
        inner = [n for n in syntax.walk(call) if n.type in syntax.CALLS and callee(n) == "expect"]
        operands = [*(parts(field(inner[0], "arguments"))[:1] if inner else []), *operands]
    spelled = [_bare(operand) for operand in operands]
    guard = syntax.enclosing(call, {"if_statement"})
    if _SHAPE_CALL.search(name) or (guard and _bare(field(guard, "condition")) == "err!=nil"):
        return "shape"
    if _RAISES.search(name):
        return "raises"
    if _POSITIVE.fullmatch(_bare(call)):
        return "truthy"
    if _TRUTHY_CALL.search(name) and operands:
        return _of_condition(operands[0], values)
    if len(operands) < 2:
        return "void" if spelled and spelled[0].lower() == "true" else "value"
    if re.search("(?i)instance", name) and re.fullmatch(_BUILTIN, spelled[1]):
        return "shape"
    if re.search("(?i)not", name):
        return "shape" if spelled[1] in ("None", "null", "undefined") else "value"
    if spelled[1].lower() == "true" and re.fullmatch(_SHAPE, spelled[0]):
        return "shape"
    return "shape" if spelled[0].startswith(("typeof", "type(")) else _of_pair(spelled[0], spelled[1], values)


def _of_condition(node: Node, values: Mapping[str, str]) -> Strength:
    if node.end_byte - node.start_byte > _MAX_CONDITION_BYTES:
        return "value"
    inner = parts(node)
    operator = text(field(node, "operator", "operators"))
    if node.type == "parenthesized_expression" and inner:
        return _of_condition(inner[0], values)
    if operator in ("and", "&&", "or", "||"):
        sides = {_of_condition(side, values) for side in inner}
        either_way = len({_bare(side).replace("!=", "==").removeprefix("not") for side in inner}) == 1
        if operator in ("or", "||") and ("void" in sides or either_way):
            return "void"
        return "shape" if sides <= {"shape", "void"} else "value"
    if _CONSTANT.fullmatch(_bare(node)):
        return "void"
    if _SHAPE.fullmatch(_bare(node)):
        return "shape"
    if _POSITIVE.fullmatch(_bare(node)):
        return "truthy"
    if operator in ("==", "===", "is") and len(inner) == 2:
        return _of_pair(_bare(inner[0]), _bare(inner[1]), values)
    if node.type in syntax.CALLS and _RAISES.search(callee(node)):
        return "raises"
    compares = re.search(r"==|\b(all|any|every|some|isclose|allclose|includes|\w+[wW]ith)\(", _bare(node))
    return "truthy" if node.type in _PLAIN and not compares else "value"


def _of_pair(left: str, right: str, values: Mapping[str, str]) -> Strength:
    if _CONSTANT.fullmatch(left) and _CONSTANT.fullmatch(right):
        return "void"
    if left == right:
        return "echo" if "(" in left else "void"
    left, right = values.get(left, left), values.get(right, right)
    return "echo" if left == right and "(" in left else "value"


def _cannot_fail(check: Node, test: Node) -> bool:
    child = check
    for parent in syntax.ancestors(check):
        if child == test:
            break
        inside = child == field(parent, "body", "consequence")
        if inside and parent.type == "try_statement" and any(map(_swallows, parts(parent))):
            return True
        if inside and re.match(r"with .*suppress\(.*\b(\w*Exception|AssertionError)", text(parent)[:120]):
            return True
        if inside and _bare(field(parent, "condition")) in ("False", "false", "0"):
            return True
        if parent.type in (*syntax.BLOCKS, "statement_list") and any(
            earlier.type == "return_statement" and earlier.end_byte <= child.start_byte
            for earlier in parent.named_children
        ):
            return child.type not in syntax.FUNCTIONS  # JavaScript hoists those.
        child = parent
    return False


def _swallows(handler: Node) -> bool:
    reports = re.search(r"\b(raise|throw|assert\w*|fail|expect|reject|append|push)\b|done\(\w", text(handler))
    return bool(_CATCH_ALL.match(text(handler))) and not reports
