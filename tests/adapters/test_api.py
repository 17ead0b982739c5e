"""The API agent's loop and tools."""

import os
import subprocess
import sys

import pytest

from tenet.agents.api import history
from tenet.agents.api.tools import MAX_RESULT, Bash, Edit, Glob, Grep, Read, Refused, Write
from tests.support.model import DONE, bash, failure, tool

FULL = failure(400, "invalid_request_error", "prompt is too long: 250000 tokens > 200000 maximum")


def test_it_survives_bad_calls_and_a_full_context_and_can_be_resumed(world, model):
    script = [
        tool("Edit", file_path="README.md"),
        bash('echo "key=$ANTHROPIC_API_KEY."; seq 5000'),
        FULL,
        DONE,
        FULL,
        FULL,
    ]
    model.author = lambda request: script[len(model.requests) - 1]

    first = world.call("api", prompt="SHARED\n# Your role: author\nTHE-TASK")
    second = world.call("api", prompt="FINDINGS", session=first.session)

    _, refused, full, after, resumed, last = model.requests
    assert "missing required field `old_string`" in refused.text
    assert "key=." in full.text and "\n2500\n" in full.text
    assert first.trouble is None and first.tokens == 3 * 120
    assert "\n2500\n" not in after.text and all(
        s in after.text for s in ("THE-TASK", "seq 5000", "became full")
    )
    assert resumed.turn == 1 and "FINDINGS" in resumed.text
    assert (
        "FINDINGS" in last.text and last.text.count("became full") == 1 and second.trouble.kind == "overflow"
    )
    cached = [b for m in full.body["messages"] for b in m["content"] if "cache_control" in b]
    assert [block.get("text", block["type"]) for block in cached] == ["SHARED", "tool_result"]
    assert full.body["stream"] is True


def test_a_conversation_that_was_killed_in_a_tool_call_is_mended():
    call = {"type": "tool_use", "id": "t1", "name": "Bash", "input": {}}
    (result,) = history.mended([{"role": "assistant", "content": [call]}])[1]["content"]
    assert (result["tool_use_id"], result["is_error"]) == ("t1", True)


def test_the_runner_does_not_import_the_sdk():
    code = "import sys, tenet.engine.service; print([m for m in ('anthropic', 'mcp') if m in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_files_are_read_searched_and_edited_as_they_are(project, monkeypatch):
    monkeypatch.chdir(project.root)
    project.write(
        {"a/crlf.txt": b"\xef\xbb\xbfone\r\ntwo \xff\r\none\r\n", ".gitignore": "b/", "b/x.txt": "one"}
    )

    Edit("a/crlf.txt", "one\ntwo", "1\n2").run()
    Write("new/é.txt", "one\n" * 3).run()

    assert (project.root / "a/crlf.txt").read_bytes() == b"\xef\xbb\xbf1\r\n2 \xff\r\none\r\n"
    assert sorted(Glob("**/*.txt").run().split()) == ["a/crlf.txt", "new/é.txt"]
    assert Grep("-x|on+e", "a").run().strip() == "a/crlf.txt:3:one"
    assert Read("new/é.txt", 2, 1).run() == "2\tone\n[There is more: read on with offset 3.]"
    assert len(Bash("seq 1000000").run()) < MAX_RESULT and Bash("seq 5000").run().split()[-2:] == [
        "4999",
        "5000",
    ]


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (Read("../stage/agent"), "outside"),
        (Read("link"), "outside"),
        (Write("../x", ""), "outside"),
        (Grep("x", ".."), "outside"),
        (Read("pipe"), "not a file"),
        (Edit("README.md", "absent", ""), "0 times"),
        (Bash("echo no; exit 3"), "no\n\nExit status 3."),
        (Bash("sleep 600", 1), "Ended after 1 s."),
    ],
)
def test_what_the_tools_refuse(call, said, project, monkeypatch):
    monkeypatch.chdir(project.root)
    (project.root / "link").symlink_to(project.stage / "agent")
    os.mkfifo("pipe")
    with pytest.raises(Refused) as raised:
        call.run()
    assert said in str(raised.value)
