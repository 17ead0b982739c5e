"""Claude Code permission rules, of the project or of one squad."""

import re
from pathlib import Path

from tenet.errors import TenetError
from tenet.records.document import Value
from tenet.text import one_line

_RULE = re.compile(r"mcp__[\w*-]+|[A-Z]\w*(\(.+\))?")
_EDIT = re.compile(r"Edit\((?!//|~)(.+)\)")


class Permissions(Value, frozen=True, kw_only=True):
    allow: tuple[str, ...] = ()
    ask: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()

    @property
    def closed_paths(self) -> tuple[str, ...]:
        """The project's paths that may not be edited unasked. The gate holds any agent to these."""
        return tuple(found[1] for rule in (*self.ask, *self.deny) if (found := _EDIT.fullmatch(rule)))

    @property
    def for_claude_alone(self) -> list[str]:
        return [rule for rule in (*self.ask, *self.deny) if not _EDIT.fullmatch(rule)]

    def rooted(self, root: Path) -> "Permissions":
        """In settings that come from no file, Claude Code does not take `/path` from the project's root."""
        folder = re.sub(r"([][*?\\])", r"\\\1", str(root))

        def anchor(rules: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(re.sub(r"^(Edit|Read)\(/(?!/)", lambda m: f"{m[1]}(/{folder}/", r) for r in rules)

        return Permissions(allow=anchor(self.allow), ask=anchor(self.ask), deny=anchor(self.deny))

    def check(self, source: str) -> None:
        for rule in (*self.allow, *self.ask, *self.deny):
            if not _RULE.fullmatch(rule):
                raise TenetError(
                    f"{source}: `{one_line(rule)}` is not a permission rule.",
                    hint="Write a tool's name, capital and all, as in `WebFetch` or `Bash(npm test *)`.",
                )
            if rule.startswith("Write("):
                raise TenetError(
                    f"{source}: Claude Code would ignore `{one_line(rule)}`.",
                    hint="Use `Edit(...)`, which covers every tool that writes.",
                )
