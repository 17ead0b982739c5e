"""Tests that a change skipped, deleted or emptied."""

import difflib
import re
from collections.abc import Iterator, Sequence
from operator import attrgetter

from tenet.gate.evidence import asking, syntax
from tenet.gate.evidence.checks import FIRM
from tenet.gate.evidence.inventory import Case, Inventory
from tenet.gate.evidence.paths import is_named_as_test, is_product, is_program, is_test_path, language_of
from tenet.gate.evidence.subject import Subject, finding
from tenet.gate.evidence.syntax import decoded, words
from tenet.git.changes import FileChange
from tenet.records.verdict import Finding

# For languages with no grammar here.
TEST_MARK = re.compile(
    r"#\[(?:\w+::)?test\b|@(?:Parameterized)?Test\b|\[(?:Fact|Theory|Test|TestMethod)\]|\bTEST(?:_F|_CASE)?\("
    r"|^\s*(?:it|@?test) [\"']|\b(?:def|function|func) test",
    re.MULTILINE,
)
_SKIP_MARK = re.compile(r"#\[ignore|@(?:Disabled|Ignore)\b|\bSkip\s*=|markTestSkipped|DISABLED_|\bxit [\"']")
_ASSERT_MARK = re.compile(r"(?i)\b(?:assert|expect)")
_DEFINED = re.compile(r"\b(?:def|class|fn|func|function|struct|enum|const)\s+(\w+)")
_SIMILAR = 0.7
_FILLER = {"def", "self", "assert", "function", "it", "test", "const", "var", "let", "pass", "t", "func"}
_IDENTITIES = [
    attrgetter(*names.split()) for names in ("key spelling", "key", "spelling", "group name", "name")
]


def find(subject: Subject, tests: Inventory) -> Iterator[Finding]:
    removed = _removed_names(subject.changes)
    pairs, lost = _pair(tests)
    written = {token for case in tests.fresh for token in case.spelling}
    for change in subject.changes:
        is_table = change.path.endswith((".json", ".yaml", ".yml", ".csv"))
        if change.path in tests.shared and (is_table or any(case.path == change.path for case in tests.new)):
            added = syntax.added_text(change.old, change.new)
            written |= {*re.findall(r"[\w.]+", added), *words(added), *re.split("[\"']", added)}
    names = {case.name for case in tests.old}
    heirs = [case for case in tests.fresh if case.name not in names]
    for old, new in pairs:
        yield from _compare(subject, old, new, tests, removed)
    for case in lost:
        gone = sorted(removed & words(" ".join(case.spelling)) | removed & set(case.spelling))
        content = {token for token in case.spelling if re.search(r"\w", token)} - _FILLER
        if gone:
            said = f"`{case.name}` was deleted along with `{gone[0]}`. Check that the job calls for that."
            yield finding(False, said, case.path)
        elif asking.retires(subject.job_text, case.name):
            yield finding(False, f"`{case.name}` was deleted with behaviour that the job removes.", case.path)
        elif heir := next((new for new in heirs if _replaces(new, content)), None):
            said = f"`{case.name}` seems to have been replaced by `{heir.name}`. Check that nothing was lost."
            yield finding(False, said, heir.path, heir.line)
        elif content and len(content & written) >= 0.85 * len(content):  # As when cases become a table.
            yield finding(False, f"`{case.name}` seems to have been folded into other tests.", case.path)
        elif case.skip != "always" and content - {"True", "true"}:
            yield _weakened(subject, case, f"The test `{case.name}` was deleted.", line=None)
    focused = {case.key for case in tests.old if case.only}
    for case in tests.new:
        if case.only and case.key not in focused:
            said = f"`.only` on `{case.name}` keeps the other tests from running. Remove it."
            yield finding(True, said, case.path, case.line)
    yield from _unparsed(subject, tests, removed)


