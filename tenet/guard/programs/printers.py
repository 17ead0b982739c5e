"""Harmless programs whose output may become another's paths, SQL or script."""

import binascii
import os
import re

from tenet.guard import files
from tenet.guard.call import Call, options
from tenet.guard.programs import each
from tenet.guard.words import unescape
from tenet.guard.world import MAX_CHARS, UNKNOWN

_FORMAT = re.compile(r"%[-\d.]*[sdbq]")


def lines(items: list[str]) -> str:
    return "".join(f"{item}\n" for item in items)


def echo(call: Call) -> str:
    flags = call.args[0] if call.args and re.fullmatch(r"-[neE]+", call.args[0]) else ""
    text = " ".join(call.args[bool(flags) :])
    return (unescape(text) if "e" in flags else text) + ("" if "n" in flags else "\n")


def printf(call: Call) -> str:
    template, *values = (call.args[1:] if call.args[:1] == ["--"] else call.args) or [""]
    output, template = "", unescape(template)
    while len(output) < MAX_CHARS:
        text, used = _FORMAT.subn(lambda _: values.pop(0) if values else "", template)
        output += text
        if not (used and values):
            return output
    return output + UNKNOWN


def cat(call: Call) -> str:
    names = options(call.args).operands or ["-"]
    if len(names) > 20:
        return UNKNOWN
    return "".join(call.stdin if name == "-" else call.shell.read(name) for name in names)


def mktemp(call: Call) -> str:
    found = options(call.args, "-p --suffix")
    path = call.shell.world.new_temp()
    if (folder := found.value("-p --tmpdir")) or (found.operands and not found.has("-t --tmpdir")):
        path = call.shell.resolve(os.path.join(folder, *found.operands[:1] or ["tmp.XXXXXX"]))
        call.shell.world.folders.add(path)
    return path + "\n"


def path_part(call: Call) -> str:
    word = "".join(options(call.args).operands[:1])
    if call.name == "dirname":
        return os.path.dirname(word.rstrip("/")) or (UNKNOWN if UNKNOWN in word else ".")
    if call.name == "basename":
        return os.path.basename(word.rstrip("/")).removesuffix("".join(call.args[1:2]))
    return word if call.name == "which" else call.shell.resolve(word)


def ls(call: Call) -> str:
    found, names = options(call.args), []
    if found.has("-l -R") or call.shell.place != "here":
        return UNKNOWN
    for word in found.operands or ["."]:
        path = call.shell.resolve(word)
        if os.path.isdir(path) and os.access(path, os.R_OK) and not found.has("-d"):
            names += [name for name in sorted(os.listdir(path)) if found.has("-a -A") or name[0] != "."]
        else:
            names.append(word)
    return lines(names) if len(names) < 1000 else f"./{UNKNOWN}"


def grep(call: Call) -> str:
    found = options(call.args, "-e -f -m -A -B -C -g -t --include --exclude --exclude-dir")
    pattern, *roots = [*found.values("-e")[:1], *found.operands] or [""]
    if found.has("-l -L --files-with-matches --files"):
        return lines(
            [
                root if os.path.isfile(call.shell.resolve(root)) else f"{root}/{UNKNOWN}"
                for root in roots or "."
            ]
        )
    if roots or found.has("-o -c") or UNKNOWN in call.stdin:
        return UNKNOWN
    if (
        not re.fullmatch(r"\^?(?:[\w/ -]|\\?\.){1,80}\$?", pattern)
        or found.has("-w -x -F")
        or len(found.values("-e")) > 1
    ):
        return call.stdin  # Keeping every line errs on the safe side.
    wanted = re.compile(pattern, re.IGNORECASE if found.has("-i") else 0)
    return lines([line for line in call.stdin.splitlines() if bool(wanted.search(line)) != found.has("-v")])


def some_lines(call: Call) -> str:
    found = options(call.args, "-n -c" if call.name in ("head", "tail") else "-k -t -o")
    for target in found.values("-o --output") if call.name == "sort" else ():
        files.change(call.shell, target)
    return UNKNOWN if found.operands else call.stdin


def base64(call: Call) -> str:
    try:
        decodes = options(call.args).has("-d -D --decode")
        return binascii.a2b_base64(call.stdin).decode() if decodes else UNKNOWN
    except ValueError:
        return UNKNOWN


MODELS = {
    "echo": echo,
    "printf": printf,
    "cat": cat,
    "pwd": lambda call: call.shell.cwd + "\n",
    "mktemp": mktemp,
    "ls": ls,
    "base64": base64,
    "tr": lambda call: call.stdin if re.fullmatch(r"(\\[n0r]|-d|\s)*", "".join(call.args)) else UNKNOWN,
    **each("date whoami seq", lambda _: "00000000\n"),
    **each("true :", lambda _: ""),
    **each("dirname basename realpath readlink which", path_part),
    **each("grep egrep rg", grep),
    **each("head tail sort uniq tac", some_lines),
}
