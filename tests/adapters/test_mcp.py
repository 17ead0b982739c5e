"""`tenet mcp`, with the real clients."""

import json
import os

import anyio
from mcp import Client, StdioServerParameters

from tests.adapters.conftest import converse
from tests.planning.support import Planning
from tests.support.inprocess import command
from tests.support.model import steps, tool
from tests.support.waiting import until


def test_the_sdks_client_drives_every_tool(project):
    project.configure(max_attempts=1, final_reviews=0)
    project.plan(a="")
    project.script("code-critic", 'reject "FINDING-TEXT"')
    project.run(code=1)
    project.script("code-critic", "pass")
    Planning(project)
    server = StdioServerParameters(
        command="tenet", args=["mcp", "serve"], cwd=project.root, env={**os.environ, **project.env}
    )

    async def drive():
        async with Client(server) as client:

            async def call(name, /, fails=False, **given):
                result = await client.call_tool(name, given)
                assert result.is_error == fails, result.content
                return result.content[0].text

            tools = (await client.list_tools()).tools
            assert [found.name for found in tools] == [
                "plan",
                "check",
                "start",
                "status",
                "show",
                "steer",
                "retry",
                "recall",
                "remember",
            ]
            listed = [found.model_dump(by_alias=True, exclude_none=True) for found in tools]
            assert len(json.dumps(listed)) <= 6000
            draft = json.loads((await call("plan", goal="--a shop")).splitlines()[-1])
            given = {"name": draft["name"], "question": draft["question"]["id"], "answer": "-MY ANSWER"}
            assert given["question"] not in await call("plan", **given)
            assert "-MY ANSWER" in project.prompts("interviewer")[-1]
            assert "is valid: 1 job" in await call("check", plan="plan")
            assert "blocked" in await call("status")
            assert "FINDING-TEXT" in await call("show", job="a")
            assert "no job `--help`" in await call("show", fails=True, job="--help")
            assert "null byte" in await call("steer", fails=True, text="\0")
            await call("steer", text="--retire $(STEER-TEXT)", kind="context", jobs=["a"])
            assert "Saved .tenet/knowledge/" in await call("remember", text="--all $(zebras) graze")
            assert "an agent's word" in await call("recall", query="--zebra")
            await call("retry", job="a", hint="-HINT-TEXT")
            await call("start", plan="plan")

    anyio.run(drive)

    until(lambda: project.landed() == ["a"])
    assert all(
        text in project.prompts("author", "a")[-1] for text in ("--retire $(STEER-TEXT)", "-HINT-TEXT")
    )


def test_a_run_that_claude_code_starts_outlives_the_conversation(project, model):
    project.configure(roles={"default": "script"}, final_reviews=0)
    command(project, "init")
    project.plan(a="")
    project.script("author", "await go; work")
    model.author = steps(tool("mcp__tenet__start", plan="plan"), tool("mcp__tenet__status"))

    converse(project, "claude -p --allowedTools=mcp__tenet")

    try:
        assert "goes on as process" in model.requests[1].text and "0 of 1" in model.requests[2].text
        assert project.landed() == []
    finally:
        project.mark("go")
    until(lambda: project.landed() == ["a"])


def test_the_audit_shows_servers_that_it_cannot_measure(project):
    servers = {"dead": {"command": "false"}, "far": {"type": "http", "url": "http://127.0.0.1:1/"}}
    project.write({".mcp.json": json.dumps({"mcpServers": servers})})
    lines = command(project, "mcp", "audit").splitlines()
    assert "did not start" in lines[1] and "remote" in lines[2] and "not in 90 days" in lines[2]
