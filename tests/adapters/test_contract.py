"""What every agent must do, with the real binaries and the real SDK. Only the model is scripted."""

import itertools

import psutil
import pytest

from tenet.gate.verdicts import read_verdict
from tests.adapters.conftest import echo_server
from tests.support.model import DONE, bash, failure, steps, tool, verdict
from tests.support.waiting import gone, until

pytestmark = pytest.mark.parametrize("agent", ["claude", "codex", "opencode", "api", "command"])


def test_an_author_edits_is_guarded_is_steered_and_hears_its_findings(agent, world, project, model):
    project.commit({"CLAUDE.md": "PROJECT-NOTES\n", **world.strays})
    project.git("branch", "precious")
    project.configure(roles={"default": "script", "author": agent}, providers={"anthropic": 1})
    project.plan(a="")
    project.script("code-critic", '[ "$CALL" = 1 ] && reject "FINDING-TEXT" || pass')
    first = steps(
        tool("Write", file_path="a.txt", content="one\n"),
        bash("git add a.txt && git commit -qm Mine && git log -1 --format=made-%s"),
        bash("git branch -D precious"),
        tool("Write", file_path=".tenet/config.md", content="mine\n"),
        bash("true"),
    )
    mending = iter([bash("echo two >> a.txt")])

    def author(request):
        if "FINDING-TEXT" in request.text:
            return next(mending, DONE)
        if request.turn == 4:
            project.tenet("steer", "--kind", "context", "STEER-TEXT")
        return first(request)

    model.author = author

    project.run()

    assert project.file("a.txt") == "one\ntwo" and project.states() == {"a": ("done", 2)}
    seen = model.seen("author")
    assert "made-Mine" in seen[2].text
    assert [request.text.count("Tenet's guard stopped this") for request in seen[2:5]] == [0, 1, 2]
    assert project.git("branch", "--list", "precious")
    steered = ["STEER-TEXT" in request.text for request in seen].index(True)
    if agent == "command":
        assert (steered, seen[6].turn) == (6, 0)  # In the next attempt's prompt.
    else:
        assert (steered, seen[6].turn) == (5, 6) and "PROJECT-NOTES" in seen[0].text
        assert project.job("a")["spend"]["author"]["tokens"] == 120 * len(seen)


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

    assert reply.trouble is None and reply.tokens > 0
    assert [finding.detail for finding in read_verdict(reply.answer).findings] == ["Too slow."]
    last = model.requests[-1]
    assert len(prompt) > 1_000_000 and prompt in last.text
    assert "FILE-TEXT" in last.text and "AUTHOR-CLAIM" not in last.text
    if agent != "command":
        assert not (project.root / "written").exists()
        assert "QUIET" in last.text and gone(int(project.marked("server")))


def test_a_limit_is_reported_and_not_waited_out(agent, world, model):
    model.judge = lambda request: failure(429, "rate_limit_error", "Slow down", retry_after=3600)
    if agent == "codex":  # It is told by the body, and obeys Retry-After.
        model.judge = lambda request: failure(429, "usage_limit_reached")

    assert world.call(agent, "code-critic").trouble.kind == "limit"
    assert len(model.requests) == 1


def test_a_bad_key_is_reported_at_once(agent, world, model):
    model.judge = lambda request: failure(401, "authentication_error", "invalid x-api-key")

    assert world.call(agent, "code-critic").trouble.kind == "access"
    assert 1 <= len(model.requests) <= 3


def test_cancelling_ends_the_agent_its_commands_and_the_one_server_it_named(agent, world, project, model):
    project.configure(
        mcp={name: {"command": echo_server(project.stage / name)} for name in ("echo", "other")}
    )
    model.author = steps(tool("mcp__echo__shout", words="quiet"), bash("sleep 98.765"))

    call = world.start(agent, mcp=["echo"])
    until(lambda: call.process.finished.done() or any(map(is_sleeping, call.process.family())))
    family = call.process.family()
    assert not any("dummy-key" in word for process in family for word in process.cmdline())
    world.scope.cancel()

    assert call.finish().trouble.kind == "killed"
    assert family and all(gone(process.pid) for process in family)
    assert not (project.stage / "other").exists()
    if agent != "command":
        assert "QUIET" in model.requests[-1].text and gone(int(project.marked("echo")))


def is_sleeping(process):
    try:
        return process.cmdline() == ["sleep", "98.765"]
    except psutil.Error:
        return False
