"""Reading a test command, and aiming it at a few tests."""

import fnmatch
import json
import posixpath
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tenet.gate.evidence.paths import family_of, is_named_as_test

_RUNNER = re.compile(
    r"^(?:\w+=\S*\s+)*(?!echo\b|printf\b)(?:[^'\"]*?[\s/@])??"
    r"(pytest|py\.test|unittest(?:\s+discover)?|jest|vitest(?:\s+run)?|_?mocha|ava|tape|tap|go\s+test|cargo\s+test"
    r"|(?:node|tsx)(?:\s+[^\s'\"]+)*?\s+--test)(?=\s|$)"
)
_SCRIPT = re.compile(r"(?:^|(?<=\s))(?:npm|pnpm|yarn)(?:\s+-\S+)*\s+(?:run(?:-script)?\s+)?([\w:.-]+)(.*)")
_LINTER = re.compile(
    r"(?:^|[\s/])(eslint|xo|standard|prettier|biome|tsd|ruff|mypy|flake8|black|pyright|vet|--noEmit)(\s|$)"
)
EXCLUDE = re.compile(r"--(?:ignore|ignore-glob|exclude|testPathIgnorePatterns)[ =](.*)")
_WORD = re.compile(r"""(?:[^\s'"]|'[^']*'|"[^"]*")+""")
# Options that take no value. After any other option, a word is taken to be its value.
_SWITCH = re.compile(
    r"-[qvx]+|--no-.*|.*=.*|--(quiet|verbose|exitfirst|strict.*|doctest-modules|recursive|bail|exit|ci|run"
    r"|coverage|runInBand|check-leaks|passWithNoTests|silent|experimental-.*|test-force-exit|serial|test-only)"
    r"|-(race|cover|short|failfast)"
)


@dataclass(frozen=True)
class Invocation:
    """One call of a known test runner. Words keep their shell quoting."""

    runner: str
    head: str
    options: tuple[str, ...]  # Each with its value.
    targets: tuple[str, ...]

    @property
    def family(self) -> str:
        return {"pytest": "python", "unittest": "python", "go": "go", "cargo": ".rs"}.get(
            self.runner, "javascript"
        )


def steps(line: str) -> list[str]:
    found = re.findall(r"""(?:'[^']*'|"[^"]*"|(?!&&)[^;\n'"])+|&&""", line.replace("\\\n", " "))
    return [step.strip().removeprefix("&").strip() for step in found if step.strip() not in ("", "&&")]


def invocation(step: str) -> Invocation | None:
    match = _RUNNER.search(step)
    if match is None or re.search(r"\b(install|add)\b", step[: match.start(1)]):
        return None
    name = match[1].split()[0]
    runner = {"py.test": "pytest", "_mocha": "mocha", "tsx": "node"}.get(name, name)
    options: list[str] = []
    targets = []
    open_option = False
    for word in _WORD.findall(step[match.end() :]):
        if re.match(r"\d?[|<>&#]", word):
            break
        if word.startswith(("-", "$")):
            options.append(word)
            open_option = not _SWITCH.fullmatch(word) and (word, runner) != ("-s", "pytest")
        elif open_option:
            options[-1] += f" {word}"
            open_option = False
        else:
            targets.append(word)
    return Invocation(runner, step[: match.end()], tuple(options), tuple(targets))


def covers(target: str, path: str) -> bool:
    """Whether a file, folder or pattern given to a runner takes in this path."""
    pattern = posixpath.normpath(target.strip("'\"").removesuffix("..."))
    patterns = (pattern, pattern.replace("**/", ""), f"{pattern}/*")
    return pattern == "." or any(fnmatch.fnmatchcase(path, each) for each in patterns)


def scripts_of(package: str) -> dict[str, str]:
    try:
        return {name: line for name, line in json.loads(package)["scripts"].items() if isinstance(line, str)}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}


def expand(step: str, scripts: Mapping[str, str]) -> list[str]:
    """The steps that `npm test` and the like stand for."""
    call = _SCRIPT.search(step)
    name = {"t": "test"}.get(call[1], call[1]) if call else ""
    if call is None or name not in scripts:
        return [step]
    rest = {key: line for key, line in scripts.items() if key != name}
    extra = re.sub(r"^(\s+(--silent|-s))*(\s+--(?=\s|$))?", "", call[2])
    lines = [scripts.get(f"pre{name}", ""), scripts[name] + extra]
    prefix = step[: call.start()]
    return [prefix + inner for line in lines for outer in steps(line) for inner in expand(outer, rest)]


def narrow(line: str, root: Path, files: Sequence[str], names: Sequence[str]) -> str | None:
    """A line that runs only these files, and only the named cases where the runner can. None if unsure."""
    if not files or len({family_of(file) for file in files}) > 1 or re.search(r"[(`]|\bdocker\b", line):
        return None
    folder, kept = ".", []
    for outer in steps(line):
        if outer.startswith("cd "):
            folder = posixpath.normpath(posixpath.join(folder, outer[3:].strip(" '\"")))
        package = root / folder / "package.json"
        scripts = scripts_of(package.read_text("utf-8-sig", "replace")) if package.is_file() else {}
        inner = expand(outer, scripts)
        if inner != [outer]:
            kept.append('export PATH="$PWD/node_modules/.bin:$PATH"')
        for step in inner:
            call = invocation(step)
            if call and call.family == family_of(files[0]):
                relative = [posixpath.relpath(root / file, root / folder) for file in files]
                aimed = _aim(call, relative, names)
                return aimed and " && ".join([*kept, aimed])
            if not call and not _LINTER.search(step):
                kept.append(step)
    return None


def _aim(call: Invocation, files: Sequence[str], names: Sequence[str]) -> str | None:
    if any(file.startswith("..") for file in files) or call.runner == "cargo":
        return None
    # A file that the project's own command would pass over must not be run.
    if call.targets and not all(any(covers(target, file) for target in call.targets) for file in files):
        return None
    ignored = [match[1] for option in call.options if (match := EXCLUDE.match(option))]
    if any(covers(target, file) for target in ignored for file in files):
        return None
    if call.family == "python" and not all(map(is_named_as_test, files)):
        return None
    # Coverage thresholds fail any partial run.
    head = re.sub(r"\b(c8|nyc)\s+(-\S+\s+)*(?=[\w/.]*(mocha|ava|tape|node)\b)", "", call.head)
    options = [option for option in call.options if not option.startswith("--cov")]
    if call.runner == "pytest":
        options += ["--tb=short", "--color=no", *(["-k", shlex.quote(" or ".join(names))] if names else [])]
    elif call.runner == "unittest":
        if len(files) > 1:
            return None
        if "discover" not in head and call.targets:
            return f"{head} {shlex.quote(files[0])}"
        options += ["-p", shlex.quote(posixpath.basename(files[0])), *(f"-k {shlex.quote(n)}" for n in names)]
        return " ".join([head if "discover" in head else f"{head} discover", *call.targets[:1], *options])
    elif call.runner == "go":
        options += [
            "-vet=off",
            "-count=1",
            *(["-run", shlex.quote(f"^({'|'.join(names)})$")] if names else []),
        ]
        files = sorted({f"./{posixpath.dirname(file)}" for file in files})
    elif call.runner in ("jest", "vitest"):
        # First, since an option of jest's that takes a list would swallow them.
        return " ".join([head, *map(shlex.quote, files), *options])
    return " ".join([head, *options, *map(shlex.quote, files)])
