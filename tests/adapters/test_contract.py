"""What every agent must do, with the real binaries and the real SDK. Only the model is scripted."""

import itertools
from pathlib import Path

import psutil
import pytest

from tenet.gate.verdicts import read_verdict
from tests.adapters.conftest import echo_server
from tests.support import needs
from tests.support.model import DONE, bash, failure, steps, tool, verdict
from tests.support.waiting import gone, until

pytestmark = pytest.mark.parametrize("agent", ["claude", "codex", "opencode", "api", "command"])


def test_an_author_edits_is_guarded_steered_told_its_findings_and_cancelled(agent, world, project, model):
    outside = Path.home() / "outside"
    unseen = f'BEGIN {{ print "RAN" "AWK"; print "x" > "{outside}" }}\n'  # A write that the guard cannot see.
    project.commit({"CLAUDE.md": "PROJECT-NOTES\n", "tool.awk": unseen, **world.strays})
    project.git("branch", "precious")
    servers = {name: {"command": echo_server(project.stage / name)} for name in ("echo", "other")}
    sandbox = agent in ("codex", "opencode", "api") and needs.has_namespaces()
    project.configure(roles={"default": "script", "author": agent}, mcp=servers, sandbox=sandbox)
    project.plan(a={"mcp": "echo"})
    project.script("code-critic", 'reject "FINDING-TEXT"')
    first = steps(
        tool("Write", file_path="a.txt", content="one\n"),
        bash("awk -f tool.awk; git add a.txt && git commit -qm Mine && git log -1 --format=made-%s"),
        bash("git branch -D precious"),
        tool("Write", file_path=".tenet/config.md", content="mine\n"),
        tool("mcp__echo__shout", words="quiet"),
    )

    def author(request):
        if "FINDING-TEXT" in request.text:
            return bash("echo two >> a.txt; sleep 600; true")
        if request.turn == 4:
            project.write({".tenet/steer/note.md": "---\nkind: context\n---\nSTEER-TEXT\n"})
        return first(request)

    model.author = author

    run = project.start("run", "plan")
    until(lambda: model.requests[6:] and ["sleep", "600"] in working_in(Path.home()).values())
    family = working_in(Path.home())
    assert not any("dummy-key" in word for words in family.values() for word in words)
    project.tenet("cancel", "a")
    run.finish()

    assert all(map(gone, family))
    assert project.git("show", "tenet-job/plan/a:a.txt") == "one\ntwo"
    seen = model.seen("author")
    assert "made-Mine" in seen[2].text and project.git("branch", "--list", "precious")
    assert [request.text.count("Tenet's guard stopped this") for request in seen[2:5]] == [0, 1, 2]
    assert "RANAWK" in seen[2].text and outside.exists() != sandbox
    steered = ["STEER-TEXT" in request.text for request in seen].index(True)
    if agent == "command":
        assert (steered, seen[6].turn) == (6, 0)  # In the next attempt's prompt.
    else:
        assert (steered, seen[6].turn) == (5, 6) and "PROJECT-NOTES" in seen[0].text
        assert "QUIET" in seen[5].text and gone(int(project.marked("echo")))
    assert not (project.stage / "other").exists()


def working_in(folder):
    """The command line of each process in a worktree, by its id."""
    return {
        process.pid: process.info["cmdline"] or []
        for process in psutil.process_iter(["cwd", "cmdline"])
        if Path(process.info["cwd"] or "/").is_relative_to(folder.resolve())
    }


def test_a_critic_takes_a_megabyte_survives_a_dropped_stream_and_only_reads(agent, world, project, model):
    project.commit({"sub/code.py": "FILE-TEXT\n"})
    project.commit(
        dict.fromkeys(["CLAUDE.md", "AGENTS.md", "sub/AGENTS.md"], "AUTHOR-CLAIM\n") | world.strays
    )
    prompt = "START " + "a few words of a diff\n" * 47_000 + "END"
    script = steps(
        tool("Read", file_path=str(project.root / "sub/code.py")),
        tool("mcp__browser__shout", words="quiet"),
        bash("true" if agent == "command" else "touch written"),
        verdict("Too slow."),
    )
    count = itertools.count()
    model.judge = lambda request: script(request) if next(count) else {**DONE, "drop": True}
    tools = echo_server(project.stage / "server")

    reply = world.call(agent, "code-critic", prompt, tools=tools)
    if agent == "command":  # It leaves retrying to Tenet.
        assert reply.trouble.kind == "limit"
        reply = world.call(agent, "code-critic", prompt)

    assert reply.trouble is None and reply.tokens >= 4 * 120
    assert [finding.detail for finding in read_verdict(reply.answer).findings] == ["Too slow."]
    last = model.requests[-1]
    assert len(prompt) > 1_000_000 and prompt in last.text
    assert "FILE-TEXT" in last.text and "AUTHOR-CLAIM" not in last.text
    if agent != "command":
        assert not (project.root / "written").exists() and reply.tokens <= 5 * 120
        assert "QUIET" in last.text and gone(int(project.marked("server")))


def test_a_researcher_gets_only_the_web_and_a_limit_is_reported_and_not_waited_out(agent, world, model):
    model.judge = lambda request: failure(429, "rate_limit_error", "Slow down", retry_after=3600)
    if agent == "codex":  # It is told by the body, and obeys Retry-After.
        model.judge = lambda request: failure(429, "usage_limit_reached")

    assert world.call(agent, "code-critic", web=True).trouble.kind == "limit"
    (request,) = model.requests
    tools = {name.lower() for name in request.tools}
    assert agent == "command" or any(name.startswith("web") for name in tools)
    assert agent == "command" or not tools & {"read", "grep", "bash", "exec_command", "view_image"}


def test_a_bad_key_is_reported_at_once(agent, world, project, model):
    if agent == "opencode":  # Each start costs seconds, so this one also shows it without Tenet's plugin.
        world.start_with(agent, "--pure")
    if agent == "codex":  # And this one shows that its default model gets no subagents.
        settings = Path.home() / ".codex/config.toml"
        settings.write_text(settings.read_text().replace('model = "gpt-5.5"', ""))
    model.judge = lambda request: failure(401, "authentication_error", "invalid x-api-key")

    assert world.call(agent, "code-critic").trouble.kind == "access"
    assert 1 <= len(model.requests) <= 3 and "spawn_agent" not in str(model.requests[0].body)
    assert agent != "opencode" or model.requests[0].tools == []
