"""Shells, script files, and tasks in package.json, a Makefile or a justfile."""

import os
import re
import shlex

from tenet.guard import syntax
from tenet.guard.call import Call, options
from tenet.guard.programs import each
from tenet.guard.programs.wrappers import unversioned
from tenet.guard.shell import Shell
from tenet.guard.world import UNKNOWN

_SHELLS = "sh bash zsh dash ksh fish"
_NPM_OPTIONS = "--prefix -C --cwd --dir -w --workspace --filter -F --registry --package"
_NPM_VERBS = "install i ci add remove uninstall view info ls list why outdated audit pack publish init update"


def for_file(shell: Shell, word: str, args: list[str]) -> Shell | None:
    """The shell in which a script file is judged, or None if it is already being judged."""
    path = shell.resolve(word)
    shell.call(["run-task", os.path.basename(word), *args])
    if path in shell.running:
        return None
    inner = shell.child()
    inner.arguments, inner.running = [word, *args], (*shell.running, path)
    inner.in_script = shell.in_script or path not in shell.world.written
    return inner


def shell_program(call: Call) -> str:
    found = options(
        [arg for arg in call.args if not re.fullmatch(r"\+\w", arg)], "-o -O --rcfile", leading=True
    )
    if found.has("-n --version --help"):
        return ""
    if found.operands not in ([], ["-"]) and not found.has("-c -s"):
        return _run_file(call, found.operands[0], found.operands[1:])
    inner = call.shell.child()
    if found.has("-c"):
        inner.arguments = found.operands[1:] or ["bash"]
        return inner.run("".join(found.operands[:1]), call.stdin)
    inner.arguments = ["bash", *found.operands]
    return inner.run(call.stdin)


def _run_file(call: Call, word: str, args: list[str]) -> str:
    text = call.stdin if word == "/dev/stdin" else call.shell.read(word)
    # Sourcing a virtualenv's script is common, long and of no interest.
    if word.endswith("bin/activate") or not (inner := for_file(call.shell, word, args)):
        return UNKNOWN
    if inner.in_script and syntax.exceeds_limits(text):  # Generated, like `configure`.
        return UNKNOWN
    output = inner.run(text, call.stdin)
    if call.name in ("source", "."):
        call.shell.adopt(inner)
    return output


def source(call: Call) -> str:
    return _run_file(call, call.args[0], call.args[1:]) if call.args else ""


def executable(call: Call) -> str:
    """A program named by its path. One that the project holds is read, by way of its first line."""
    path = call.shell.resolve(call.program)
    installed = re.search(r"/(node_modules|\.?venv|usr|vendor)/", path)
    first = "" if installed else call.shell.read(call.program).partition("\n")[0]
    if first.startswith("#!") and path not in call.shell.running:
        return call.shell.child().call([*first[2:].split(), call.program, *call.args], call.stdin)
    return UNKNOWN if installed else _run_file(call, call.program, call.args)


def package_manager(call: Call) -> str:
    found = options(call.args, _NPM_OPTIONS, leading=True)
    if call.name == "bun" and found.has("-e --eval"):
        return call.shell.call(["node", *call.args], call.stdin)
    operands = found.operands[2:] if found.operands[:1] == ["workspace"] else found.operands
    verb, *rest = operands or [""]
    if verb in _NPM_VERBS.split() or not verb:
        return UNKNOWN
    later = options(rest, _NPM_OPTIONS, leading=verb in ("exec", "dlx", "x"))
    folder = found.value("--prefix -C --cwd --dir") or later.value("--prefix")
    shell = call.shell.child(cwd=folder)
    if verb in ("exec", "dlx", "x"):
        words = [word for word in later.operands if word != "--"]
        return shell.call([*map(unversioned, words[:1]), *words[1:]], call.stdin)
    if verb in ("run", "run-script"):
        verb, *rest = options(rest, _NPM_OPTIONS, leading=True).operands or [""]
    verb, args = {"t": "test"}.get(verb, verb), [arg for arg in rest if arg != "--"]
    shell.call(["run-task", verb, *args])
    shell.cwd, scripts = _package_scripts(shell)
    if verb not in scripts and call.name != "npm":
        shell.cwd = call.shell.cwd
        return shell.call(["node"] * verb.endswith((".js", ".ts")) + [verb, *args], call.stdin)
    for name in (f"pre{verb}", verb, f"post{verb}"):
        if isinstance(text := scripts.get(name), str):
            _run_task(shell, name, f"{text} {shlex.join(args)}" if name == verb else text)
    return UNKNOWN


