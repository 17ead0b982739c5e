"""`tenet mcp` and `tenet sync`, with the real clients."""

import json
import os
import subprocess
import tomllib
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters

from tenet.errors import TenetError
from tenet.install import mcp_audit
from tenet.install.sync import everything
from tenet.records.config import Config
from tenet.records.settings import read_settings
from tests.adapters.conftest import echo_server
from tests.support.model import steps, tool
from tests.support.waiting import until

CONVERSATIONS = {
    "claude": "claude -p --allowedTools=mcp__tenet,mcp__echo",
    "codex": "codex exec -c mcp_servers.echo.required=true"
    " -c mcp_servers.echo.default_tools_approval_mode=approve -",
    "opencode": "opencode run --title=mine --pure --dir=.",
}


def converse(cli, project):
    env = {**os.environ, **project.env, "PWD": str(project.root)}
    subprocess.run(CONVERSATIONS[cli].split(), input=b"Go.", cwd=project.root, env=env, check=True)


def test_the_sdks_client_drives_every_tool(project):
    project.configure(max_attempts=1, final_reviews=0)
    project.plan(a="")
    project.script("code-critic", 'reject "FINDING-TEXT"')
    project.run(code=1)
    project.script("code-critic", "pass")
    server = StdioServerParameters(
        command="tenet", args=["mcp", "serve"], cwd=project.root, env={**os.environ, **project.env}
    )

    async def drive():
        async with Client(server) as client:

            async def call(name, fails=False, **given):
                result = await client.call_tool(name, given)
                assert result.is_error == fails, result.content
                return result.content[0].text

            tools = (await client.list_tools()).tools
            assert [found.name for found in tools] == ["check", "start", "status", "show", "steer", "retry"]
            listed = [found.model_dump(by_alias=True, exclude_none=True) for found in tools]
            assert len(json.dumps(listed)) <= 6000
            assert "is valid: 1 job" in await call("check", plan="plan")
            assert "blocked" in await call("status")
            assert "FINDING-TEXT" in await call("show", job="a")
            assert "no job `--help`" in await call("show", fails=True, job="--help")
            assert "null byte" in await call("steer", fails=True, text="\0")
            await call("steer", text="--retire $(STEER-TEXT)", kind="context", jobs=["a"])
            await call("retry", job="a", hint="-HINT-TEXT")
            await call("start", plan="plan")

    anyio.run(drive)

    until(lambda: project.landed() == ["a"])
    assert all(
        text in project.prompts("author", "a")[-1] for text in ("--retire $(STEER-TEXT)", "-HINT-TEXT")
    )


def test_a_run_that_claude_code_starts_outlives_the_conversation(project, model):
    project.configure(roles={"default": "script"}, final_reviews=0)
    project.tenet("init", "--yes")
    project.plan(a="")
    project.script("author", "await go; work")
    model.author = steps(tool("mcp__tenet__start", plan="plan"), tool("mcp__tenet__status"))

    converse("claude", project)

    try:
        assert "goes on as process" in model.requests[1].text and "0 of 1" in model.requests[2].text
        assert project.landed() == []
    finally:
        project.mark("go")
    until(lambda: project.landed() == ["a"])


def test_each_cli_obeys_sync_and_the_audit_which_then_finds_the_use(world, project, model):
    (Path.home() / ".config/opencode/plugins/mine.js").unlink()
    servers = {
        name: {"command": echo_server(project.stage / name), "env": "ECHO_SUFFIX"}
        for name in ("echo", "idle")
    }
    project.configure(mcp=servers)
    project.write({".tenet/instructions.md": "SHARED-RULE"})
    project.env["ECHO_SUFFIX"] = "!"
    project.tenet("sync")
    turn_off(project.root, "stray", "tenet")  # `world` fails if the stray server is started.
    assert not everything(project.root, read_settings(project.root).config)
    model.author = steps(tool("mcp__echo__shout", words="quiet"))

    for cli in CONVERSATIONS:
        converse(cli, project)
        assert "QUIET!" in model.requests[-1].text and "SHARED-RULE" in model.requests[-1].text, cli

    output = project.tenet("mcp", "audit", "--off-idle")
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


def test_the_audit_shows_servers_that_it_cannot_measure(project):
    servers = {"dead": {"command": "false"}, "far": {"type": "http", "url": "http://127.0.0.1:1/"}}
    project.write({".mcp.json": json.dumps({"mcpServers": servers})})
    lines = project.tenet("mcp", "audit").splitlines()
    assert "did not start" in lines[1] and "remote" in lines[2] and "not in 90 days" in lines[2]


THEIRS = {
    "CLAUDE.md": "# Mine\r\nKeep this.\r\n",
    ".mcp.json": json.dumps({"mcpServers": {"db": {"command": "mine"}}}, indent=4) + "\n",
    ".codex/config.toml": '# My comment.\nmodel = "m"\n\n[mcp_servers.own]\ncommand = "mine"  # Why.\n',
    "opencode.jsonc": '// Mine.\n{"model": "a/b"}',
}


def test_sync_keeps_what_is_the_users_follows_the_source_and_is_undone_by_uninstall(project):
    project.commit(THEIRS)
    project.configure(test="make one", mcp={"db": "db-server", "old": "old-server"})
    project.write({".tenet/instructions.md": b"\xef\xbb\xbfRULE <!-- tenet:end --> ONE\r\n"})

    assert ".mcp.json has an MCP server `db` of your own" in project.tenet("sync")
    project.configure(test="make two", mcp={"db": "db-server"})
    assert "AGENTS.md is out of date" in project.tenet("sync", "--check", code=1)
    project.tenet("sync")

    text = {name: (project.root / name).read_text() for name in (*THEIRS, "AGENTS.md", "opencode.json")}
    for name in ("CLAUDE.md", "AGENTS.md"):
        assert text[name].count("ONE") == 1 and "make two" in text[name] and "make one" not in text[name]
    assert "Read CLAUDE.md too" in text["AGENTS.md"]
    assert json.loads(text[".mcp.json"])["mcpServers"]["db"] == {"command": "mine"}
    assert list(tomllib.loads(text[".codex/config.toml"])["mcp_servers"]) == ["own", "tenet", "db"]
    assert list(json.loads(text["opencode.json"])["mcp"]) == ["tenet", "db"]
    project.tenet("sync", "--check")
    project.tenet("uninstall")
    assert project.git("status", "--porcelain") == "?? .tenet/"


@pytest.mark.parametrize(
    ("name", "text"),
    [(".codex/config.toml", "model = "), ("opencode.json", "// x\n{}"), (".mcp.json", '{"mcpServers": []}')],
)
def test_sync_names_a_file_that_it_cannot_read(project, name, text):
    project.commit({name: text})
    with pytest.raises(TenetError, match=name):
        everything(project.root, Config())


def test_sync_keeps_a_linked_claude_md_a_link(project):
    project.write({"AGENTS.md": "Mine.\n"})
    (project.root / "CLAUDE.md").symlink_to("AGENTS.md")
    project.tenet("sync")
    assert (project.root / "CLAUDE.md").readlink() == Path("AGENTS.md")
    assert (project.root / "AGENTS.md").read_text().count("### Absolute rules") == 1
