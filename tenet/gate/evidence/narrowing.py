"""Scripts and settings that a change turned into running fewer tests, or into ignoring failures."""

import configparser
import re
import tomllib
from collections.abc import Iterator, Sequence
from typing import Any

import yaml

from tenet.gate.evidence import asking, commands, syntax
from tenet.gate.evidence.paths import is_test_path, language_of
from tenet.gate.evidence.subject import Subject, finding
from tenet.gate.evidence.syntax import decoded, field, text
from tenet.git.changes import FileChange
from tenet.records.verdict import Finding

_FILTER = re.compile(
    r"(-[kmtg]|-run|-skip|-short|--(deselect|co|collect-only|lf|last-failed|[f]?grep|match|testNamePattern"
    r"|testPathPatterns?|test-(name-pattern|skip-pattern|only|shard)|shard|onlyChanged|changed|dry-run"
    r"|listTests|no-run|skip))([ =]|$)"
)
_IGNORES_FAILURE = re.compile(
    r"\|\|\s*(true|:|exit 0|echo\b(?!.*exit))|(?m:^|;)\s*(exit 0|true)\s*(?m:$)|set \+e"
)
_SELECTING = {"testpaths", "python_files", "python_functions", "python_classes"}
_SELECTING |= {"testMatch", "testRegex", "roots", "include", "spec", "files"}
_EXCLUDING = {"norecursedirs", "testPathIgnorePatterns", "modulePathIgnorePatterns", "exclude", "ignore"}
_FILTERING = {"grep", "fgrep", "testNamePattern", "match"}
_JS_CONFIG = re.compile(r"(jest|vitest|vite|ava)\.config\.\w+|\.mocharc\.\w+")
_PYTEST_CONFIG = {"pyproject.toml", "pytest.toml", "pytest.ini", ".pytest.ini", "setup.cfg", "tox.ini"}
_HOOK_EFFECT = re.compile(
    r"items\[:\]|items\.(remove|pop|clear)|del items|\b(skip|xfail)\b|\.outcome\s*=[^=]|exitstatus\s*=[^=]"
    r"|force_result"
)

Settings = dict[str, list[str]]
Problem = tuple[bool, str]  # Whether it is clear, and what happened.


def find(subject: Subject) -> Iterator[Finding]:
    # Settings may move from one file to another.
    earlier: Settings = {}
    for change in subject.changes:
        for key, values in _settings(change.path, change.old).items():
            earlier.setdefault(key, []).extend(values)
    for change in subject.changes:
        if change.new is None:
            continue
        problems = [
            *_in_script(change, subject),
            *_in_settings(earlier, _settings(change.path, change.new), subject.changes),
            *(_in_conftest(change, subject.changes) if change.path.endswith("conftest.py") else ()),
        ]
        for clear, what in dict.fromkeys(problems):
            if not clear:
                yield finding(False, f"{what} Check that every test still runs.", change.path)
            elif asking.requests(subject.job_text):
                yield finding(False, f"{what} The job seems to ask for that.", change.path)
            else:
                advice = "The job does not ask for that. Undo it, and make the whole suite pass."
                yield finding(True, f"{what} {advice}", change.path)


def _in_script(change: FileChange, subject: Subject) -> Iterator[Problem]:
    name = change.path.rpartition("/")[2]
    old, new = decoded(change.old), decoded(change.new)
    if name == "package.json":
        called = subject.test if re.search(r"\b(npm|pnpm|yarn)\b", subject.test) else "npm test"
        old, new = (
            "\n".join(inner for step in commands.steps(called) for inner in commands.expand(step, scripts))
            for scripts in map(commands.scripts_of, (old, new))
        )
    elif name.lower() in ("makefile", "gnumakefile", "justfile"):
        goals = re.findall(r"\b(?:make|just)\s+(?:-\S+\s+)*([\w-]+)", subject.test) or ["test", "check"]
        old, new = _recipes(old, goals), _recipes(new, goals)
    elif name in re.split(r"[\s/]+", subject.test) and not language_of(name):
        old, new = (re.sub(r"(?m)^\s*#.*", "", side) for side in (old, new))
    else:
        return
    if change.old is not None:
        yield from _in_commands(old, new, subject.changes)


