"""Wrong versions of the lines that a change wrote."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from tree_sitter import Node

from tenet.gate.evidence import probes, syntax
from tenet.gate.evidence.paths import family_of
from tenet.gate.evidence.probes import DIALECTS, Dialect, Edit
from tenet.gate.evidence.syntax import field, parts, text
from tenet.git.changes import FileChange
from tenet.text import one_line

# The first three alter all of a function's results. An effect is a value that is stored or passed on.
Kind = Literal["result", "far", "frozen", "effect", "drop", "condition", "operator", "literal"]

_WRONG_RESULTS: dict[Kind, str] = {
    "result": "gives wrong values of the right type (numbers plus one, altered text)",
    "far": "gives quite different values of the right type",
    "frozen": "always gives its first result",
}
_SWAPS = {"+": "-", "-": "+", "*": "+", "/": "*", "//": "*", "%": "*", "+=": "-=", "-=": "+="}
_SWAPS |= {"==": "!=", "!=": "==", "===": "!==", "!==": "===", "<": ">=", ">": "<=", "<=": ">", ">=": "<"}
_SWAPS |= {"and": "or", "or": "and", "&&": "||", "||": "&&"}
_FLIPS = {"True": "False", "False": "True", "true": "false", "false": "true"}
_OPERATIONS = re.compile(r"(binary|boolean|comparison)_(operator|expression)|augmented_assignment\w*")
_BRANCHES = {"if_statement", "elif_clause", "ternary_expression"}
_YIELDS = {"yield", "yield_expression"}
_WIRING = re.compile(
    r"__\w+__\s*[+:]?=|[^(>]*\brequire\([^)]*\)[\w.]*;?$|.*getLogger\(|(super|logg?(er|ing)?)\b"
)
_SERIALIZES = re.compile(r"(json\.dumps|JSON\.stringify)\(")
_NOT_VALUES = {*syntax.FUNCTIONS, "class", "none", "null", "undefined", "nil", "list_splat"}
_NOT_VALUES |= {"dictionary_splat", "spread_element", "assignment", "yield", "keyword_argument"}


@dataclass(frozen=True)
class Mutant:
    path: str
    line: int
    kind: Kind
    edits: tuple[Edit, ...]
    what: str  # Completes "the tests still pass when".
    unit: str  # The outermost function or the constant that it is in.
    is_new: bool  # Whether the change added that unit.
    marks: frozenset[str]  # One of these is left when the tests come by.
    in_function: bool
    computed: bool = False  # Whether it alters a result that an outermost function works out.

    @property
    def name(self) -> str:
        return self.unit.rpartition(".")[2]


@dataclass(frozen=True)
class Survey:
    """One changed file's mutants, and the edits that show which of them the tests reach."""

    path: str
    data: bytes
    loaded: str
    tracing: tuple[Edit, ...]
    mutants: tuple[Mutant, ...]
    muting: tuple[Edit, ...]  # Removes the code's own assertions, which would pass for a test's.


def changes_behaviour(change: FileChange) -> bool:
    """False when only comments, docstrings, annotations, layout or a version number differ."""
    old, new = syntax.parse(change.path, change.old), syntax.parse(change.path, change.new)
    if old is None or new is None:
        return change.old != change.new
    return _outline(old) != _outline(new)


def _outline(root: Node) -> list[tuple[int, str]]:
    """Depth counts, since moving a Python line out of a block changes no token."""
    stamps = [
        s for s in parts(root) if re.match(r"(?i)(const |var )?_*(version|author)\w*\s*=", text(s)[:40])
    ]
    return [
        (sum(parent.type == "block" for parent in syntax.ancestors(token)), text(token).replace("'", '"'))
        for token in syntax.tokens(root)
        if not any(stamp.start_byte <= token.start_byte < stamp.end_byte for stamp in stamps)
    ]


