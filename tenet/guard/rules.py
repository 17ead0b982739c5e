"""The shipped rules together with a project's own."""

import functools
import os
import re
import tomllib
from typing import Any

from tenet.guard import patterns
from tenet.guard.denial import Stop
from tenet.guard.paths import PACKAGE, wild
from tenet.guard.project import Extension

_REHEARSAL = re.compile(r"--(help|dry-?_?run(=(?!none|false).*)?|what-if|pretend|preview-only)|-help")


@functools.cache
def shipped() -> dict[str, Any]:
    with open(os.path.join(PACKAGE, "rules.toml"), "rb") as file:
        return tomllib.load(file)


@functools.cache
def _concerning(name: str) -> list[tuple[str, dict[str, Any]]]:
    every = [(pattern, rule) for rule in shipped()["stop"] for pattern in rule["commands"]]
    return [(pattern, rule) for pattern, rule in every if patterns.concerns(pattern, name)]


def rehearses(args: list[str]) -> bool:
    return args[:1] == ["help"] or any(_REHEARSAL.fullmatch(arg) for arg in args)


class Rules:
    def __init__(self, extension: Extension) -> None:
        self.extension = extension
        self.protected = extension["protected"]
        names = [*shipped()["regenerable"].split(), *extension["regenerable"]]
        self._exact = {name for name in names if "*" not in name}
        self._wild = [name for name in names if "*" in name]

    def output_root(self, relative: str) -> str | None:
        """The leading part of a path that is named like build output, if any is."""
        parts = relative.split("/")
        for at, part in enumerate(parts, 1):
            for name in (part, "/".join(parts[:at])):
                if name in self._exact or any(wild(pattern, name) for pattern in self._wild):
                    return "/".join(parts[:at])
        return None

    def mentions(self, stage: str, texts: list[str]) -> bool:
        """Whether the words name a `production` or a `staging` environment."""
        text = re.sub(r"(non|pre)[-_]?prod(uction)?", "staging", " ".join(texts).lower())
        names = [*shipped()[stage].split(), *self.extension.get(stage, [])]
        return re.search(rf"(?<![a-z])({'|'.join(map(re.escape, names))})(?![a-z])", text) is not None

    def allows(self, name: str, args: list[str]) -> bool:
        return any(self._matches(pattern, name, args, []) for pattern in self.extension["allow"])

    def check(self, name: str, args: list[str], context: list[str], shown: str) -> None:
        """`context` is what else may name an environment: variables set on the line, the folder."""
        if rehearses(args):
            return
        own = self.extension["stop"]
        for pattern, loss, safer in zip(own[::3], own[1::3], own[2::3], strict=True):
            if self._matches(pattern, name, args, context):
                raise Stop("project-rule", f"{shown}: {loss}", safer)
        for pattern, rule in _concerning(name):
            if self._matches(pattern, name, args, context):
                raise Stop(rule["id"], f"{shown} {rule['loss']}", rule["safer"])

    def _matches(self, pattern: str, name: str, args: list[str], context: list[str]) -> bool:
        def holds(condition: str) -> bool:
            production = self.mentions("production", [name, *args, *context])
            if condition == "@production":
                return production
            return not production and self.mentions("staging", [name, *args, *context])

        return patterns.matches(pattern, name, args, holds)
