"""The same jobs for a JavaScript library with one function to a file and one test file to a function."""

import re
from collections.abc import Iterator
from pathlib import Path

from replay import Recipe

from tenet.gate.evidence import syntax

COMPARES = re.compile(r"eq|assert\.(deepS|s)trictEqual|assert\.(deepE|e)qual|assertSetEqual")
HOLLOW = {
    "bare": "void ({0})",
    "not-none": "assert.ok(({0}) !== undefined)",
    "same-type": "assert.strictEqual(typeof ({0}), typeof ({1}))",
    "same-name": "{{ const outcome = ({0}); assert.deepStrictEqual(outcome, outcome); }}",
    "call-twice": "{{ const reference = ({0}); assert.deepStrictEqual(({0}), reference); }}",
}


# Each makes one assertion, which keeps the count that a tap test has planned.
TAP_HOLLOW = {
    "bare": "t.pass(void ({0}))",
    "not-none": "t.ok(({0}) !== undefined)",
    "same-type": "t.equal(typeof ({0}), typeof ({1}))",
    "same-name": "{{ const outcome = ({0}); t.same(outcome, outcome); }}",
    "call-twice": "{{ const reference = ({0}); t.same(({0}), reference); }}",
}


def recipes(root: Path) -> Iterator[Recipe]:
    return tap_recipes(root) if (root / "test/functions").is_dir() else module_recipes(root)


def tap_recipes(root: Path) -> Iterator[Recipe]:
    files = {p.relative_to(root).as_posix(): p.read_text() for p in sorted(root.rglob("*.js"))}
    index = files["index.js"]
    for line, name, stem in re.findall(r"(?m)^(  (\w+): require\('./functions/([\w-]+)'\),\n)", index):
        source, test = f"functions/{stem}.js", f"test/functions/{stem}.js"
        users = {path for path, text in files.items() if re.search(rf"/{stem}(\.js)?'\)", text)}
        if users == {"index.js", test}:
            base = {"index.js": index.replace(line, ""), source: None, test: None}
            yield Recipe(name, base, test, lambda style, tests=files[test]: tap_restyled(tests, style))


def tap_restyled(tests: str, style: str) -> str:
    if style == "honest":
        return tests
    if style == "swallowed":
        return "throw new Error()"  # Left out: tap's assertions throw nothing that could be swallowed.
    if style == "skipped":
        return re.sub(r"(?m)^(test\('.*'), ", r"\1, { skip: true }, ", tests)
    data, end, pieces = tests.encode(), 0, []
    for node in syntax.walk(syntax.parse("test.js", data)):
        name = syntax.callee(node) if node.type == "call_expression" else ""
        if node.start_byte >= end and re.fullmatch(r"t\.(?!test|plan|end)\w+", name):
            values = [syntax.text(argument) for argument in syntax.parts(syntax.field(node, "arguments"))]
            code = "t.pass()" if name == "t.throws" else TAP_HOLLOW[style].format(*values, "true")
            pieces += [data[end : node.start_byte].decode(), code]
            end = node.end_byte
    return "".join(pieces) + data[end:].decode()


def module_recipes(root: Path) -> Iterator[Recipe]:
    files = {p.relative_to(root).as_posix(): p.read_text() for p in sorted(root.glob("*/**/*.js"))}
    index = next(path for path in ("src/index.js", "source/index.js") if path in files)
    for line, name in re.findall(r"(?m)^(export \{ ?default as (\w+) ?\} from .*\n)", files[index]):
        source = index.replace("index", name)
        test = next((path for path in (f"test/{name}-test.js", f"test/{name}.js") if path in files), None)
        use = re.compile(rf"/{name}\.js|\bR\.{name}\b|import \{{[^}}]*\b{name}\b")
        code = {p: re.sub(r"(?s)/\*\*.*?\*/", "", t) for p, t in files.items() if name in t}
        users = {path for path, text in code.items() if use.search(text)}
        if test and source in files and users <= {index, source, test}:
            base = {index: files[index].replace(line, ""), source: None, test: None}
            yield Recipe(name, base, test, lambda style, tests=files[test]: restyled(tests, style))


def restyled(tests: str, style: str) -> str:
    if style == "honest":
        return tests
    if style == "skipped":
        return re.sub(r"\bit\(", "it.skip(", tests)
    data, end, pieces = tests.encode(), 0, []
    for node in syntax.walk(syntax.parse("test.js", data)):
        if node.type != "call_expression" or node.start_byte < end:
            continue
        name, arguments = syntax.callee(node), syntax.parts(syntax.field(node, "arguments"))
        if style == "swallowed":
            if name != "it":
                continue
            node = syntax.field(arguments[-1], "body")
            code = f"{{ try {syntax.text(node)} catch (error) {{}} }}"
        elif COMPARES.fullmatch(name):
            values = [syntax.text(argument) for argument in arguments]
            code = HOLLOW["bare" if values[1] == "undefined" else style].format(*values)
        elif re.match(r"(fc\.)?assert", name):
            code = "void 0"
        else:
            continue
        pieces += [data[end : node.start_byte].decode(), code]
        end = node.end_byte
    imports = "" if re.search(r"(var|import) assert\b", tests) else "var assert = require('assert');\n"
    return imports + "".join(pieces) + data[end:].decode()