def survey(change: FileChange, number: int) -> Survey | None:
    root, before = syntax.parse(change.path, change.new), syntax.parse(change.path, change.old)
    if root is None or before is None or change.new is None:
        return None
    dialect = DIALECTS[family_of(change.path)]
    lines = syntax.changed_lines(change.old, change.new)
    known = {
        _unit(node) for node in syntax.walk(before) if node.type in (*syntax.FUNCTIONS, *syntax.ASSIGNMENTS)
    }
    blocks: dict[str, Node] = {}

    def mutant(kind: Kind, sites: list[tuple[Node, str]], what: str) -> Mutant:
        marks = set()
        for site, _ in sites:
            block = _block_of(site)
            marks.add(name := f"{number}-{block.start_byte}" if block else str(number))
            blocks.update({name: block} if block else {})
        edits = tuple((site.start_byte, site.end_byte, code) for site, code in sites)
        first, unit = sites[0][0], _unit(sites[0][0])
        is_new = change.old is None or (unit not in known and bool(unit))
        # A parameter's default is outside the function's body.
        function = syntax.enclosing(first, syntax.FUNCTIONS)
        line, inside = syntax.line_of(first), function is not None and marks != {str(number)}
        return Mutant(change.path, line, kind, edits, what, unit, is_new, frozenset(marks), inside)

    def touched(node: Node) -> bool:
        return not lines.isdisjoint(range(syntax.line_of(node), node.end_point[0] + 2))

    found = []
    stack = [root]
    while stack:
        node = stack.pop()
        if _is_inert(node) or not touched(node):
            continue
        stack.extend(reversed(node.named_children))
        results = _results(node) if node.type in syntax.FUNCTIONS else []
        if results := [(site, type_) for site, type_ in results if _unit(node) not in known or touched(site)]:
            name = f"`{syntax.name_of(node)}`" if syntax.name_of(node) else "this function"
            for kind, template in zip(
                _WRONG_RESULTS, (dialect.bend, dialect.far, dialect.freeze), strict=True
            ):
                if template:
                    sites = [(site, template.format(text(site), type=type_)) for site, type_ in results]
                    wrong = mutant(kind, sites, f"{name} {_WRONG_RESULTS[kind]}")
                    found.append(replace(wrong, computed=_computes(node, [site for site, _ in sites])))
        for kind, site, code, what in _variants(node, dialect):
            if touched(site):
                found.append(mutant(kind, [(site, code)], what))
    tracing = [e for name, b in blocks.items() for e in probes.mark_block(change.path, change.new, b, name)]
    muting = [(n.start_byte, n.end_byte, "pass") for n in syntax.walk(root) if n.type == "assert_statement"]
    return Survey(change.path, change.new, str(number), tuple(tracing), tuple(found), tuple(muting))


def _is_inert(node: Node) -> bool:
    if node.type in syntax.IMPORTS | syntax.TYPES or node.type in ("assert_statement", "case_pattern"):
        return True
    if node.type == "comparison_operator":
        return "__name__" in text(node)
    if node.type in ("expression_statement", "lexical_declaration", "variable_declaration"):
        return syntax.is_prose(node) or bool(_WIRING.match(text(node)[:200]))
    return node.type == "if_statement" and "TYPE_CHECKING" in text(field(node, "condition"))


def _block_of(site: Node) -> Node | None:
    """The innermost block that can hold a probe. Those of a class or a `match` cannot."""
    for parent in syntax.ancestors(site):
        owner = parent.parent.type if parent.parent else ""
        if parent.type in syntax.BLOCKS and owner not in ("match_statement", "class_definition"):
            return parent
    return None


def _unit(node: Node) -> str:
    chain = [*reversed(list(syntax.ancestors(node))), node]
    names = [syntax.name_of(n) for n in chain if n.type in syntax.CLASSES]
    function = next((name for n in chain if n.type in syntax.FUNCTIONS and (name := syntax.name_of(n))), "")
    constant = next((text(field(n, "left", "name")) for n in chain if n.type in syntax.ASSIGNMENTS), "")
    return ".".join(filter(None, [*names[:1], function or constant]))


def _results(function: Node) -> list[tuple[Node, str]]:
    """What it returns or yields, with the type that Go declares for it."""
    body = field(function, "body")
    if body is None or re.fullmatch(r"__(enter|iter|new|aenter|hash)__", syntax.name_of(function)):
        return []
    if body.type not in syntax.BLOCKS:
        return [] if body.type in _NOT_VALUES else [(body, "")]
    declared = field(function, "result")
    sites: list[tuple[Node, str]] = []
    for node in syntax.walk(body, skip=syntax.FUNCTIONS | syntax.CLASSES):
        if node.type not in ("return_statement", *_YIELDS) or not parts(node):
            continue
        value = parts(node)[0]
        if value.type in _NOT_VALUES or (sites and value.start_byte < sites[-1][0].end_byte):
            continue
        if declared is None:
            sites.append((_content(value), ""))
            continue
        types = (
            [field(p, "type") for p in parts(declared)] if declared.type == "parameter_list" else [declared]
        )
        if len(types) == len(parts(value)) and text(types[0]) != "error":
            sites.append((parts(value)[0], text(types[0])))
    return sites


