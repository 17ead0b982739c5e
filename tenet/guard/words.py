"""Expanding a shell word: quotes, variables, substitutions, braces, `~` and globs."""

import fnmatch
import glob
import itertools
import os
import re
from typing import TYPE_CHECKING

from tenet.guard.denial import too_complex
from tenet.guard.world import MAX_CHARS, UNKNOWN

if TYPE_CHECKING:
    from tenet.guard.shell import Shell

MAX_WORDS = 5_000
BREAK = "\ue001"  # Between the fields of one word, and the items of an array.

# Quoted special characters hide behind private ones until braces and globs are done.
_SPECIAL, _HIDDEN = "*?[]{},~", "".join(chr(0xE010 + at) for at in range(8))
_HIDE, _REVEAL = str.maketrans(_SPECIAL, _HIDDEN), str.maketrans(_HIDDEN, _SPECIAL)
_NAME = re.compile(r"[A-Za-z_]\w*|[\d@*#?$!-]")
_BRACED = re.compile(r"(\w+|[@*!$?])(?:\[([^\]]*)\])?(:?[-=?+]|##?|%%?|//?)?(.*)", re.DOTALL)
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}|\{(\d{1,6})\.\.(\d{1,6})\}")
_SINGLE, _ANSI = re.compile(r"'([^']*)'?"), re.compile(r"\$'((?:\\.|[^'\\])*+)'?", re.DOTALL)
_BACKTICKS = re.compile(r"`((?:\\.|[^`\\])*+)`?", re.DOTALL)


def unescape(text: str) -> str:
    def one(match: re.Match[str]) -> str:
        code = match[1]
        if code[0] in "xu" and len(code) > 1:
            return chr(int(code[1:], 16))
        return chr(int(code, 8)) if code[0] in "01234567" else {"n": "\n", "t": "\t"}.get(code, code)

    return re.sub(r"\\(x[\da-fA-F]{1,2}|u[\da-fA-F]{4}|[0-7]{1,3}|[nt\\'\"])", one, text)


def string(shell: "Shell", text: str, ends: dict[int, int] | None = None, *, document: bool = False) -> str:
    """One string, as in an assignment or a here-document: no splitting and no globs."""
    scanned = _tilde(shell, _scan(shell, text, ends or {}, split=False, document=document))
    return scanned.translate(_REVEAL).replace(BREAK, " ")


def fields(shell: "Shell", text: str, ends: dict[int, int]) -> list[str]:
    """`ends` says where each substitution in the text ends, by where it starts."""
    scanned = _scan(shell, text, ends, split=True, document=False)
    if not scanned:
        return [""] if text[:1] in "'\"" and "@" not in text else []
    words = [word for field in scanned.split(BREAK) if field for word in _braces(field)]
    return [match for word in words for match in matching(shell, _tilde(shell, word))]


def _scan(shell: "Shell", text: str, ends: dict[int, int], *, split: bool, document: bool) -> str:
    out, at, quoted, size = [], 0, document, 0
    while at < len(text):
        char, end, hide = text[at], at + 1, True
        if char == "\\":
            following, end = text[end : end + 1], end + 1
            kept = quoted and following not in ("$`\\" if document else '$`\\"')
            piece = "" if following == "\n" else char + following if kept else following
        elif char == '"' and not document:
            quoted, piece = not quoted, ""
        elif not quoted and (match := _SINGLE.match(text, at) or _ANSI.match(text, at)):
            piece, end = match[1] if char == "'" else unescape(match[1]), match.end()
        elif char in "$`" or (not quoted and text.startswith(("<(", ">("), at)):
            piece, end = _expansion(shell, text, at, ends, quoted)
            if split and not quoted and UNKNOWN not in piece:
                piece, hide = re.sub(r"\s+", BREAK, piece), False
        else:
            piece, hide = char, quoted
        if (size := size + len(piece)) > 5 * MAX_CHARS:
            raise too_complex(f"expands to more than {5 * MAX_CHARS:,} characters")
        out.append(piece.translate(_HIDE) if hide else piece)
        at = end
    return "".join(out)


