"""Parsing shell with tree-sitter, around the grammar's faults."""

import re
from collections.abc import Iterator

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from tenet.guard.denial import too_complex
from tenet.guard.world import MAX_CHARS

DOCUMENT = "/dev/tenet-document/"
SUBSTITUTIONS = ("command_substitution", "process_substitution")
MAX_DOCUMENTS = 100
MAX_OPERATORS = 10_000

_PARSER = Parser(Language(tree_sitter_bash.language()))
_OPENER = re.compile(rb"""<<(-?)[ \t]*((?:'[^'\n]*'|"[^"\n]*"|\\.|[^\s;&|<>()'"\\])+)""")
_REST_OF_LINE = re.compile(rb"""(?:'[^']*'|"(?:\\.|[^"\\])*+"|\\.|[^\n])*+""", re.DOTALL)


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def descendants(node: Node, until: tuple[str, ...]) -> Iterator[Node]:
    """The outermost nodes of the given types, in order."""
    stack = [node]
    while stack:
        if (found := stack.pop()).type in until:
            yield found
        else:
            stack += reversed(found.children)


def exceeds_limits(text: str) -> str:
    """The parser's error recovery is quadratic, and its stack of open here-documents is a fixed buffer."""
    if len(text) > MAX_CHARS:
        return f"is longer than {MAX_CHARS:,} characters"
    if sum(map(text.count, "()[]{}<>|&;`$\\")) > MAX_OPERATORS:
        return f"has more than {MAX_OPERATORS:,} brackets and operators"
    if len(re.findall(r"(?m)<<-? ?['\"]?[A-Z]\w{0,80}['\"]?$", text)) > MAX_DOCUMENTS:
        return f"has more than {MAX_DOCUMENTS} here-documents"
    if re.search(r"<<-?[ \t]*+[^\s<]{200}", text) or any(line.count("<<") > 20 for line in text.split("\n")):
        return "opens too many or too long here-documents on one line"
    return ""


def parse(text: str, documents: list[tuple[str, bool]]) -> Node:
    """Here-documents move to `documents`, and each becomes a plain `<` redirect.

    The grammar fails on much that may follow `<<EOF` on its line, and sees no backticks in the body.
    """
    source = text.encode(errors="replace")
    if excess := exceeds_limits(text):
        raise too_complex(excess)
    for _ in range(MAX_DOCUMENTS + 1):
        root = _PARSER.parse(source).root_node
        arrows = descendants(root, ("<<", "<<-")) if b"<<" in source else ()
        openers = (_OPENER.match(source, node.start_byte) for node in arrows if not _is_shift(node))
        if (opener := next(filter(None, openers), None)) is None:
            return root
        source = _lift(source, opener, documents)
    raise too_complex(f"has more than {MAX_DOCUMENTS} here-documents")


def _is_shift(node: Node) -> bool:
    return node.parent is not None and node.parent.type == "binary_expression"


def _lift(source: bytes, opener: re.Match[bytes], documents: list[tuple[str, bool]]) -> bytes:
    delimiter = re.sub(rb"""['"\\]""", b"", opener[2])
    line = _REST_OF_LINE.match(source, opener.end())
    start = line.end() if line else len(source)
    indent = rb"\t*" if opener[1] else b""
    closer = re.compile(rb"\n" + indent + re.escape(delimiter) + rb"(?=\r?\n|\Z|\))").search(source, start)
    end, after = closer.span() if closer else (len(source), len(source))
    documents.append((source[start + 1 : end + 1].decode(errors="replace"), delimiter == opener[2]))
    redirect = f"< {DOCUMENT}{len(documents) - 1} ".encode()
    return source[: opener.start()] + redirect + source[opener.end() : start] + source[after:]


def between(left: Node, right: Node) -> bytes:
    holder = left
    while holder.end_byte < right.start_byte and holder.parent:
        holder = holder.parent
    return (holder.text or b"")[left.end_byte - holder.start_byte : right.start_byte - holder.start_byte]


def adjacent(nodes: list[Node]) -> list[list[Node]]:
    """The grammar may cut one word into several nodes."""
    groups: list[list[Node]] = []
    for node in nodes:
        gap = node.start_byte - groups[-1][-1].end_byte if groups else -1
        if gap == 0 or (gap == 2 and between(groups[-1][-1], node) == b"\\\n"):
            groups[-1].append(node)
        else:
            groups.append([node])
    return groups


def source(group: list[Node]) -> tuple[str, dict[int, int]]:
    """A word's text, and where each substitution in it ends, by where it starts."""
    text, ends = "", {}
    for node in group:
        for inner in descendants(node, SUBSTITUTIONS):
            lead = (node.text or b"")[: inner.start_byte - node.start_byte].decode(errors="replace")
            start, own = len(text) + len(lead), text_of(inner)
            ends[start + len(own) - len(own.lstrip())] = start + len(own)
        text += text_of(node)
    return (text.lstrip(), {}) if text[:1].isspace() else (text, ends)
