"""What a change holds, worked out once for the trials."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from tenet.gate.evidence import mutants, syntax
from tenet.gate.evidence.checks import FIRM, Strength, checks_in
from tenet.gate.evidence.inventory import Inventory
from tenet.gate.evidence.mutants import Survey
from tenet.gate.evidence.paths import family_of, is_named_as_test, is_product, is_program, is_test_path
from tenet.gate.evidence.subject import Subject
from tenet.git.changes import FileChange

_INLINE = re.compile(r"^\s*>>> |import\.meta\.vitest|^\s*//[/!] ```", re.MULTILINE)
_NO_LOGIC = re.compile(r"\s*(import |from |export .*from |__all__|#|//|[\w\"']*[,()\[\]{}]*\s*$)")
_RUST_TESTS = re.compile(rb"^[ \t]*#\[(cfg\(test\)|(\w+::)?test)\]", re.MULTILINE)
_BROWSER = re.compile(r"\b(document\.\w|window\.\w|addEventListener\(|localStorage\.)")
_BROWSER_FOLDER = re.compile(r"(^|/)(static|public|assets|www|templates)/|\.(vue|svelte)$")
_COMMANDS = {
    "python": r"pytest|unittest|\bpython|\b[tn]ox\b",
    "javascript": r"\b(npm|npx|pnpm|yarn|node|bun|deno|jest|vitest|mocha|ava|tape)\b",
    "go": r"\bgo test",
    ".rs": r"\bcargo\b",
}


@dataclass(frozen=True)
class Job:
    subject: Subject
    tests: Inventory
    code: list[FileChange]  # Changed programs that the suite could load.
    beyond: list[str]  # Changed programs that it could not.
    surveys: list[Survey]
    test_changes: list[FileChange]
    inline: bool  # Whether tests were written inside the code, as doctests are.

    @property
    def has_tests(self) -> bool:
        return bool(self.test_changes) or self.inline

    @property
    def test_text(self) -> str:
        return "\n".join(syntax.decoded(change.new) for change in self.test_changes)

    @property
    def strengths(self) -> set[Strength] | None:
        """What the job's assertions are like. None when some of its tests could not be read."""
        listed = {case.path for case in self.tests.new}
        unread = [c for c in self.test_changes if c.path not in listed and is_named_as_test(c.path)]
        if self.inline or unread or not self.tests.fresh:
            return None
        return {check.strength for case in self.tests.fresh if case.skip != "always" for check in case.checks}

    @property
    def doubted(self) -> bool:
        """Whether the tests were read, and none of them seems to compare a value."""
        return self.strengths is not None and not self.strengths & FIRM

    @property
    def echoes(self) -> bool:
        """Whether the tests do no more than compare the code with itself."""
        strengths = self.strengths or set()
        return "echo" in strengths and strengths <= {"echo", "shape", "void"}

    @functools.cached_property
    def throws_by_itself(self) -> bool:
        """Tests that check with `if` and `throw` fail in a way that looks like a crash."""
        if self.tests.fresh:
            return "manual" in (self.strengths or ())
        roots = filter(None, (syntax.parse(change.path, change.new) for change in self.test_changes))
        return any(check.strength == "manual" for root in roots for check in checks_in(root))

    @property
    def writes_logic(self) -> bool:
        """False when the change only deletes lines, or adds imports and exports."""
        if any(survey.mutants for survey in self.surveys):
            return True
        added = "\n".join(syntax.added_text(change.old, change.new) for change in self.code)
        return any(not _NO_LOGIC.match(line) for line in added.split("\n"))

    def selection(self) -> tuple[list[str], list[str]]:
        """The test files to run and, when nothing else in them changed, the cases."""
        listed = {case.path for case in self.tests.new}
        shared = {p for p in self.tests.shared if p in listed or (is_named_as_test(p) and is_program(p))}
        files = sorted({case.path for case in self.tests.fresh} | shared)
        names = sorted({case.name for case in self.tests.fresh})
        return files, [] if shared or len(names) > 100 else names

    def undone(self) -> dict[str, bytes | None]:
        """The product as it was before the change, with the job's tests left in."""
        return {c.path: _with_new_tests(c) for c in self.subject.changes if is_product(c.path)}


def read(subject: Subject, tests: Inventory) -> Job:
    test_changes = [
        c
        for c in subject.changes
        if is_test_path(c.path) and c.new is not None and mutants.changes_behaviour(c)
    ]
    programs = [c for c in subject.changes if is_product(c.path) and is_program(c.path)]
    changed = [c for c in programs if _with_new_tests(c) != c.new and mutants.changes_behaviour(c)]
    code = [c for c in changed if _in_reach(c, subject.test, test_changes)]
    # Examples in a docstring are taken for the tests only when the job has no others.
    inline = (not tests.fresh or "doctest" in subject.test) and any(
        _INLINE.search(syntax.added_text(c.old, c.new))
        or _rust_tests(c.path, c.old) != _rust_tests(c.path, c.new)
        for c in programs
    )
    surveys = [found for number, change in enumerate(code) if (found := mutants.survey(change, number))]
    beyond = [change.path for change in changed if change not in code]
    return Job(subject, tests, code, beyond, surveys, test_changes, inline)


def _rust_tests(path: str, data: bytes | None) -> bytes:
    """By convention they end the file."""
    start = _RUST_TESTS.search(data or b"") if path.endswith(".rs") else None
    return data[start.start() :] if data and start else b""


def _with_new_tests(change: FileChange) -> bytes | None:
    tests = _rust_tests(change.path, change.new)
    if change.old is None and change.path.endswith(".py"):
        return b""  # Were it deleted, an installed copy might be imported in its place.
    if not tests or change.old is None:
        return change.old
    return change.old.removesuffix(_rust_tests(change.path, change.old)) + tests


def _in_reach(change: FileChange, command: str, test_changes: Sequence[FileChange]) -> bool:
    family = family_of(change.path)
    runs = {name for name, pattern in _COMMANDS.items() if re.search(pattern, command)}
    runs = runs or {family_of(test.path) for test in test_changes if is_program(test.path)} & set(_COMMANDS)
    source = syntax.decoded(change.new)
    for_browser = family in ("javascript", ".vue", ".svelte") and bool(
        _BROWSER.search(source) or _BROWSER_FOLDER.search(change.path)
    )
    if for_browser:
        # A page's script is within reach only of tests that import it.
        stem = re.escape(change.path.rpartition("/")[2].partition(".")[0])
        imports = re.compile(rf"""(from |require\(|import\()["'][^"']*\b{stem}\b""")
        return any(imports.search(syntax.decoded(test.new)) for test in test_changes)
    return not runs or family in runs or family not in (*_COMMANDS, ".sh")
