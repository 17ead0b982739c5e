"""Interpreters: finding the code that each would run."""

import os

from tenet.guard import files
from tenet.guard.call import Call, options
from tenet.guard.programs import each, other_code, scripts
from tenet.guard.shell import Shell
from tenet.guard.world import UNKNOWN

_FRAMEWORKS = ("manage.py", "artisan", "console", "rails", "rake")


def judge_code(shell: Shell, language: str, code: str) -> None:
    if language == "python":
        from tenet.guard.programs import python_code

        python_code.judge(shell, code)
    else:
        other_code.judge(shell, language, code)


def _run(call: Call, language: str, inline: list[str], operands: list[str]) -> str:
    shell: Shell | None = call.shell.child()
    assert shell
    if inline or operands[:1] in ([], ["-"]):
        shell.arguments = ["-", *operands[not inline :]]
        judge_code(shell, language, "\n".join(inline) or call.stdin)
    elif os.path.basename(operands[0]) in _FRAMEWORKS:
        shell.call([os.path.basename(operands[0]), *operands[1:]], call.stdin)
    elif shell := scripts.for_file(shell, operands[0], operands[1:]):
        judge_code(shell, language, shell.read(operands[0]))
    return UNKNOWN


def python(call: Call) -> str:
    if "-m" in call.args and not options(call.args[: call.args.index("-m")], "-W -X").operands:
        module, *args = call.args[call.args.index("-m") + 1 :] or [""]
        if module.startswith("tenet."):
            module, args = "tenet", ["hook", *args] if "hook" in module else args
        return call.shell.child().call([module, *args], call.stdin)
    found = options(call.args, "-c -W -X", leading=True)
    return _run(call, "python", found.values("-c"), found.operands)


def javascript(call: Call) -> str:
    args = ["-p" if arg == "-pe" else arg for arg in call.args]
    if call.name == "deno":
        args = [*{"eval": ["-e"], "run": []}.get("".join(args[:1]), ["--test"]), *args[1:]]
    found = options(args, "-e -p --eval --print -r --require --import --loader", leading=True)
    if found.has("--test --check -c"):
        return UNKNOWN
    return _run(call, "javascript", found.values("-e -p --eval --print"), found.operands)


def scripting(call: Call) -> str:
    inline = "-r" if call.name == "php" else "-e -E"
    args = [arg.partition(".")[0] if arg.startswith("-") and "i." in arg[:5] else arg for arg in call.args]
    found = options(args, f"{inline} -I -M -r -d", leading=True)
    if found.has("-i") and call.name != "php":
        for word in found.operands:
            files.change(call.shell, word)
    if found.has("-c") or (call.name == "php" and found.has("-l -S")):
        return UNKNOWN
    return _run(call, call.name, found.values(inline), found.operands)


def framework(call: Call) -> str:
    """A web framework's console, which runs code against the application's database."""
    found = options(call.args, "-c --command --execute -e")
    verb = "".join(found.operands[:1])
    if verb == "dbshell":
        return call.shell.call(["psql", *call.args], call.stdin)
    if verb in ("shell", "shell_plus", "runner", "r", "console", "c", "tinker"):
        code = "\n".join([call.stdin, *found.values("-c --command --execute"), *found.operands[1:]])
        judge_code(call.shell.child(), {"rails": "ruby", "artisan": "php"}.get(call.name, "python"), code)
    return UNKNOWN


MODELS = {
    **each("python pypy", python),
    **each("node nodejs deno tsx ts-node", javascript),
    **each("ruby perl php", scripting),
    **each("rails manage.py django-admin artisan", framework),
}