def _expansion(shell: "Shell", text: str, at: int, ends: dict[int, int], quoted: bool) -> tuple[str, int]:
    if match := _BACKTICKS.match(text, at):
        return shell.child().run(re.sub(r"\\([`\\$])", r"\1", match[1])).rstrip("\n"), match.end()
    opener = text[at + 1 : at + 2]
    if opener in ("(", "{"):
        end = ends.get(at) or _closing(text, at + 1)
        inner = text[at + 2 : end - 1]
        if opener == "{":
            return _parameter(shell.child(), inner), end
        if text.startswith("$((", at) and text.endswith("))", at, end):
            string(shell.child(), inner)
            return "0", end
        output = shell.child().run(inner)
        if text[at] == "$":
            return output.rstrip("\n"), end
        shell.world.written[pipe := shell.world.new_temp()] = output
        return pipe, end
    if match := _NAME.match(text, at + 1):
        return shell.variable(match[0]), match.end()
    return "" if opener == '"' and not quoted else "$", at + 1


def _closing(text: str, start: int) -> int:
    opener, depth = text[start], 0
    for token in re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*+"|[(){}]""", re.DOTALL).finditer(text, start):
        depth += (token[0] == opener) - (token[0] == {"(": ")", "{": "}"}[opener])
        if depth == 0:
            return token.end()
    return len(text) + 1


def _parameter(shell: "Shell", inner: str) -> str:
    if not (match := _BRACED.fullmatch(inner)):
        return "0" if inner.startswith("#") else UNKNOWN
    name, index, operator, rest = match.groups("")
    value, operand = shell.variable(name), string(shell, rest)
    if index.isdigit() and UNKNOWN not in value:
        value = "".join(value.split(BREAK)[int(index[:9]) :][:1])
    if operator.endswith(("-", "=")):
        return operand if value in ("", f"{UNKNOWN}${name}") else value
    if operator.endswith("?") or not (operator or rest):
        return value
    if UNKNOWN in value or len(value) > 1000 or not operator:
        return UNKNOWN
    if operator.endswith("+"):
        return value and operand
    if operator[0] == "/":
        old, _, new = operand.partition("/")
        unsure = glob.has_magic(old) or len(new) > 1000
        return UNKNOWN if unsure else value.replace(old, new, -1 if operator == "//" else 1)
    cuts = range(len(value) + 1)
    for cut in cuts if operator in ("#", "%%") else reversed(cuts):
        removed, kept = (value[:cut], value[cut:]) if operator[0] == "#" else (value[cut:], value[:cut])
        if fnmatch.fnmatchcase(removed, operand):
            return kept
    return value


def _braces(word: str) -> list[str]:
    done, waiting = [], [word]
    while waiting:
        if match := _BRACES.search(word := waiting.pop()):
            numbers = range(0) if match[1] else range(int(match[2]), int(match[3]) + 1)[:100]
            choices = match[1].split(",") if match[1] else [str(number) for number in numbers]
            waiting += [word[: match.start()] + choice + word[match.end() :] for choice in reversed(choices)]
        else:
            done.append(word)
        if len(done) + len(waiting) > MAX_WORDS or len(waiting) * len(word) > 50 * MAX_CHARS:
            raise too_complex(f"expands to more than {MAX_WORDS:,} words")
    return done


def _tilde(shell: "Shell", word: str) -> str:
    if word == "~" or word.startswith("~/"):
        return shell.variable("HOME") + word[1:]
    return os.path.expanduser(word) if re.match(r"~\w+(/|$)", word) else word


def matching(shell: "Shell", word: str) -> list[str]:
    """The paths that a glob names. A pattern with no match stays, as it does in the shell."""
    literal = word.translate(_REVEAL)
    if not glob.has_magic(word) or UNKNOWN in word + shell.cwd or shell.place != "here" or "\0" in word:
        return [literal]
    pattern = re.sub(f"[{_HIDDEN[:3]}]", r"[\g<0>]", word).translate(_REVEAL)
    if len(pattern) > 1000 or pattern.count("/") > 40:
        return [literal]
    if word.endswith("/*") and shell.resolve(literal[:-2]) in shell.world.temp_roots:
        return [literal[:-1] + "."]  # Everything in a temporary folder is more than one's own leftovers.
    if sum(map(glob.has_magic, word.split("/"))) > 4:
        return [re.split(r"[*?\[]", literal)[0] + UNKNOWN]
    found = sorted(itertools.islice(glob.iglob(pattern, root_dir=shell.cwd), MAX_WORDS + 1))
    shell.world.step()
    if len(found) > MAX_WORDS:
        return [re.split(r"[*?\[]", literal)[0] + UNKNOWN]
    return found or [literal]
