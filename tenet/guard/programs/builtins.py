"""Builtins that change the shell's own state."""

import os

from tenet.guard.call import Call, options
from tenet.guard.programs import each
from tenet.guard.words import BREAK
from tenet.guard.world import UNKNOWN


def cd(call: Call) -> str:
    shell, world = call.shell, call.shell.world
    word = (options(call.args).operands or [shell.variable("HOME")])[0]
    back = word == "-" or call.name == "popd"
    target = shell.resolve(shell.variable("OLDPWD") if back else word)
    shell.variables["OLDPWD"] = shell.cwd
    if (
        shell.place == "here"
        and UNKNOWN not in target
        and not (os.path.isdir(target) or target in world.folders)
    ):
        shell.if_cd_failed = shell.if_cd_failed or shell.cwd
    shell.cwd = target
    return ""


def declare(call: Call) -> str:
    for name, equals, value in (arg.partition("=") for arg in call.args):
        if equals:
            call.shell.variables[name] = value
    return ""


def read(call: Call) -> str:
    names = options(call.args, "-p -d -t -n -u").operands or ["REPLY"]
    lines = call.stdin.splitlines() or [UNKNOWN]
    values = lines[0].split(None, len(names) - 1) if call.name == "read" else [BREAK.join(lines)]
    call.shell.variables.update(zip(names, [*values, *[UNKNOWN] * len(names)], strict=False))
    return ""


def set_options(call: Call) -> str:
    if "--" in call.args:
        call.shell.arguments = [call.shell.arguments[0], *options(call.args, "-o").operands]
    return ""


def shift(call: Call) -> str:
    call.shell.arguments = call.shell.arguments[:1] + call.shell.arguments[2:]
    return ""


def trap(call: Call) -> str:
    inner = call.shell.child()
    inner.in_script = True  # The variables that a trap uses are often set after it.
    inner.run("".join(options(call.args).operands[:1]))
    return ""


def alias(call: Call) -> str:
    for arg in call.args:
        call.shell.child().run(arg.partition("=")[2])
    return ""


MODELS = {
    **each("cd pushd popd", cd),
    **each("export declare local readonly typeset", declare),
    **each("read mapfile readarray", read),
    "set": set_options,
    "shift": shift,
    "trap": trap,
    "alias": alias,
}