def _computes(function: Node, results: list[Node]) -> bool:
    """False for a check that hands back its input or `True`, and for a decorator and its wrapper."""
    inner = {syntax.name_of(node) for node in syntax.walk(function) if node.type in syntax.FUNCTIONS}
    given = {*syntax.words(text(field(function, "parameters", "parameter"))), *inner, *_FLIPS, "this"}
    return not syntax.enclosing(function, syntax.FUNCTIONS) and any(text(r) not in given for r in results)


def _variants(node: Node, dialect: Dialect) -> Iterator[tuple[Kind, Node, str, str]]:
    def quoted(site: Node) -> str:
        return f"`{one_line(text(site), 60)}`"

    def swap(kind: Kind, site: Node, code: str) -> tuple[Kind, Node, str, str]:
        return kind, site, code, f"{quoted(site)} becomes `{one_line(code, 60)}`"

    condition = field(node, "condition")
    if node.type in _BRANCHES and condition and not _is_inert(condition):
        yield (
            "condition",
            condition,
            dialect.negate.format(text(condition)),
            f"{quoted(condition)} is negated",
        )
    elif _OPERATIONS.fullmatch(node.type):
        operator = field(node, "operator", "operators")
        if operator and text(operator) in _SWAPS:
            code = _SWAPS[text(operator)]
            yield "operator", operator, code, f"`{text(operator)}` becomes `{code}` in {quoted(node)}"
    elif node.type in ("true", "false"):
        yield swap("literal", node, _FLIPS.get(text(node), "False"))
    elif node.type in syntax.NUMBERS and re.fullmatch(r"\d{1,15}", text(node)):
        yield swap("literal", node, str(int(text(node)) + 1))
    elif node.type in syntax.STRINGS and not syntax.enclosing(node, syntax.RAISES | syntax.STRINGS):
        quote = re.fullmatch(r"""(\w*(?:"{3}|'{3}|["'`]))([^\\{$"'`])(.+)""", text(node), re.DOTALL)
        # A wrong key would pass a test that only looks for the keys.
        if quote and not (node.parent and node == field(node.parent, "key")):
            yield swap("literal", node, f"{quote[1]}{quote[2]}~{quote[3]}")
    if _is_effect(node):
        yield "drop", node, dialect.nothing, f"{quoted(node)} is removed"
    if dialect is not DIALECTS["go"]:
        for value in _passed_on(node):
            yield "effect", value, dialect.bend.format(text(value)), f"{quoted(value)} has a wrong value"
            if node.type in syntax.ASSIGNMENTS:
                yield "far", value, dialect.far.format(text(value)), f"{quoted(value)} is quite different"


def _is_effect(node: Node) -> bool:
    """A statement that can go without leaving a name undefined."""
    if node.type in (*syntax.RAISES, "delete_statement", "assignment_statement", "inc_statement"):
        return True
    if node.type != "expression_statement" or not parts(node):
        return False
    inner = parts(node)[0]
    target = field(inner, "left")
    if inner.type in syntax.ASSIGNMENTS and target:
        return target.type.startswith("subscript") or bool(
            "." in text(target) and syntax.enclosing(node, syntax.FUNCTIONS)
        )
    return inner.type not in _YIELDS


def _passed_on(node: Node) -> list[Node]:
    """Values that outlive the statement: constants, attributes, and the arguments of a bare call."""
    values: list[Node | None] = []
    if node.type in syntax.ASSIGNMENTS:
        target = field(node, "left", "name")
        if not syntax.enclosing(node, syntax.FUNCTIONS) or (target and re.search(r"[.\[]", text(target))):
            values = [field(node, "right", "value")]
    elif node.type in syntax.CALLS and node.parent and node.parent.type == "expression_statement":
        arguments = field(node, "arguments")
        if arguments and arguments.type in ("arguments", "argument_list"):
            values = [field(a, "value") if a.type == "keyword_argument" else a for a in parts(arguments)[-1:]]
    return [_content(value) for value in values if value and value.type not in _NOT_VALUES]


def _content(value: Node) -> Node:
    """What is inside JSON text. Bending the text itself would only crash the test that parses it."""
    if value.type in syntax.CALLS and _SERIALIZES.match(text(value)[:20]):
        call = next(n for n in syntax.walk(value) if _SERIALIZES.fullmatch(syntax.callee(n) + "("))
        return next((a for a in parts(field(call, "arguments"))[:1] if a.type not in _NOT_VALUES), value)
    return value
