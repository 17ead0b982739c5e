"""Codex's and OpenCode's hooks, given what the tested versions send."""

import io
import json
import re
import subprocess
import sys

import pytest

from tenet.hooks.dispatch import run_hook
from tenet.install import other_clis
from tenet.install.permissions import Policy
from tests.support import needs
from tests.support.inprocess import command


@pytest.fixture
def hook(project, monkeypatch, capsys):
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", "")  # So that what the hook sets is undone.

    def call(cli, event="PreToolUse", code=0, **fields):
        data = json.dumps({"session_id": "s1", "cwd": str(project.root), **fields})
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data.encode())))
        assert run_hook(event, own=True, cli=cli) == code
        return capsys.readouterr().out

    return call


def patch(text):
    return f"*** Begin Patch\n{text}\n*** End Patch\n"


@pytest.mark.parametrize(
    ("tool", "text", "denied"),
    [
        ("apply_patch", "*** Add File: a b.txt\n+a\n*** Update File: README.md\n@@\n-A project.\n+B", False),
        ("apply_patch", "*** Add File: a.txt\n+a\n*** Delete File: .tenet/config.md", True),
        ("apply_patch", "*** Update File: README.md\n*** Move to: .git/config\n@@\n-A project.\n+B", True),
        ("Bash", "*** Update File: .tenet/config.md\n@@\n-a\n+b", True),
    ],
)
def test_every_file_of_an_authors_patch_is_guarded(tool, text, denied, hook, project, monkeypatch):
    root = str(project.root)
    for name, value in {"TENET_ROLE": "author", "TENET_CHECKOUT": root, "TENET_WORKTREE": root}.items():
        monkeypatch.setenv(name, value)
    line = f"apply_patch <<'EOF'\n{patch(text)}EOF" if tool == "Bash" else patch(text)

    said = hook("codex", tool_name=tool, tool_input={"command": line})

    assert ("Tenet's guard stopped this" in said) if denied else said == ""


def test_a_guard_that_fails_denies(hook, monkeypatch):
    monkeypatch.setenv("TENET_ROLE", "author")  # With no TENET_WORKTREE, the guard cannot work.
    hook("codex", code=2, tool_name="Bash", tool_input={"command": "ls"})


def test_a_patch_is_authorised_as_a_whole_once_and_only_by_the_user(hook, project):
    project.write({"one.txt": "Only here.", "two.txt": "Only here."})
    text = patch("*** Delete File: one.txt\n*** Delete File: two.txt")
    call = {"tool_name": "apply_patch", "tool_input": {"patchText": text}}
    reason = json.loads(hook("opencode", **call))["hookSpecificOutput"]["permissionDecisionReason"]
    typed = re.search(r"authorize \w+", reason)[0]
    assert "one.txt" in reason and "two.txt" in reason

    hook("codex", "UserPromptSubmit", prompt=typed, agent_id="subagent")
    project.env["CODEX_SESSION_ID"] = "s1"
    assert "started by an agent" in command(project, *typed.split(), code=2)
    assert typed in hook("opencode", **call)

    assert "Authorised" in hook("opencode", "UserPromptSubmit", prompt=typed)
    assert hook("opencode", **call) == "" and "deny" in hook("opencode", **call)
    assert not project.git("branch", "--list", "tenet-session/*")


def test_the_guards_own_files_are_guarded(hook, project):
    command(project, "sync")
    for name in (other_clis.HOOKS, other_clis.RULES, other_clis.PLUGIN):
        assert "deny" in hook("opencode", tool_name="write", tool_input={"filePath": name, "content": "{}"})


def test_the_policy_lifts_none_of_the_users_own_denials_in_opencode(project):
    policy = Policy(
        ask=("Bash(git push *)", "Bash(make:*)", "WebFetch"), deny=("mcp__db", "Bash(npm publish)")
    )
    theirs = {"web*": "deny", "bash": {"*": "allow", "git push -f *": "deny", "make *": "deny"}}
    project.write({"plugin.mjs": other_clis.opencode(project.root, policy)[other_clis.PLUGIN]})
    code = f"""const config = {{ permission: {json.dumps(theirs)} }}
        await (await (await import("./plugin.mjs")).Tenet({{}})).config(config)
        console.log(JSON.stringify(config.permission))"""

    said = subprocess.check_output(
        [needs.program("node"), "--input-type=module", "-e", code], cwd=project.root
    )

    rules = json.loads(said)
    assert "webfetch" not in rules and rules["db_*"] == "deny"
    assert list(rules["bash"].items()) == [
        ("*", "allow"),
        ("make *", "deny"),
        ("git push *", "ask"),
        ("git push -f *", "deny"),
        ("npm publish", "deny"),
    ]