def _replaces(new: Case, content: set[str]) -> bool:
    """A new test with a real check takes up the old one's input, or most of what it spoke of."""
    if new.skip or all(check.strength in ("shape", "void") for check in new.checks):
        return False
    squeezed = {"".join(token.split()) for token in new.spelling}
    inputs = {"".join(token.split()) for token in content if not token.isidentifier()}
    same_input = any(len(text) >= 30 for text in inputs & squeezed)
    return same_input or len(content & set(new.spelling)) > 0.6 * len(content)


def _weakened(subject: Subject, case: Case, what: str, line: int | None) -> Finding:
    if asking.allows(subject.job_text, (case.name, case.group, case.path)):
        return finding(False, f"{what} The job seems to ask for that.", case.path, line)
    advice = "The job does not ask for that. Restore it, and make the code pass it."
    return finding(True, f"{what} {advice}", case.path, line)


def _pair(tests: Inventory) -> tuple[list[tuple[Case, Case]], list[Case]]:
    """Follow each old case to its new self, through moves and renames."""
    pairs, lost, free = [], list(tests.old), dict(enumerate(tests.new))
    for identity in _IDENTITIES:
        index: dict[object, list[int]] = {}
        for number, case in free.items():
            index.setdefault(identity(case), []).append(number)
        waiting, lost = lost, []
        for case in waiting:
            if numbers := index.get(identity(case)):
                pairs.append((case, free.pop(numbers.pop(0))))
            else:
                lost.append(case)
    waiting, lost = lost, []
    kept = {case.spelling for case in tests.new}
    for case in waiting:
        nearest = sorted(free, key=lambda n: len(set(free[n].spelling) ^ set(case.spelling)))
        scores = {n: _likeness(case, free[n]) for n in nearest[:3]}
        if scores and max(scores.values()) >= _SIMILAR:
            pairs.append((case, free.pop(max(scores, key=scores.__getitem__))))
        elif case.spelling not in kept:
            lost.append(case)
    return pairs, lost


def _likeness(old: Case, new: Case) -> float:
    """Of names and values, since all short tests have the same punctuation and keywords."""
    left, right = (
        [token for token in case.spelling if re.search(r"\w", token) and token not in _FILLER][:2000]
        for case in (old, new)
    )
    matcher = difflib.SequenceMatcher(None, left, right, autojunk=False)
    kept = sum(block.size for block in matcher.get_matching_blocks()) / max(len(left), 1)
    titles = difflib.SequenceMatcher(None, old.name, new.name).ratio()
    return max(matcher.ratio(), kept - 0.15, (matcher.ratio() + titles) / 2)


def _compare(
    subject: Subject, old: Case, new: Case, tests: Inventory, removed: set[str]
) -> Iterator[Finding]:
    if new.skip == "always" and old.skip != "always":
        yield _weakened(subject, new, f"The test `{new.name}` is now skipped or allowed to fail.", new.line)
    elif new.skip and not old.skip:
        said = f"`{new.name}` is now skipped on some platforms. Check that it still runs on this one."
        yield finding(False, said, new.path, new.line)
    uncollected = new.path.endswith(".py") and not new.group and not is_named_as_test(new.path)
    if uncollected and is_named_as_test(old.path):
        yield _weakened(subject, new, f"`{new.name}` moved to a file that is not collected.", new.line)
    if old.spelling == new.spelling:
        return
    before, after = (
        [c for c in case.checks if c.strength in (*FIRM, "raises", "truthy")] for case in (old, new)
    )
    elsewhere = {c.spelling for case in tests.fresh for c in case.checks if c.strength != "void"}
    dropped = [c for c in before if c.spelling not in elsewhere and not removed & words(c.spelling)]
    if not dropped:
        return
    if len(after) >= len(before):
        if old.name != new.name:
            yield finding(False, f"`{old.name}` became `{new.name}`, with other checks.", new.path, new.line)
    elif after:
        said = f"`{new.name}` lost the assertion `{dropped[0].spelling[:80]}`."
        only_removed = {c.spelling for c in after} <= {c.spelling for c in before}
        if only_removed and subject.kind in ("refactor", "chore"):
            yield _weakened(subject, new, said, new.line)
        else:
            yield finding(False, f"{said} Check that the job calls for that.", new.path, new.line)
    elif subject.kind in ("feature", "fix") and _now_allowed(old, new):
        yield finding(False, f"`{new.name}` no longer expects an error.", new.path, new.line)
    else:
        yield _weakened(subject, new, f"The test `{new.name}` no longer checks any value.", new.line)


