"""One program about to run, and the reading of its options."""

import os
import re
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tenet.guard.shell import Shell


class Options(NamedTuple):
    given: dict[str, list[str]]
    operands: list[str]

    def has(self, names: str) -> bool:
        return any(name in self.given for name in names.split())

    def values(self, names: str) -> list[str]:
        return [value for name in names.split() for value in self.given.get(name, [])]

    def value(self, names: str, default: str = "") -> str:
        return [default, *self.values(names)][-1]


def options(args: list[str], valued: str = "", *, leading: bool = False) -> Options:
    """Read as getopt does. `valued` options take a value. With `leading`, the first operand ends them."""
    takes, found, rest = valued.split(), Options({}, []), iter(args)
    for arg in rest:
        if arg == "--":
            found.operands.extend(rest)
        elif not arg.startswith("-") or arg == "-":
            found.operands.extend([arg, *rest] if leading else [arg])
        elif arg.startswith("--") or arg in takes:
            name, equals, value = arg.partition("=")
            found.given.setdefault(name, []).append(next(rest, "") if name in takes and not equals else value)
        else:
            for at, letter in enumerate(arg[1:], 2):
                if f"-{letter}" in takes:
                    found.given.setdefault(f"-{letter}", []).append(arg[at:] or next(rest, ""))
                    break
                found.given.setdefault(f"-{letter}", []).append("")
    return found


class Call(NamedTuple):
    shell: "Shell"
    program: str
    args: list[str]
    stdin: str

    @property
    def name(self) -> str:
        name = os.path.basename(self.program).lower()
        return re.sub(r"^(python|pypy|php|ruby|perl)[\d.]*$", r"\1", name)

    @property
    def shown(self) -> str:
        words = self.args if self.program == "run-task" else [self.program, *self.args]
        return " ".join(words)[:200]
