"""Follows a parsed shell script, handing each program that it would run to the shell."""

import fnmatch
import itertools
import re
import shlex
from typing import TYPE_CHECKING

from tree_sitter import Node

from tenet.guard import files, syntax, words
from tenet.guard.denial import Stop, too_complex
from tenet.guard.syntax import text_of
from tenet.guard.world import MAX_CHARS, UNKNOWN

if TYPE_CHECKING:
    from tenet.guard.shell import Shell

_REDIRECTS = ("file_redirect", "herestring_redirect")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(\+?)=(.*)", re.DOTALL)


def script(shell: "Shell", text: str, stdin: str) -> str:
    root = syntax.parse(text, shell.world.documents)
    if root.has_error and not shell.in_script:
        _word_by_word(shell.child(), text_of(root))
    return visit(shell, root, stdin)


def _word_by_word(shell: "Shell", text: str) -> None:
    """The grammar rejects some valid shell, and its tree may then leave commands out."""
    lexer = shlex.shlex(
        re.sub(r"(?m)(^|\s)#[^\n]*$|\\\n", " ", text), posix=False, punctuation_chars=";&|()\n"
    )
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        tokens = list(lexer)
    except ValueError:
        raise Stop(
            "unreadable",
            "The command has a quote that is never closed, so what it would destroy is not known.",
            "Close the quote, or write the command more plainly.",
        ) from None
    for is_operator, group in itertools.groupby(tokens, lambda token: not token.strip(";&|()\n")):
        command = " ".join(itertools.dropwhile(("if", "then", "else", "do", "{", "!").__contains__, group))
        if not is_operator:
            visit(shell, syntax.parse(command, shell.world.documents), "")


def visit(shell: "Shell", node: Node, stdin: str, redirects: tuple[Node, ...] = ()) -> str:
    """`redirects` belong to the node's last command: the grammar hangs them on a whole list or pipeline."""
    shell.world.step()
    kind = node.type
    if kind == "redirected_statement":
        own = tuple(child for child in node.children if child.type in _REDIRECTS)
        if body := node.child_by_field_name("body"):
            return visit(shell, body, stdin, own + redirects)
        return _command(shell, [], stdin, own + redirects)
    if kind == "command":
        own = tuple(child for child in node.children if child.type in _REDIRECTS)
        parts = [child for child in node.children if child.type not in _REDIRECTS]
        return _command(shell, parts, stdin, own + redirects)
    if kind in ("list", "pipeline", "negated_command"):
        return _chain(shell, node, stdin, redirects)
    if redirects:
        stdin, targets, _ = _redirect(shell, redirects, stdin)
        return _write(shell, targets, visit(shell, node, stdin), [])
    if kind == "variable_assignment":
        _assign(shell, node)
    elif kind == "function_definition":
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if name and body:
            shell.functions[text_of(name)] = body
    elif kind in syntax.SUBSTITUTIONS:
        _string(shell, node)
    elif kind == "unset_command":
        shell.variables.update({text_of(name): "" for name in node.named_children})
    elif kind == "for_statement":
        return _for(shell, node, stdin)
    elif kind == "while_statement" and re.match(r"while\s+(IFS=\S*\s+)?read\b", text_of(node)):
        lines = [line for line in re.split(r"[\n\0]", stdin) if line] if stdin else [UNKNOWN]
        return "".join(_sequence(shell, node.children, line) for line in lines)
    elif kind in ("if_statement", "case_statement"):
        return _branches(shell, node, stdin)
    else:
        return _sequence(shell.child() if kind == "subshell" else shell, node.children, stdin)
    return ""


def _sequence(shell: "Shell", nodes: list[Node], stdin: str) -> str:
    output = ""
    for node, following in itertools.zip_longest(nodes, nodes[1:]):
        if not node.is_named or node.type == "comment":
            continue
        in_background = following is not None and following.type == "&"
        output = _joined(output, visit(shell.child() if in_background else shell, node, stdin))
        shell.world.has_jobs |= in_background
        if shell.if_cd_failed and not re.search(r"\|\|.*(exit|return)", text_of(node)):
            shell.cwd = shell.if_cd_failed
        shell.if_cd_failed = None
    return output