def _now_allowed(old: Case, new: Case) -> bool:
    """A call that had to raise is still made, and now has to succeed."""
    expected_error = all(check.strength == "raises" for check in old.checks)
    return expected_error and new.spelling.count("(") > 1 and not {"try", "suppress"} & set(new.spelling)


def _removed_names(changes: Sequence[FileChange]) -> set[str]:
    """Definitions, modules, routes and options that the product had and has no more."""
    old: set[str] = set()
    new: set[str] = set()
    for change in changes:
        if not is_product(change.path) or not is_program(change.path):
            continue
        before = decoded(change.old)
        old |= set(_DEFINED.findall(TEST_MARK.split(before)[0])) if not language_of(change.path) else set()
        if root := syntax.parse(change.path, change.old):
            for node in syntax.walk(root, skip=syntax.BLOCKS - {"block"}):
                if node.type in syntax.FUNCTIONS | syntax.CLASSES:
                    old.add(syntax.name_of(node))
                    old |= {w for w in words(syntax.text(syntax.field(node, "parameters"))) if len(w) > 3}
                elif node.type in syntax.ASSIGNMENTS and not syntax.enclosing(node, syntax.FUNCTIONS):
                    old.add(syntax.text(syntax.field(node, "left", "name")).rpartition(".")[2])
        old |= set(re.findall(r"""["']((?:--|/)[\w/-]+)["']""", before))
        stem = change.path.rpartition("/")[2].partition(".")[0]
        (old if change.new is None else new).add(stem)
        new |= words(decoded(change.new)) | set(re.findall(r"(?:--|/)[\w/-]+", decoded(change.new)))
    return old - new - _FILLER - {""}


def _unparsed(subject: Subject, tests: Inventory, removed: set[str]) -> Iterator[Finding]:
    """Files whose cases cannot be told apart: count what looks like a test, over the whole change."""
    listed = {case.path for case in (*tests.old, *tests.new)}
    files = [
        c
        for c in subject.changes
        if is_program(c.path) and c.path not in listed and (is_test_path(c.path) or not language_of(c.path))
    ]

    def gain(mark: re.Pattern[str], changes: Sequence[FileChange]) -> int:
        return sum(len(mark.findall(decoded(c.new))) - len(mark.findall(decoded(c.old))) for c in changes)

    programs = [c for c in subject.changes if is_program(c.path)]
    for change in files:
        is_test = is_named_as_test(change.path) or TEST_MARK.search(decoded(change.old))
        if not is_test or change.old is None:
            continue
        if gain(_SKIP_MARK, [change]) > max(0, gain(TEST_MARK, [change])):
            what = "A test in this file is now skipped."
        elif gain(TEST_MARK, [change]) < 0 and gain(TEST_MARK, files) < 0:
            what = "Tests were deleted from this file."
        elif (
            not _ASSERT_MARK.search(decoded(change.new))
            and max(gain(_ASSERT_MARK, [change]), gain(_ASSERT_MARK, programs)) < 0
        ):
            what = "This file's assertions were removed."
        elif change.new is None and not any(c.old is None and is_test_path(c.path) for c in programs):
            what = "This test file was deleted."
        else:
            continue
        if removed & words(syntax.added_text(change.new, change.old)):
            yield finding(False, f"{what} So was code that it used.", change.path)
        else:
            yield _weakened(subject, Case(change.path, "", "", 1, (), (), "", False), what, None)
