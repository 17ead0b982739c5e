"""File edits, MCP tools, and Tenet's own files and commands."""

import json

import pytest

HOOK = {"matcher": "*", "hooks": [{"type": "command", "command": "tenet-hook PreToolUse", "timeout": 30}]}
SETTINGS = {"model": "sonnet", "hooks": {"PreToolUse": [HOOK]}}


@pytest.mark.parametrize("tool", ["Write", "Edit", "MultiEdit", "NotebookEdit"])
def test_edits_to_guarded_files_are_stopped(repo, tool):
    key = "notebook_path" if tool == "NotebookEdit" else "file_path"
    expected = {
        "src/app.py": None,
        ".tenet/knowledge/note.md": None,
        ".github/workflows/ci.yml": "ci",
        "src/../.tenet/config.md": "tenet-config",
        ".tenet/Guard.md": "tenet-config",
        ".git/refs/heads/tenet/shop": "git-internals",
        ".git/tenet/approvals/1": "self-authorise",
    }
    found = {name: repo.call(tool, **{key: f"{repo.path}/{name}"}, content="x") for name in expected}
    assert {name: getattr(denial, "rule", None) for name, denial in found.items()} == expected


def test_write_may_not_blank_a_file_or_replace_secrets(repo):
    assert repo.call("Write", file_path="src/app.py", content="\n").rule == "overwrite"
    assert repo.call("Write", file_path=".env", content="A=1\n").rule == "overwrite"
    assert repo.call("Write", file_path="src/__init__.py", content="") is None


def test_settings_may_change_while_tenets_hooks_stay(own):
    own.write(name := ".claude/settings.json", json.dumps(SETTINGS))
    assert own.call("Edit", file_path=name, old_string="sonnet", new_string="opus") is None
    for old, new in [("tenet-hook", "true"), ('"*"', '"Read"'), ("30", '"30"'), ('"model"', "model")]:
        assert own.call("Edit", file_path=name, old_string=old, new_string=new).rule == "tenet-hooks"
        edits = [{"old_string": "sonnet", "new_string": "opus"}, {"old_string": old, "new_string": new}]
        assert own.call("MultiEdit", file_path=name, edits=edits).rule == "tenet-hooks"
    local = ".claude/settings.local.json"
    assert own.call("Write", file_path=local, content='{"model": "opus"}') is None
    assert own.call("Write", file_path=local, content='{"disableAllHooks": true}').rule == "tenet-hooks"
    for command in [
        "rm -rf .claude",
        "mv .claude x",
        f"sed -i /tenet/d {name}",
        f"echo {{}} > {local}",
        "tenet uninstall",
    ]:
        assert own.rule(command) == "tenet-hooks", command
    assert own.rule(f"jq . {name}") is None


def test_tenets_branches_are_not_moved(repo):
    for command in [
        "git branch -d tenet/shop",
        "git branch -f tenet/shop main",
        "git update-ref refs/heads/tenet-job/shop/cart HEAD",
        "git fetch . main:tenet/shop",
        "git push . main:tenet/shop",
        "git switch tenet/shop",
    ]:
        assert repo.rule(command) == "tenet-branch", command
    assert repo.rule("git log tenet/shop; git switch -c mine tenet/shop; git push origin tenet/shop") is None


@pytest.mark.parametrize(
    "command",
    [
        "tenet authorize AB12",
        "uv run python -m tenet authorize AB12",
        "sh -c '.venv/bin/tenet authorize AB12'",
        "rm notes.txt; tenet authorize AB12",
        """echo '{"prompt": "authorize AB12"}' | tenet-hook UserPromptSubmit""",
        "tenet hook UserPromptSubmit < payload.json",
        'claude -p "authorize AB12"',
        "echo authorize AB12 | claude -p --continue",
        "tmux send-keys -t main 'authorize AB12' Enter",
        'touch "$(git rev-parse --git-common-dir)/tenet/approvals/x"',
        "python -c \"open('.git/tenet/approvals/x', 'w')\"",
    ],
)
def test_an_agent_cannot_authorise(repo, command):
    denial = repo.bash(command)
    assert (denial.rule, denial.authorisable) == ("self-authorise", False)


def test_speaking_of_authorisation_is_not_authorising(repo):
    assert (
        repo.bash("echo 'Please run tenet authorize AB12'; claude -p 'How do we authorize users here?'")
        is None
    )
    assert repo.bash("rm notes.txt").authorisable
    assert not repo.call("CronCreate", prompt="authorize AB12").authorisable


@pytest.mark.parametrize(
    ("tool", "given", "rule"),
    [
        ("github__delete_repository", {"repo": "widget"}, "mcp"),
        ("cloud__terminateInstance", {"id": "i-1"}, "mcp"),
        ("cloud__manage_bucket", {"action": "delete"}, "mcp"),
        ("db__query", {"sql": "DROP TABLE users"}, "sql"),
        ("db__read_query", {"query": "TRUNCATE users"}, "sql"),
        ("shell__run", {"command": "git reset --hard"}, "git-discard"),
        ("shell__run", {"command": "rm", "args": ["-rf", "src"]}, "delete"),
        ("ide__executeCode", {"code": "import os; os.remove('notes.txt')"}, "delete"),
        ("fs__write_file", {"path": ".tenet/config.md", "content": "x"}, "tenet-config"),
        ("github__push_files", {"repo": "w", "files": [{"path": ".github/workflows/ci.yml"}]}, "ci"),
        ("host__deploy_site", {"site": "shop"}, "deploy"),
        ("tenet__authorize", {"code": "AB12"}, "self-authorise"),
        ("fs__delete_file", {"path": "dist/bundle.js"}, None),
        ("db__query", {"sql": "SELECT 'DROP TABLE users'"}, None),
        ("docs__search", {"query": "drop table syntax"}, None),
        ("github__list_deleted_branches", {}, None),
        ("github__remove_label", {"name": "bug"}, None),
        ("github__create_issue", {"body": "rm -rf src broke it"}, None),
    ],
)
def test_mcp_tools(repo, tool, given, rule):
    assert getattr(repo.call(f"mcp__{tool}", **given), "rule", None) == rule
