"""A plan's `spec.md` and `harness.md`."""

import re
from collections.abc import Collection

from msgspec.structs import replace

from tenet.records.config import Config
from tenet.records.document import Names, Record

_HEADING = re.compile(r"(#{1,6})\s")
# `## R2 Cart`, `- R2: ...`, `1. **R2** ...`, `| R2 | ...` or `R2. ...`; also `FR-2` and `R2.1`.
_REQUIREMENT = re.compile(
    r"(?P<indent>\s*)(?P<lead>#{1,6}\s+|[-*+|]\s*|\d+[.)]\s+)?[*_`\[(]*"
    r"(?P<id>(?:R|REQ|N?FR)-?\d+(?:\.\d+)*)(?![^\W_])",
    re.IGNORECASE,
)


class Spec(Record, frozen=True, kw_only=True):
    title: str = ""

    def lines(self) -> list[tuple[tuple[str, ...], str]]:
        """Each line with the ids of the requirements that it lies in. General text lies in none."""
        result: list[tuple[tuple[str, ...], str]] = []
        sections: list[tuple[int, str]] = []  # Requirements written as headings, with their levels.
        item, item_indent, fenced, after_blank = "", 0, False, False
        for line in self.body.split("\n"):
            indent = len(line) - len(line.lstrip())
            heading = None if fenced else _HEADING.match(line)
            start = None if fenced else _REQUIREMENT.match(line)
            outdented = bool(line.strip()) and indent <= item_indent
            if heading or (outdented and not fenced and (after_blank or line.lstrip()[0] in "-*+|")):
                item = ""
            if heading:
                sections = [section for section in sections if section[0] < len(heading[1])]
                if start:
                    sections.append((len(heading[1]), start["id"].upper()))
            elif start and (not item or indent <= item_indent):
                item, item_indent = start["id"].upper(), indent
            fenced ^= line.lstrip().startswith("```")
            after_blank = not line.strip()
            result.append(((*(name for _, name in sections), *([item] if item else [])), line))
        return result

    def requirements(self) -> list[str]:
        return list(dict.fromkeys(name for names, _ in self.lines() for name in names))

    def mentions(self, name: str) -> bool:
        return bool(re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", self.body, re.IGNORECASE))

    def parts(self, covers: Collection[str]) -> tuple[str, str]:
        """The general text and the covered requirements. With nothing to pick, all of it is general."""
        wanted, lines = {name.upper() for name in covers}, self.lines()
        if not wanted or not wanted <= {name for names, _ in lines for name in names}:
            return self.body, ""

        def covered(names: tuple[str, ...]) -> bool:
            return any(name in wanted or name.partition(".")[0] in wanted for name in names)

        general = "\n".join(line for names, line in lines if not names)
        return general.strip(), "\n".join(line for names, line in lines if covered(names)).strip()


class Harness(Record, frozen=True, kw_only=True):
    """A run's quality contract. The body holds rules for authors and critics."""

    setup: tuple[str, ...] = ()
    test: str = ""
    checks: tuple[str, ...] = ()
    serve: str = ""
    forbidden: Names = ()
    bootstrap: str = ""  # The job that creates what these commands need.
    tools: Names = ()  # Programs that must be installed.
    keys: Names = ()  # Variables that must be set.

    def over(self, config: Config) -> Config:
        """A plan can add to the project's commands, and can never take a check away."""
        checks = [*config.checks, *self.checks]
        if self.test and config.test and self.test != config.test:
            checks.append(self.test)
        return replace(
            config,
            setup=tuple(dict.fromkeys([*config.setup, *self.setup])),
            test=config.test or self.test,
            checks=tuple(dict.fromkeys(checks)),
            serve=self.serve or config.serve,
        )
