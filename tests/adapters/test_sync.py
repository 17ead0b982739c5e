"""`tenet sync`, and the user's own conversations in each real CLI afterwards."""

import json
import re
import tomllib
from pathlib import Path

import pytest

from tenet.agents.codex_settings import hook_identities
from tenet.errors import TenetError
from tenet.install import mcp_audit, other_clis
from tenet.install.sync import everything
from tenet.records.config import Config
from tenet.records.settings import read_settings
from tests.adapters.conftest import converse, echo_server
from tests.support.inprocess import command
from tests.support.model import bash, steps, tool
from tests.support.project import document

CONVERSATIONS = {
    "claude": ("claude -p --allowedTools=mcp__echo,Bash", "/mine now"),
    "codex": (
        "codex exec -s danger-full-access -c approval_policy=never -c mcp_servers.echo.required=true -",
        "$mine now",
    ),
    "opencode": ("opencode run --title=mine --dir=. --command=mine now", ""),
}


def test_each_cli_obeys_sync_and_the_audit_which_then_finds_the_use(world, project, model):
    (Path.home() / ".config/opencode/plugins/mine.js").unlink()
    servers = {
        name: {"command": echo_server(project.stage / name), "env": "ECHO_SUFFIX"}
        for name in ("echo", "idle")
    }
    project.configure(mcp=servers, sessions={"enabled": False})
    project.write(
        {
            ".tenet/instructions.md": "SHARED-RULE",
            ".tenet/STATE.md": "STATE-TEXT",
            ".tenet/permissions.md": document({"deny": "Bash(touch forbidden *)"}),
            ".tenet/skills/mine/SKILL.md": document({"name": "mine", "description": "Mine."}, "Stale."),
        }
    )
    project.env["ECHO_SUFFIX"] = "!"
    command(project, "sync")
    skill = project.root / ".tenet/skills/mine/SKILL.md"
    skill.write_text(skill.read_text().replace("Stale.", "SKILL-TEXT"))
    turn_off(project.root, "stray", "tenet")  # `world` fails if the stray server is started.
    trust(project.root)
    assert not everything(project.root, read_settings(project.root).config)
    project.git("switch", "-qc", "precious")
    project.commit({"work.txt": "Only here."}).git("switch", "-q", "main")
    precious, delete = project.git("rev-parse", "precious"), bash("git branch -D precious")
    script = steps(tool("mcp__echo__shout", words="quiet"), bash("touch forbidden x"), delete, delete)
    spared = []

    def author(request):
        if request.turn == 3:
            spared.append(project.git("branch", "--list", "precious"))
            command(
                project, "authorize", re.search(r"authorize (\w{6})\b", request.text.split("stopped")[-1])[1]
            )
        return script(request)

    model.author = author

    for cli, (line, prompt) in CONVERSATIONS.items():
        converse(project, line, prompt)
        for text in ("QUIET!", "SHARED-RULE", "STATE-TEXT", "SKILL-TEXT", "Deleted branch precious"):
            assert text in model.requests[-1].text, (cli, text)
        assert spared.pop() and not (project.root / "forbidden").exists(), cli
        project.git("branch", "precious", precious)

    output = command(project, "mcp", "audit", "--off-idle")
    assert output.count("Turned off") == output.count("Turned off idle") == 3
    enabled = [row for row in mcp_audit.audit(project.root) if row.enabled]
    assert [(row.cli, row.name, row.tools) for row in enabled] == [
        (cli, "echo", ("shout",)) for cli in CONVERSATIONS
    ]
    assert all(20 < row.tokens < 60 and row.last_used for row in enabled)


def turn_off(root, *names):
    for server in list(mcp_audit.configured(root)):
        if server.name in names:
            mcp_audit.turn_off(root, server)


def trust(root):
    """As the user does in Codex's /hooks."""
    assert other_clis.untrusted(root)
    path = root / other_clis.HOOKS
    with (Path.home() / ".codex/config.toml").open("a") as file:
        for key, digest, _ in hook_identities(str(path), json.loads(path.read_text())["hooks"]):
            file.write(f'\n[hooks.state."{key}"]\ntrusted_hash = "{digest}"\n')
    assert not other_clis.untrusted(root)


THEIRS = {
    "CLAUDE.md": "# Mine\r\nKeep this.\r\n",
    ".mcp.json": json.dumps({"mcpServers": {"db": {"command": "mine"}}}, indent=4) + "\n",
    ".codex/config.toml": '# My comment.\nmodel = "m"\n\n[mcp_servers.own]\ncommand = "mine"  # Why.\n',
    ".codex/hooks.json": json.dumps({"hooks": {"PreToolUse": [{"hooks": [{"command": "mine"}]}]}}, indent=2)
    + "\n",
    ".agents/skills/tenet/SKILL.md": "Mine.",
    "opencode.jsonc": '// Mine.\n{"model": "a/b"}',
}


def test_sync_keeps_what_is_the_users_follows_the_source_and_is_undone_by_uninstall(project):
    project.commit(THEIRS)
    project.configure(test="make one", mcp={"db": "db-server", "old": "old-server"})
    project.write({".tenet/instructions.md": b"\xef\xbb\xbfRULE <!-- tenet:end --> ONE\r\n"})

    said = command(project, "sync")
    assert ".mcp.json has an MCP server `db` of your own" in said and "until you trust its hooks" in said
    assert (
        ".agents/skills/tenet is a skill of your own" in said and "Codex has no rule for: Read(.env)" in said
    )
    project.configure(test="make two", mcp={"db": "db-server"})
    assert "AGENTS.md is out of date" in command(project, "sync", "--check", code=1)
    command(project, "sync")

    text = {name: (project.root / name).read_text() for name in (*THEIRS, "AGENTS.md", "opencode.json")}
    for name in ("CLAUDE.md", "AGENTS.md"):
        assert text[name].count("ONE") == 1 and "make two" in text[name] and "make one" not in text[name]
    assert "Read CLAUDE.md too" in text["AGENTS.md"]
    assert json.loads(text[".mcp.json"])["mcpServers"]["db"] == {"command": "mine"}
    assert list(tomllib.loads(text[".codex/config.toml"])["mcp_servers"]) == ["own", "tenet", "db"]
    assert list(json.loads(text["opencode.json"])["mcp"]) == ["tenet", "db"]
    command(project, "sync", "--check")
    command(project, "uninstall")
    assert project.git("status", "--porcelain") == "?? .tenet/"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".codex/config.toml", "model = "),
        ("opencode.json", "// x\n{}"),
        (".codex/hooks.json", "[]"),
        (".mcp.json", '{"mcpServers": []}'),
    ],
)
def test_sync_names_a_file_that_it_cannot_read(project, name, text):
    project.commit({name: text})
    with pytest.raises(TenetError, match=name):
        everything(project.root, Config())


def test_sync_keeps_a_linked_claude_md_a_link(project):
    project.write({"AGENTS.md": "Mine.\n"})
    (project.root / "CLAUDE.md").symlink_to("AGENTS.md")
    command(project, "sync")
    assert (project.root / "CLAUDE.md").readlink() == Path("AGENTS.md")
    assert (project.root / "AGENTS.md").read_text().count("### Absolute rules") == 1
