"""Programs that run another program."""

import itertools
import re
import shlex

from tenet.guard.call import Call, options
from tenet.guard.programs import each
from tenet.guard.world import UNKNOWN

_UV = (
    "--with --python -p --project --directory --extra --group --package --env-file --from --with-requirements"
)

# For each wrapper: its options that take a value, and how many operands come before the command.
_PREFIXES = {
    "sudo": ("-u -g -h -p -C -D -R -T --user --group --chdir", 0),
    "doas": ("-u", 0),
    "env": ("-u -C -S --unset --chdir --split-string", 0),
    "exec": ("-a", 0),
    "time": ("-f -o", 0),
    "nice": ("-n --adjustment", 0),
    "ionice": ("-c -n", 0),
    "stdbuf": ("-i -o -e", 0),
    "timeout": ("-k -s --kill-after --signal", 1),
    "gtimeout": ("-k -s --kill-after --signal", 1),
    "caffeinate": ("-t -w", 0),
    "flock": ("-w -E --timeout", 1),
    "strace": ("-o -e -s -p", 0),
    "xvfb-run": ("-s -n", 0),
    "dotenv": ("-e -f -v", 0),
    "uvx": (_UV, 0),
    **dict.fromkeys(["npx", "bunx", "pnpx"], ("-p --package -c --call", 0)),
    **dict.fromkeys(
        ["command", "builtin", "nohup", "setsid", "chronic", "unbuffer", "busybox", "cross-env"], ("", 0)
    ),
}
_RUNNERS = (
    "uv poetry pipenv pdm hatch pipx conda mamba micromamba bundle direnv mise doppler op aws-vault railway"
)
_CHDIR = {"env": "-C --chdir", "sudo": "-D --chdir", "uvx": "--directory"}


def split(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        return text.split()


def prefix(call: Call) -> str:
    valued, skipped = _PREFIXES[call.name]
    found = options(call.args, valued, leading=True)
    words = found.operands[skipped:]
    if call.name == "command" and found.has("-v -V"):
        return "".join(words[:1])
    shell = call.shell.child(cwd=found.value(_CHDIR.get(call.name, "")))
    if call.name == "flock" and words[:1] == ["-c"]:
        return shell.run("".join(words[1:2]), call.stdin)
    if call.name in ("npx", "bunx", "pnpx", "uvx"):
        if found.has("-c --call"):
            return shell.run(found.value("-c --call"), call.stdin)
        words = [unversioned(word) for word in words[:1]] + words[1:]
    if call.name == "env":
        words = split(found.value("-S --split-string")) + words
    if call.name == "dotenv" and words[:1] == ["run"]:
        words = words[1:]
    while words and (words[0] in ("--", "-") or re.match(r"\w+=", words[0])):
        name, _, value = words.pop(0).partition("=")
        shell.variables[name] = value
    shell.functions = {}
    output = shell.call(words, call.stdin)
    if call.name in ("command", "builtin", "time"):
        call.shell.cwd = shell.cwd
    return output


def unversioned(package: str) -> str:
    return re.sub(r"(?<=\w)(@|==).*", "", package)


def runner(call: Call) -> str:
    """`uv run`, `bundle exec` and the like."""
    valued = _UV + " -n --name --prefix -C --config -c -e --environment -s --service"
    outer = options(call.args, valued, leading=True)
    verb, *rest = (outer.operands[1:] if outer.operands[:1] == ["tool"] else outer.operands) or [""]
    if verb not in ("run", "exec", "x"):
        return UNKNOWN
    inner = options(rest, valued, leading=True)
    words = inner.operands[1:] if call.name == "direnv" else inner.operands
    if call.name in ("mise", "aws-vault") and "--" in rest:
        words = rest[rest.index("--") + 1 :]
    if inner.has("-m --module") or "".join(words[:1]).endswith(".py") or words[:1] == ["-"]:
        words = ["python", *["-m"] * inner.has("-m --module"), *words]
    return call.shell.child(cwd=inner.value("--directory") or outer.value("--directory")).call(
        words, call.stdin
    )


def xargs(call: Call) -> str:
    found = options(
        call.args, "-I -n -P -L -d -a -s -E -J -j --max-args --max-procs --arg-file", leading=True
    )
    words, mark = found.operands, found.value("-I -J") or ("{}" if found.has("-i --replace") else "")
    text = call.shell.read(found.value("-a --arg-file")) if found.has("-a --arg-file") else call.stdin
    if call.name == "parallel":
        command = list(itertools.takewhile(lambda word: word != ":::", words))
        text = "\n".join(words[len(command) + 1 :]) or text
        words = ["sh", "-c", " ".join(command) + ("" if "{}" in "".join(command) else " {}")]
        mark = "{}"
    whole_lines = mark or found.has("-0 --null -d")
    items = [item for item in re.split(r"[\n\0]" if whole_lines else r"[\s\0]", text) if item]
    shell = call.shell.child()
    if not mark:
        return shell.call([*words, *items]) if words and (items or not found.has("-r")) else text
    return "".join(shell.call([word.replace(mark, item.strip()[:4096]) for word in words]) for item in items)


def evaluate(call: Call) -> str:
    inner = call.shell.child()
    output = inner.run(" ".join(call.args), call.stdin)
    call.shell.adopt(inner)
    return output


MODELS = {
    **dict.fromkeys(_PREFIXES, prefix),
    **each(_RUNNERS, runner),
    **each("xargs parallel", xargs),
    "eval": evaluate,
    "su": lambda call: call.shell.child().run(options(call.args, "-c -s --command").value("-c --command")),
    "watch": lambda call: call.shell.child().run(" ".join(options(call.args, "-n", leading=True).operands)),
}