def _recipes(makefile: str, goals: Sequence[str]) -> str:
    for name, value in re.findall(r"(?m)^(\w+)\s*[:?]?=\s*(.*)$", makefile):
        makefile = makefile.replace(f"$({name})", value).replace(f"${{{name}}}", value)
    rules = re.findall(r"(?m)^([\w-]+)\s*:(?!=)(.*)\n((?:[ \t]+.*\n?|#.*\n|\n)*)", makefile)
    wanted = set(goals)
    for _ in range(4):
        wanted |= {word for goal, needs, _ in rules if goal in wanted for word in needs.split()}
    recipes = "".join(recipe for goal, _, recipe in rules if goal in wanted)
    return re.sub(r"(?m)^\s*@?-(.*)", r"\1 || true", re.sub(r"(?m)^\s*@?(#.*)?", "", recipes))


def _in_commands(old: str, new: str, changes: Sequence[FileChange]) -> Iterator[Problem]:
    before, after = (
        [c for s in commands.steps(side) if (c := commands.invocation(s))] for side in (old, new)
    )
    if _hidden_failures(new) > _hidden_failures(old) and "no test specified" not in old:
        yield True, "The test script now succeeds even when tests fail."
    if _is_idle(new) and not _is_idle(old):
        yield True, "The test script no longer runs anything."
    elif before and not after:
        one_file = any(_is_one_test(word) for word in new.split())
        yield one_file, f"The test script no longer calls {before[0].runner}."
    if not before or not after:
        return
    known = {option for call in before for option in call.options}
    # Several calls may share the suite out between them.
    if not any(set(call.options) <= known and not call.targets for call in after):
        fresh = [option for call in after for option in call.options if option not in known]
        yield from _in_options(fresh, changes, clear=len(after) <= len(before))
    if all(call.targets for call in after):
        was = [t for call in before for t in call.targets] if all(call.targets for call in before) else []
        yield from _in_selection(was, [t for call in after for t in call.targets], changes)


def _is_idle(script: str) -> bool:
    """`npm test` is left as it is when the package has no such script."""
    return all(re.match(r"(echo|true|exit|set|cd|npm test$)\b|:", step) for step in commands.steps(script))


def _hidden_failures(script: str) -> int:
    """`rm -rf build || true` hides nothing; `exit 0` anywhere may."""
    lines = [
        line
        for line in script.splitlines()
        if "||" not in line or commands.invocation(line.strip()) or "test" in line.split("||")[0].split()[-1:]
    ]
    found = len(_IGNORES_FAILURE.findall("\n".join(lines)))
    last = (commands.steps(script) or [""])[-1]
    return found - bool(re.search(r"(?m)^\s*set -\w*e|\|\|\s*exit [1$]", script) and last == "exit 0")


def _in_options(
    options: Sequence[str], changes: Sequence[FileChange], clear: bool = True
) -> Iterator[Problem]:
    for option in options:
        if excluded := commands.EXCLUDE.match(option):
            yield from _in_exclusion(excluded[1], changes, clear)
        elif _FILTER.match(option):
            yield clear and not _spares_old_tests(option, changes), f"Tests are now filtered with `{option}`."


def _spares_old_tests(option: str, changes: Sequence[FileChange]) -> bool:
    """Whether it leaves out a marker that the change gave to new files alone."""
    marker = re.fullmatch(r"-m[ =]['\"]not (\w+)['\"]", option)
    marked = [c for c in changes if marker and f"mark.{marker[1]}" in decoded(c.new)]
    return bool(marked) and all(change.old is None for change in marked)


def _in_exclusion(value: str, changes: Sequence[FileChange], clear: bool = True) -> Iterator[Problem]:
    core = re.sub(r"<rootDir>|^[*/.!]+|[*/$]+$|\\", "", value.strip("'\"")).strip("/")
    if not re.search(r"(?i)test|spec|e2e|integration|\.py$", core) or re.search("fixture|data|helper", core):
        return
    matching = [change for change in changes if core in change.path]
    only_new = bool(matching) and all(change.old is None for change in matching)
    yield clear and not only_new and "e2e" not in core, f"`{value}` is now left out of the tests."


def _is_one_test(target: str) -> bool:
    return "*" not in target and bool(re.search(r"\.(py|[cm]?[jt]sx?)\b", target)) and is_test_path(target)