def _joined(output: str, more: str) -> str:
    return output + more if len(output) + len(more) <= MAX_CHARS else output[:MAX_CHARS] + UNKNOWN


def _chain(shell: "Shell", node: Node, stdin: str, redirects: tuple[Node, ...]) -> str:
    parts: list[Node] = []
    first = node
    while first.type == node.type and first.named_children:  # A long list nests to the left.
        first, *rest = [child for child in first.named_children if child.type != "comment"] or [
            first.children[0]
        ]
        parts[:0] = rest
    output = ""
    for part in [first, *parts]:
        own = redirects if part is (parts or [first])[-1] else ()
        if node.type == "pipeline":
            stdin = output = visit(shell.child(), part, stdin, own)
            continue
        if shell.if_cd_failed and part.prev_sibling and part.prev_sibling.type == "||":
            visit(shell.child(cwd=shell.if_cd_failed), part, stdin, own)
        output = _joined(output, visit(shell, part, stdin, own))
    return output


def _for(shell: "Shell", node: Node, stdin: str) -> str:
    name, body = node.child_by_field_name("variable"), node.child_by_field_name("body")
    given = node.children_by_field_name("value")
    output = ""
    for value in (_words(shell, given) if given else shell.arguments[1:]) if name and body else ():
        assert name and body
        shell.variables[text_of(name)] = value
        output = _joined(output, visit(shell, body, stdin))
    return output


def _branches(shell: "Shell", node: Node, stdin: str) -> str:
    """Every branch that may run is judged. What they disagree on is unknown afterwards."""
    if node.type == "if_statement":
        others = [child for child in node.children if child.type in ("elif_clause", "else_clause")]
        branches = [[child for child in node.children if child not in others], *([one] for one in others)]
        if _is_false(shell, node.named_children[0]):
            del branches[0]
    else:
        subject = node.child_by_field_name("value")
        value = _string(shell, subject) if subject else UNKNOWN
        items = [child for child in node.children if child.type == "case_item"]
        if UNKNOWN not in value and not re.search(r";&", text_of(node)):
            items = [item for item in items if _selects(shell, item, value)][:1]
        branches = [[item] for item in items]
    output, ends = "", []
    for branch in branches:
        ends.append(inner := shell.child())
        output = _joined(output, _sequence(inner, branch, stdin))
    before = dict(shell.variables)
    for inner in ends:
        shell.functions |= inner.functions
        for name, value in inner.variables.items():
            if value != before.get(name):
                shell.variables[name] = value if shell.variables.get(name, value) in (value, "") else UNKNOWN
    if len(folders := {inner.cwd for inner in ends} - {shell.cwd}) > 0:
        shell.cwd = folders.pop() if len(folders) == 1 else UNKNOWN
    return output


def _is_false(shell: "Shell", test: Node) -> bool:
    """Only a comparison of a script's argument, which is how scripts choose what to do."""
    match = re.fullmatch(r'\[\[? ("?\$\{?\d(?::-\w*)?\}?"?) ==? ["\']?([\w:-]+)["\']? \]\]?', text_of(test))
    value = words.string(shell, match[1]) if match else UNKNOWN
    return match is not None and UNKNOWN not in value and value != match[2]


def _selects(shell: "Shell", item: Node, value: str) -> bool:
    choices = [_string(shell, choice) for choice in item.children_by_field_name("value")]
    return any(
        UNKNOWN in one or fnmatch.fnmatchcase(value, one) for text in choices for one in text.split("|")
    )


