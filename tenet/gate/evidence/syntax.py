"""Parsing, and the names that each grammar gives to the same things."""

import difflib
import functools
import importlib
import re
from collections.abc import Collection, Iterator

from tree_sitter import Language, Node, Parser

from tenet.gate.evidence.paths import language_of

MAX_PARSED_BYTES = 1024 * 1024

FUNCTIONS = {
    *("function_definition", "function_declaration", "generator_function_declaration", "method_definition"),
    *("function_expression", "generator_function", "arrow_function", "method_declaration", "func_literal"),
}
CLASSES = {"class_definition", "class_declaration", "abstract_class_declaration"}
BLOCKS = {"block", "statement_block"}
CALLS = {"call", "call_expression"}
STRINGS = {"string", "template_string", "interpreted_string_literal", "raw_string_literal"}
NUMBERS = {"integer", "float", "number", "int_literal", "float_literal"}
RAISES = {"raise_statement", "throw_statement"}
IMPORTS = {"import_statement", "import_from_statement", "future_import_statement", "import_declaration"}
ASSIGNMENTS = {"assignment", "variable_declarator", "assignment_expression"}
TYPES = {"type", "type_annotation", "interface_declaration", "type_alias_declaration"}


@functools.cache
def _grammar(language: str) -> Language:
    if language in ("typescript", "tsx"):
        return Language(getattr(importlib.import_module("tree_sitter_typescript"), f"language_{language}")())
    return Language(importlib.import_module(f"tree_sitter_{language}").language())


def parse(path: str, data: bytes | None) -> Node | None:
    """None for a language with no grammar here, and for a file too large to be written by a person."""
    language = language_of(path)
    if language is None or len(data or b"") > MAX_PARSED_BYTES:
        return None
    return Parser(_grammar(language)).parse(data or b"").root_node


def decoded(data: bytes | None) -> str:
    return (data or b"").decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def text(node: Node | None) -> str:
    return decoded(node.text) if node else ""


def field(node: Node, *names: str) -> Node | None:
    return next(filter(None, map(node.child_by_field_name, names)), None)


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def parts(node: Node | None) -> list[Node]:
    """Arguments of an argument list, statements of a block, and so on."""
    found = [child for child in node.named_children if child.type != "comment"] if node else []
    return parts(found[0]) if found and found[0].type == "statement_list" else found


def walk(node: Node, skip: Collection[str] = ()) -> Iterator[Node]:
    """In source order, leaving out what is inside nodes of the types in `skip`."""
    stack = [node]
    while stack:
        current = stack.pop()
        yield current
        if current is node or current.type not in skip:
            stack.extend(reversed(current.children))


def ancestors(node: Node) -> Iterator[Node]:
    parent = node.parent
    while parent:
        yield parent
        parent = parent.parent


def enclosing(node: Node, types: Collection[str]) -> Node | None:
    return next((parent for parent in ancestors(node) if parent.type in types), None)


def callee(call: Node) -> str:
    return "".join(text(field(call, "function")).split())


def name_of(definition: Node) -> str:
    """An anonymous function goes by the name that it is assigned to."""
    name = field(definition, "name")
    if name is None and definition.parent:
        name = field(definition.parent, "name", "left", "key")
    return text(name).rpartition(".")[2]


def is_prose(node: Node) -> bool:
    """A comment, a docstring or a directive such as "use strict"."""
    if node.type == "expression_statement":
        return [child.type for child in node.named_children] == ["string"]
    return node.type in ("comment", "hash_bang_line")


def tokens(root: Node) -> list[Node]:
    """The leaves that bear on behaviour: no comments, docstrings or type annotations."""
    found, stack = [], [root]
    while stack:
        node = stack.pop()
        if is_prose(node) or node.type in TYPES or node.type in (",", ";", "->", ":"):
            continue
        if node.child_count and node.type != "string_content":
            stack.extend(reversed(node.children))
        elif node.end_byte > node.start_byte:
            found.append(node)
    return found


def spelling(root: Node) -> tuple[str, ...]:
    return tuple(text(token).replace("'", '"') for token in tokens(root))


def words(source: str) -> set[str]:
    return set(re.findall(r"[A-Za-z_$][\w$]*", source))


def changed_lines(old: bytes | None, new: bytes | None) -> set[int]:
    """The numbers of the lines of `new` that are not in `old`."""
    before, after = ([line.rstrip() for line in decoded(side).split("\n")] for side in (old, new))
    opcodes = difflib.SequenceMatcher(None, before, after).get_opcodes()
    return {number + 1 for tag, _, _, start, end in opcodes if tag != "equal" for number in range(start, end)}


def added_text(old: bytes | None, new: bytes | None) -> str:
    lines = decoded(new).split("\n")
    return "\n".join(lines[number - 1] for number in sorted(changed_lines(old, new)))