def _package_scripts(shell: Shell) -> tuple[str, dict[str, object]]:
    import json

    folder = shell.cwd
    while (text := shell.read(f"{folder}/package.json")) == UNKNOWN and folder.count("/") > 1:
        folder = os.path.dirname(folder)
    try:
        return folder, dict(json.loads(text)["scripts"])
    except (ValueError, KeyError, TypeError):
        return shell.cwd, {}


def _run_task(shell: Shell, name: str, text: str) -> None:
    if (key := f"{shell.cwd}:{name}") not in shell.running:
        inner = shell.child()
        inner.in_script, inner.running = True, (*shell.running, key)
        inner.run(text)


def make(call: Call) -> str:
    found = options(call.args, "-C -f -I -o -W --directory --file --justfile")
    if found.has("-n -q --dry-run --just-print --list -l --help --version"):
        return UNKNOWN
    shell = call.shell.child(cwd=found.value("-C --directory"))
    settings = [word for word in found.operands if "=" in word]
    goals = [word for word in found.operands if "=" not in word and not word.isdigit()]
    for goal in goals[:20]:
        shell.call(["run-task", goal, *settings, *(goals[1:] if call.name == "just" else [])])
    usual = {"just": ["justfile", "Justfile"], "task": []}.get(
        call.name, ["GNUmakefile", "makefile", "Makefile"]
    )
    texts = (shell.read(name) for name in found.values("-f --file --justfile") or usual)
    text = next((text for text in texts if text != UNKNOWN), "").replace("\\\n", " ")
    variables = {"MAKE": "make", "RM": "rm -f", "CURDIR": shell.cwd}
    variables |= re.findall(r"(?m)^(?:export +)?(\w+)[ \t]*[:?]*=[ \t]*([^\n#]*)", text)
    variables |= (word.partition("=")[::2] for word in settings)
    targets: dict[str, tuple[str, str]] = {}
    for names, needs, recipe in re.findall(r"(?m)^(\w[^\n:=]*)::?(?!=)([^\n]*)((?:\n+[ \t][^\n]*)*)", text):
        targets |= dict.fromkeys(names.split(), (needs.partition("#")[0], recipe))
    waiting, seen = goals or list(targets)[:1], set()
    while waiting:
        if (goal := waiting.pop()) in seen or goal not in targets:
            continue
        seen.add(goal)
        needs, _, inline = targets[goal][0].partition(";")
        waiting += _expand(needs, variables).split()
        for line in filter(str.strip, [inline, *targets[goal][1].splitlines()]):
            _run_task(shell, goal, _expand(line, variables).lstrip(" \t@+-").replace("$$", "$"))
    return UNKNOWN


def _expand(line: str, variables: dict[str, str]) -> str:
    reference = re.compile(r"(?<!\$)\$(?:[({]([^(){}$]*)[)}]|[@<^*?])")
    for _ in range(4):
        line = reference.sub(lambda match: variables.get(match[1], UNKNOWN)[:500].strip(), line[:5000])
    return line


MODELS = {
    **each(_SHELLS, shell_program),
    **each("source .", source),
    **each("npm pnpm yarn bun", package_manager),
    **each("make gmake just task", make),
    "": executable,
}
