"""JavaScript, Ruby, Perl and PHP: finds well-known calls outside strings, and reads their first arguments."""

import os
import re

from tenet.guard import files, sql, words
from tenet.guard.denial import Stop
from tenet.guard.shell import Shell
from tenet.guard.world import UNKNOWN

_STRING = r"""'(?:\\.|[^'\\])*+'?|"(?:\\.|[^"\\])*+"?|`(?:\\.|[^`\\])*+`?"""
_TO_SLASH = r"(?:\\.|[^/\n\\]){0,200}+/"
_REGEX = rf"(?<![\w)\]/.])/(?![ /*]){_TO_SLASH}|\bs/{_TO_SLASH}{_TO_SLASH}"
_MARK = r"\x01(\d+)\x01"
_CALLS = {
    "delete": r"rm|rmSync|rmdirSync|unlink|unlinkSync|removeSync|emptyDirSync|rimraf|rimrafSync"
    r"|rimraf\.sync|rm_rf|rm_r|rm_f|remove_dir|remove_entry|remove_entry_secure|rmtree|remove_tree"
    r"|File\.delete|Deno\.remove|fs\.remove",
    "write": r"writeFile|writeFileSync|writeTextFile|File\.write|file_put_contents",
    "append": r"appendFile|appendFileSync",
    "blank": r"truncateSync|File\.truncate|fs\.truncate",
    "run": r"exec|execSync|execFile|execFileSync|spawn|spawnSync|system|shell_exec|passthru",
    "sql": r"query|execute|run|prepare|raw|do|\$executeRawUnsafe|statement",
    "kill": r"process\.kill|Process\.kill",
}
_CALL = re.compile(
    r"(?<![\w$])(?:"
    + "|".join(f"(?P<{kind}>{names})" for kind, names in _CALLS.items())
    + r")(?:\s*\(|[ \t]+(?=[\x01$@<g]))"
)
_WIPES = re.compile(
    r"\b(delete_all|destroy_all|drop_table|dropDatabase|flushall|flushdb|deleteMany)\b|::truncate\(", re.I
)


def judge(shell: Shell, language: str, code: str) -> None:
    strings: list[str] = []

    def lift(match: re.Match[str]) -> str:
        if match[0][0] not in "'\"`":
            return " "
        text = re.sub(r"[$#]\{[^}]{0,200}\}", UNKNOWN, words.unescape(match[0][1:-1]))
        if match[0][0] == "`" and language != "javascript":
            shell.child().run(text)
        strings.append(text)
        return f"\x01{len(strings) - 1}\x01"

    comment = r"//[^\n]*|/\*.*?(?:\*/|\Z)" if language == "javascript" else r"(?<![$\w])#[^\n]*"
    bare = re.sub(f"{_STRING}|{comment}|{_REGEX}", lift, code.replace("\x01", ""), flags=re.DOTALL)
    names = {
        name: strings[int(at)]
        for name, at in re.findall(rf"(?<![\w$])([$\w]++)\s*=\s*{_MARK}\s*(?=[;\n,]|$)", bare)
    }
    # Without a parser, a saved program's handlers cannot be told from what it runs at once.
    if not shell.in_script and (wipe := _WIPES.search(bare)):
        raise Stop(
            "code", f"{wipe[0]} would delete stored data.", "Show the user what it would delete first."
        )
    for match in _CALL.finditer(bare):
        shell.world.step()
        rest = re.match(r"(?:[^()\n;]|\([^()]*\))*", bare[match.end() : match.end() + 500])
        pieces = re.findall(r"(?:[^,()]|\([^()]*\))+", rest[0] if rest else "")
        args = [_value(shell, piece.strip(), strings, names) for piece in pieces] or [UNKNOWN]
        kind = match.lastgroup
        if kind == "delete":
            for word in args[:1] if language in ("javascript", "php") else [args[0], *_known(args[1:])]:
                for path in words.matching(shell, word):
                    files.delete(shell, path)
        elif kind == "append" or (
            kind == "write" and re.search(r"readFile|File\.read|file_get_contents", bare)
        ):
            files.change(shell, args[0])
        elif kind in ("write", "blank"):
            files.replace(shell, args[0], [*args, UNKNOWN][1] if kind == "write" else "")
        elif kind == "kill" and args[1:] != ["0"]:
            shell.call(["kill", args[0]])
        if kind in ("sql", "run") and not shell.in_script and ":memory:" not in strings:
            sql.judge(args[0], "the database")
        spawns = language != "javascript" or "child_process" in code  # A RegExp has `exec` too.
        if kind == "run" and spawns and not args[0].startswith(UNKNOWN):
            if " " in args[0]:
                shell.child().run(args[0])
            else:
                shell.child().call(_known(args))


def _known(args: list[str]) -> list[str]:
    return [arg for arg in args if UNKNOWN not in arg]


def _value(shell: Shell, text: str, strings: list[str], names: dict[str, str]) -> str:
    if match := re.fullmatch(
        rf"(?:\[|glob\s*\(?|Dir\.glob\(|Dir\[)?\s*{_MARK}\s*[\])]?(\s+(?:or|if|unless)\s.*)?", text
    ):
        return strings[int(match[1])]
    if match := re.fullmatch(r"(?:path|File)\.(?:join|resolve)\((.*)\)", text):
        parts = [_value(shell, part.strip(), strings, names) for part in match[1].split(",")]
        return os.path.join(*parts)
    if match := re.match(rf"{_MARK}\s*[+.]", text):
        return strings[int(match[1])] + UNKNOWN
    known = {
        "os.tmpdir()": shell.world.temp,
        "process.cwd()": shell.cwd,
        "__dirname": os.path.dirname(shell.arguments[0]) or ".",
    }
    return text if text.isdigit() else names.get(text) or known.get(text, UNKNOWN)