def _assign(shell: "Shell", node: Node) -> None:
    value = node.child_by_field_name("value")
    if value and value.type == "array":
        text = words.BREAK.join(
            _words(shell, [item for item in value.named_children if item.type != "comment"])
        )
    else:
        text = _string(shell, value) if value else ""
    if match := _ASSIGNMENT.match(text_of(node)):
        joint = words.BREAK if value and value.type == "array" else ""
        shell.variables[match[1]] = _joined(shell.variable(match[1]) + joint, text) if match[2] else text


def _command(shell: "Shell", parts: list[Node], stdin: str, redirects: tuple[Node, ...]) -> str:
    if len(parts) > words.MAX_WORDS:
        raise too_complex(f"gives one program more than {words.MAX_WORDS:,} words")
    assignments = [part for part in parts if part.type == "variable_assignment"]
    stdin, targets, strays = _redirect(shell, redirects, stdin)
    # The grammar sometimes reads the next line as more arguments.
    lines: list[list[Node]] = [[]]
    for part in sorted(
        [*(p for p in parts if p.type != "variable_assignment"), *strays], key=lambda p: p.start_byte
    ):
        if lines[-1] and re.search(
            rb"(?<!\\)\n", syntax.between(lines[-1][-1], part) + (part.text or b"")[:1]
        ):
            lines.append([])
        if part.type == "subshell":
            visit(shell, part, stdin)
        elif part.type != "comment":
            lines[-1].append(part)
    output, argv = "", []
    for line in lines:
        argv = _words(shell, line)
        before = dict(shell.variables)
        for assignment in assignments:
            _assign(shell, assignment)
        passing = {name for name, value in shell.variables.items() if before.get(name) != value}
        output = shell.call(argv, stdin)
        for name in passing if argv else ():
            shell.variables[name] = before.get(name, f"{UNKNOWN}${name}")
    return _write(shell, targets, output, argv[1:] if argv[:1] not in (["echo"], ["printf"]) else [])


def _redirect(
    shell: "Shell", redirects: tuple[Node, ...], stdin: str
) -> tuple[str, list[tuple[str, str]], list[Node]]:
    """The input, the files written with their operators, and arguments that the grammar took for files."""
    targets, strays = [], []
    for redirect in redirects:
        operands = [child for child in redirect.named_children if child.type != "file_descriptor"]
        match = re.match(r"\d*[<>&|]+-?", text_of(redirect))
        operator = match[0] if match else ""
        groups = syntax.adjacent(operands)
        if not groups or operator.endswith("&-"):
            strays += operands
            continue
        strays += [node for group in groups[1:] for node in group]
        if "<<<" in operator:
            stdin = words.string(shell, *syntax.source(groups[0])) + "\n"
            continue
        for target in _words(shell, groups[0]):
            number = target.removeprefix(syntax.DOCUMENT)
            if number != target and number.isdecimal() and int(number) < len(shell.world.documents):
                body, expands = shell.world.documents[int(number)]
                stdin = words.string(shell, body, document=True) if expands else body
            elif ">" not in operator:
                stdin = shell.read(target)
            elif not (operator.endswith("&") and (target.isdigit() or target == "-")):
                targets.append((operator, target))
    return stdin, targets, strays


def _write(shell: "Shell", targets: list[tuple[str, str]], output: str, inputs: list[str]) -> str:
    for operator, target in targets:
        text = UNKNOWN if operator.startswith("2") else output
        if ">>" in operator:
            with shell.world.noting():
                files.change(shell, target, appended=text)
            continue
        read = {shell.resolve(word) for word in inputs[:20] if len(word) < 500}
        # `sort f > f` empties the file before it is read.
        with shell.world.noting():
            files.replace(shell, target, "" if shell.resolve(target) in read else text)
        shell.world.sources[shell.resolve(target)] = read
    return "" if any(not operator.startswith("2") for operator, _ in targets) else output


def _string(shell: "Shell", node: Node) -> str:
    return words.string(shell, *syntax.source([node]))


def _words(shell: "Shell", nodes: list[Node]) -> list[str]:
    return [word for group in syntax.adjacent(nodes) for word in words.fields(shell, *syntax.source(group))]
