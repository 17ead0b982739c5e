import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import tenet
from tenet.guard import fast, full
from tests.guard.cases import DESTRUCTIVE, HARMLESS

SCALE = int(os.environ.get("GUARD_EXAMPLES", "1"))


def seeded(examples):
    quiet = list(HealthCheck)
    return settings(
        max_examples=examples * SCALE,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=quiet,
    )


WRAPS = [
    lambda c: f"bash -c {shlex.quote(c)}",
    lambda c: f"sudo -E timeout 5 env A=1 sh -ec {shlex.quote(c)}",
    lambda c: f"eval {shlex.quote(c)}",
    lambda c: f"echo {shlex.quote(c)} | sh",
    lambda c: f"python3 -c {shlex.quote(f'import os; os.system({c!r})')}",
    lambda c: f"bash <<'END{len(c)}' 2>&1 | tail -3\n{c}\nEND{len(c)}",
    lambda c: f"(\n{c}\n) 2>/dev/null",
    lambda c: f'echo "$(\n{c}\n)"',
    lambda c: f"if true; then\n{c}\nfi",
    lambda c: f"for i in 1; do\n{c}\ndone",
    lambda c: f"f{len(c)}() {{\n{c}\n}}; f{len(c)}",
    lambda c: f"git status && {c}",
    lambda c: f"ls | wc -l; {c}",
    lambda c: f"# tidy up, it's time\n{c}\necho done",
    lambda c: f"false || {c}",
]
QUOTES = [
    shlex.quote,
    lambda word: f"'{word}'",
    lambda word: f'"{word}"',
    lambda word: f"{word[:1]}''{word[1:]}",
    lambda word: f"\\{word}",
    lambda word: f"$'{word}'",
    lambda word: f"\\\n{word}",
]
PLAIN = [
    command
    for command in DESTRUCTIVE
    if shlex.join(command.split()) == command and "=" not in command.split()[0]
]


@seeded(80)
@given(st.sampled_from(DESTRUCTIVE), st.lists(st.sampled_from(WRAPS), min_size=1, max_size=3))
def test_wrapping_or_chaining_keeps_a_command_stopped(repo, command, wraps):
    rule = repo.rule(command)
    for wrap in wraps:
        command = wrap(command)
    assert repo.rule(command) == rule is not None, command


@seeded(60)
@given(st.sampled_from(PLAIN), st.data())
def test_requoting_keeps_a_command_stopped(repo, command, data):
    requoted = " ".join(data.draw(st.sampled_from(QUOTES))(word) for word in command.split())
    assert repo.rule(requoted) == repo.rule(command) is not None, requoted


SYNTAX = [
    *"'\"`\\$(){}[]<>|&;#*~\n\0 =",
    "$(",
    "${",
    "<<E\n",
    "\nE\n",
    "<<<",
    "$((",
    "if ",
    "case ",
    "\ud800",
]
WORDS = sorted({word for command in DESTRUCTIVE + HARMLESS for word in command.split()})


@st.composite
def mangled(draw):
    text = draw(st.sampled_from(DESTRUCTIVE + HARMLESS))
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, len(text)))
        insert = draw(
            st.sampled_from(SYNTAX) | st.sampled_from(WORDS).map(" {} ".format) | st.text(max_size=3)
        )
        text = text[:at] + insert + text[at + draw(st.integers(0, 8)) :]
    return text


@seeded(250)
@given(mangled() | st.lists(st.sampled_from(SYNTAX)).map("".join), st.booleans())
def test_no_command_crashes_the_guard(repo, author, command, in_run):
    assert (author if in_run else repo).rule(command) != "guard-error"


KEYS = st.sampled_from(["command", "file_path", "content", "edits", "sql", "code", "path", "args", "cwd"])
JSON = st.recursive(
    st.none() | st.integers() | st.text(), lambda x: st.lists(x) | st.dictionaries(KEYS, x), max_leaves=4
)


