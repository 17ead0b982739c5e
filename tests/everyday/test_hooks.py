"""The commands that `tenet init` installs, and the permissions beside them."""

import json
import re

import pytest

from tenet.errors import TenetError
from tenet.install import project as installing
from tenet.install.changes import apply
from tenet.records.config import Config

EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop")
DELETE = {"tool_name": "Bash", "tool_input": {"command": "rm a.txt"}}


def test_a_crash_of_the_guard_denies_and_one_elsewhere_traps_nobody(project, talk):
    assert talk.command("PreToolUse", "{not json").returncode == 2
    assert talk.command("PreToolUse", {"tool_name": "Bash"}).returncode == 2
    (project.root / ".git/tenet").write_text("in the way of the codes")
    assert talk.command("PreToolUse", DELETE).returncode == 2
    assert [talk.command(event, "{not json").returncode for event in ("Stop", "UserPromptSubmit")] == [1, 1]


def test_a_teammate_without_tenet_is_told_once_and_never_stopped(talk):
    results = [talk.command(event, DELETE, PATH="/nonexistent") for event in EVENTS]

    assert [(done.returncode, done.stderr) for done in results] == [(0, "")] * len(EVENTS)
    assert "not installed" in json.loads("".join(done.stdout for done in results))["systemMessage"]


def test_a_critics_hooks_do_nothing(project, talk):
    talk.write("a.txt", "new\n")
    for event in EVENTS:
        done = talk.command(event, DELETE, TENET_ROLE="code-critic")
        assert (done.returncode, done.stdout) == (0, "")
    assert not project.prompts("code-critic")


def test_the_safer_command_in_a_denial_passes(project, talk):
    project.write({"a.txt": "work\n", "notes.txt": "notes\n"})
    commands = ("rm b.txt", "git reset --hard", "git clean -fd", "git checkout .", "git push --force")
    safer = [found for command in commands for found in re.findall("`([^`]+)`", talk.denial(command))]
    assert safer and [command for command in safer if talk.denial(command)] == []


def test_everyday_calls_load_no_parser_and_no_git(project, talk):
    talk.write("a.txt", "first\n")
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(project.root / "a.txt")}}
    tests = {"tool_name": "Bash", "tool_input": {"command": "pytest -q"}}

    def loaded(event, fields):
        done = talk.command(event, fields, PYTHONPROFILEIMPORTTIME="1")
        assert done.returncode == 0
        return set(re.findall(r"\| +([\w.]+)$", done.stderr, re.MULTILINE))

    modules = loaded("PreToolUse", tests) | loaded("PostToolUse", tests) | loaded("PreToolUse", edit)
    project.write({"a.txt": "second\n"})
    modules |= loaded("PostToolUse", edit) | loaded("Stop", {"session_id": "idle"})
    assert "tenet.guard.fast" in modules
    assert not modules & {"tree_sitter", "git", "subprocess", "yaml", "msgspec", "click", "hashlib"}


def install(project):
    apply(project.root, installing.installation(project.root, Config()))
    return json.loads((project.root / ".claude/settings.json").read_text())["permissions"]


@pytest.mark.parametrize(
    "theirs", [{"allow": ["Bash(git diff *)", "WebFetch"], "ask": [], "defaultMode": "plan"}, {}]
)
def test_the_policy_is_written_updated_and_taken_back_around_the_users_own_rules(project, theirs):
    path = project.root / ".claude/settings.json"
    project.write({".claude/settings.json": json.dumps({"permissions": theirs})})

    rules = install(project)

    assert rules["allow"].count("Bash(git diff *)") == 1 and "Bash(git push *)" in rules["ask"]
    assert installing.installation(project.root, Config()) == {}
    project.write({".tenet/permissions.md": "\ufeff---\r\nDeny: Bash(make a, b)\r\n---\r\n"})
    assert install(project) == {**theirs, "deny": ["Bash(make a, b)"]}
    path.write_text(path.read_text().replace('"deny": [', '"deny": ["Edit(mine)",', 1))
    apply(project.root, installing.removal(project.root))
    assert json.loads(path.read_text()) == {"permissions": {**theirs, "deny": ["Edit(mine)"]}}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".tenet/permissions.md", "---\nallow: [git status]\n---"),
        (".tenet/permissions.md", "---\ndeny: [Write(secrets/**)]\n---"),
        (".claude/settings.json", '{"permissions": {"allow": "Bash"}}'),
    ],
)
def test_rules_that_would_not_work_are_refused_by_their_file(project, path, text):
    project.write({path: text})
    with pytest.raises(TenetError, match=path):
        install(project)
