"""The state of one imagined shell: its folder, variables and functions."""

import copy
import os
import re
from typing import TYPE_CHECKING

from tenet.guard import programs, walk
from tenet.guard.call import Call
from tenet.guard.denial import too_complex
from tenet.guard.paths import within
from tenet.guard.words import BREAK
from tenet.guard.world import MAX_DEPTH, OWN_PROCESS, UNKNOWN, World

if TYPE_CHECKING:
    from tree_sitter import Node

# Other variables stay unknown, so that no secret finds its way into a denial.
_INHERITED = re.compile(r"HOME|USER|PORT|VIRTUAL_ENV|TENET_OUTBOX|XDG_\w+_(HOME|DIR)")


class Shell:
    def __init__(self, world: World, cwd: str) -> None:
        self.world, self.cwd = world, cwd
        self.variables: dict[str, str] = {}
        self.functions: dict[str, Node] = {}
        self.arguments: list[str] = ["bash"]
        self.place = "here"  # Or "remote", or "throwaway" for a new container with nothing mounted.
        self.in_script = False  # In a saved script, what cannot be worked out gets the benefit of the doubt.
        self.if_cd_failed: str | None = None
        self.running: tuple[str, ...] = ()  # The scripts, tasks and functions that led here.
        self.depth = 0

    def child(self, *, cwd: str | None = None, place: str | None = None) -> "Shell":
        if self.depth >= MAX_DEPTH:
            raise too_complex(f"nests commands more than {MAX_DEPTH} deep")
        child = copy.copy(self)
        child.variables, child.functions = dict(self.variables), dict(self.functions)
        child.depth, child.if_cd_failed = self.depth + 1, None
        if cwd:
            child.cwd = self.resolve(cwd)
        if place:
            child.place, child.cwd = place, "/remote"
        return child

    def adopt(self, child: "Shell") -> None:
        self.cwd, self.variables, self.functions = child.cwd, child.variables, child.functions

    def run(self, text: str, stdin: str = "") -> str:
        """Judge shell text. Returns what it would print, as far as that is known."""
        self.world.step()
        return walk.script(self, text, stdin)

    def call(self, words: list[str], stdin: str = "") -> str:
        """Judge one program and its arguments."""
        self.world.step()
        if not words:
            return ""
        if words[0] in self.functions and words[0] not in self.running:
            inner = self.child()
            inner.arguments, inner.running = [self.arguments[0], *words[1:]], (*self.running, words[0])
            output = walk.visit(inner, self.functions[words[0]], stdin)
            self.adopt(inner)
            return output
        with self.world.noting():
            return programs.judge(Call(self, words[0], words[1:], stdin))
        return UNKNOWN

    def variable(self, name: str) -> str:
        if name in self.variables:
            return self.variables[name]
        if name.isascii() and name.isdigit():
            return "".join(self.arguments[int(name[:9]) :][:1])
        special = {
            "@": BREAK.join(self.arguments[1:]),
            "*": " ".join(self.arguments[1:]),
            "#": str(len(self.arguments) - 1),
            "!": OWN_PROCESS,
            "$": OWN_PROCESS,
            "RANDOM": "0",
            "PWD": self.cwd,
            "TMPDIR": self.world.temp,
            "BASH_SOURCE": self.arguments[0],
            "CLAUDE_PROJECT_DIR": self.world.root,
        }
        inherited = os.environ.get(name) if _INHERITED.fullmatch(name) else None
        return special.get(name, inherited or f"{UNKNOWN}${name}")

    def resolve(self, word: str, *, follow: bool = True) -> str:
        """An absolute path, or one that starts with UNKNOWN. Without `follow` a final link stays a link."""
        path = word if word.startswith(UNKNOWN) else os.path.join(self.cwd, word)
        path = path.encode(errors="replace").decode().replace("\0", "")[:4096]
        if path.startswith(UNKNOWN):
            return path
        if self.place != "here":
            return os.path.normpath(path)
        folder, name = os.path.split(path)
        whole = follow or name in ("", ".", "..")
        path = os.path.realpath(path) if whole else os.path.join(os.path.realpath(folder), name)
        for link, target in self.world.links.items():
            if within(path, link) and (whole or path != link):
                return target + path[len(link) :]
        return path

    def read(self, word: str) -> str:
        return self.world.read(self.resolve(word)) if self.place == "here" else UNKNOWN

    @property
    def context(self) -> list[str]:
        """What, besides its arguments, may say which environment a command is aimed at."""
        inside = self.cwd[len(self.world.root) :] if within(self.cwd, self.world.root) else ""
        return [inside, *(value[:200] for name, value in self.variables.items() if name.isupper())]