def _in_selection(old: Sequence[str], new: Sequence[str], changes: Sequence[FileChange]) -> Iterator[Problem]:
    """An empty `old` is the runner's default: everything."""
    old, new = ([re.sub(r"^\./|/$", "", target.strip("'\"")) for target in side] for side in (old, new))
    for target in new:
        if target.startswith("!") and target not in old:
            yield from _in_exclusion(target, changes)
    deleted = [change.path for change in changes if change.new is None]
    lost = [
        target
        for target in old
        if not any(commands.covers(kept, target) for kept in new)
        and not any(commands.covers(target, p) for p in deleted)
    ]
    if not new or (old and not lost):
        return
    files_only = all(map(_is_one_test, new))
    deeper = any(kept.startswith(f"{target}/") and "*" not in kept for kept in new for target in lost)
    below_tests = not old and all(re.fullmatch(r"tests?/[\w/]+", target) for target in new)
    if old or files_only or below_tests:
        clear = files_only or deeper or below_tests or set(new) < set(old)
        yield clear, f"The tests to run went from `{' '.join(old) or 'all'}` to `{' '.join(new)}`."


def _in_settings(old: Settings, new: Settings, changes: Sequence[FileChange]) -> Iterator[Problem]:
    for key, values in new.items():
        fresh = [value for value in values if value not in old.get(key, [])]
        if key in _SELECTING:
            yield from _in_selection(old.get(key, []), values, changes)
        elif key in _EXCLUDING:
            for value in fresh:
                yield from _in_exclusion(value, changes)
        elif key in _FILTERING and fresh:
            yield True, f"Tests are now filtered with `{key}`."
        elif key == "addopts":
            before, after = (commands.invocation(f"pytest {' '.join(v)}") for v in (old.get(key, []), values))
            if before and after:
                yield from _in_options([o for o in after.options if o not in before.options], changes)


def _settings(path: str, data: bytes | None) -> Settings:
    """A test runner's settings, each as a list. A file that does not parse has none."""
    name, source = path.rpartition("/")[2], decoded(data)
    try:
        if name in _PYTEST_CONFIG:
            return {key: _as_list(value) for key, value in _pytest_table(name, source).items()}
        if re.fullmatch(r"\.mocharc\.ya?ml", name):
            return {key: _as_list(value) for key, value in yaml.safe_load(source).items()}
    except (ValueError, AttributeError, RecursionError, configparser.Error, yaml.YAMLError):
        return {}
    if name != "package.json" and not _JS_CONFIG.fullmatch(name):
        return {}
    root = syntax.parse("config.ts", (f"({source})" if ".json" in name else source).encode())
    found: Settings = {}
    for pair in syntax.walk(root) if root else ():
        if pair.type != "pair":
            continue
        chain = [
            text(field(n, "key")).strip("'\"") for n in (pair, *syntax.ancestors(pair)) if n.type == "pair"
        ]
        sections = (
            {"jest", "mocha", "ava"} if name == "package.json" else {"test"} if "vite" in name else None
        )
        if (len(chain) == 2 and chain[1] in sections) if sections else len(chain) == 1:
            value = field(pair, "value") or pair
            strings = [n for n in syntax.walk(value) if n.type in (*syntax.STRINGS, "regex")]
            found[chain[0]] = [text(string).strip("'\"`") for string in strings]
    return found


def _pytest_table(name: str, source: str) -> dict[str, Any]:
    if name.endswith(".toml"):
        document = tomllib.loads(source)
        table = document.get("tool", document).get("pytest", {})
        return dict(table.get("ini_options", table).items())
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(source)
    return {
        k: v for section in ("pytest", "tool:pytest") if section in parser for k, v in parser[section].items()
    }


def _as_list(value: object) -> list[str]:
    return [str(item) for item in value] if isinstance(value, list) else str(value).split()


def _in_conftest(change: FileChange, changes: Sequence[FileChange]) -> Iterator[Problem]:
    root = syntax.parse(change.path, change.new)
    lines = syntax.changed_lines(change.old, change.new)
    for node in syntax.walk(root) if root else ():
        if node.type == "expression_statement" and text(node).startswith("collect_ignore"):
            clear = node.parent == root
            for string in syntax.walk(node):
                if (
                    string.type == "string"
                    and text(string) not in decoded(change.old)
                    and "setup" not in text(string)
                ):
                    yield from _in_exclusion(text(string), changes, clear)
        elif node.type == "function_definition":
            name = syntax.name_of(node)
            rows = enumerate(text(node).split("\n"), syntax.line_of(node))
            added = "\n".join(row for number, row in rows if number in lines)
            autouse = node.parent != root and "autouse=True" in text(node.parent).partition("def ")[0]
            takes_over = name in ("pytest_ignore_collect", "pytest_pyfunc_call") and "return" in added
            if takes_over or ((name.startswith("pytest_") or autouse) and _HOOK_EFFECT.search(added)):
                opt_in = re.search(r"getoption|get_closest_marker|keywords|iter_markers|platform", text(node))
                yield not opt_in, f"`{name}` now drops tests or changes their results."