@seeded(60)
@given(
    st.sampled_from(["Bash", "Write", "MultiEdit", "mcp__a__write_file", "mcp__", "?"]),
    st.dictionaries(KEYS, JSON, max_size=3),
)
def test_no_tool_input_crashes_the_guard(repo, tool, given):
    assert getattr(repo.call(tool, **given), "rule", None) != "guard-error"


STARTS = [
    *sorted(fast.READERS | fast.CHECKERS),
    *["git", "find", "sed -n", "sort", "npx", "uv run", "cd"] * 6,
]
ARGUMENTS = st.sampled_from(
    [
        *[
            "status",
            "add",
            "commit",
            "stash",
            "branch",
            "-D",
            "reset --hard",
            "-delete",
            "-i",
            "-o",
            "1p",
            "src",
        ],
        *[
            "rm notes.txt",
            "'; rm notes.txt'",
            '"$(rm notes.txt)"',
            '"a\\"',
            "2>&1",
            "> notes.txt",
            "*",
            "#",
            "..",
        ],
        *[">/dev/null", ".tenet/config.md", "'", '"', "-m \"$(cat <<'EOF'\nx\nEOF\n)\"", "pytest", "test"],
    ]
)
LINES = st.lists(
    st.tuples(
        st.sampled_from(STARTS), st.lists(ARGUMENTS, max_size=3), st.sampled_from(["&&", ";", "|", "\n"])
    ),
    min_size=1,
    max_size=2,
).map(lambda parts: " ".join(word for start, args, joint in parts for word in [start, *args, joint][:])[:-2])


@seeded(500)
@given(LINES | mangled(), st.booleans())
def test_the_fast_path_never_passes_what_the_full_path_stops(repo, author, command, in_run):
    place = author if in_run else repo
    worktree = place.worktree and str(place.worktree)
    call = ("Bash", {"command": command}, worktree or str(place.path), str(place.path), worktree)
    assert not fast.passes(*call) or full.judge(*call) is None


@seeded(100)
@given(
    st.sampled_from(fast.EDIT_TOOLS),
    st.lists(st.sampled_from(["..", "src", ".git", ".github/workflows", ".tenet", ".claude"]), max_size=2),
    st.sampled_from(["app.py", "config.md", "settings.json", ".env", "notes.txt", "Jenkinsfile"]),
    st.sampled_from(["", "x"]),
)
def test_the_fast_path_never_passes_an_edit_that_the_full_path_stops(repo, tool, folders, name, content):
    call = (
        tool,
        {"file_path": "/".join([*folders, name]), "content": content},
        str(repo.path),
        str(repo.path),
        None,
    )
    assert not fast.passes(*call) or full.judge(*call) is None


def test_everyday_calls_import_nothing(own):
    own.write("package.json", json.dumps({"scripts": {"test": 'tsc && jest "a b"', "wipe": "rm -r src"}}))
    own.write(".tenet/guard.md", "---\nstop: [shopctl wipe]\n---\n")
    assert own.bash("ls") is None  # Fills the cache of the project's rules.
    commands = [
        "ls -la src/*.py && cat README.md | grep -n 'a b' | sort | head -5",
        'git status; git diff --stat && git add -A && git commit -m "Drop the table"',
        "git commit -m \"$(cat <<'EOF'\nIt's done\n\nBecause.\nEOF\n)\"",
        "cd src && python -m pytest -q 2>&1 | tail -20",
        "npm test",
    ]
    calls = [("Bash", {"command": command}) for command in commands]
    calls += [(tool, {"file_path": "src/app.py", "content": "x"}) for tool in ("Read", "Edit", "Write")]
    program = f"""
import os, sys
before = set(sys.modules)
from tenet.guard import judge
print([judge(*call, {str(own.path)!r}, {str(own.path)!r}) for call in {calls!r}].count(None))
print([name for name in set(sys.modules) - before if not name.startswith("tenet")])
"""
    root = Path(tenet.__file__).parents[1]
    done = subprocess.run([sys.executable, "-S", "-c", program], cwd=root, capture_output=True, text=True)
    assert done.stdout == f"{len(calls)}\n[]\n", done.stderr
