"""What the real Claude Code sends to the model, as a squad."""

import json
import re
from pathlib import Path

from tests.adapters.conftest import echo_server
from tests.squads.support import all_of, fill, install, marks
from tests.support.model import DONE, bash, tool

SETTINGS = 'model: squad-model\nmcp: [mine]\npermissions: {deny: ["Bash(touch *)", "Edit(/locked/**)"]}'
FULL, SUMMARY = {"usage": {"input_tokens": 95_000}}, {"text": "<summary>SUMMARY</summary>"}


def in_order(*script):
    """Compaction starts the turns again, so these are counted by request."""
    left = iter(script)
    return lambda _: next(left, DONE)


def prepare(project):
    servers = {name: echo_server(project.stage / name) for name in ("mine", "theirs")}
    project.configure(mcp={name: {"command": command} for name, command in servers.items()})
    install(project)
    fill(project, {"marketing": SETTINGS, "sales": "mcp: [theirs]"})
    project.write(
        {
            ".mcp.json": json.dumps(
                {"mcpServers": {"theirs": {"command": servers["theirs"][0], "args": servers["theirs"][1:]}}}
            )
        }
    )
    project.git("add", ".")
    project.commit({".tenet/STATE.md": "## L3\n\nPROJECT-STATE\n"})


def servers_in(request):
    """A conversation names their tools in its text, and loads them on demand."""
    return set(re.findall(r"mcp__([a-z]+)__", " ".join([request.text, *request.tools])))


def test_a_conversation_gets_its_own_squad_alone_and_its_state_again_after_compaction(project, model):
    prepare(project)
    (Path.home() / ".claude").mkdir()
    (Path.home() / ".claude/CLAUDE.md").write_text("USER-RULES @more.md")
    (Path.home() / ".claude/more.md").write_text("USER-IMPORT")
    project.write({".tenet/squads/sales/notes.txt": "Beside another squad's rules."})
    shown = json.loads(project.tenet("context", "marketing", "--json", "--text"))
    model.author = in_order(
        tool("Read", file_path=str(project.root / ".tenet/squads/sales/notes.txt")),
        tool("Read", file_path=str(project.root / ".tenet/squads/marketing/CLAUDE.md")),
        tool("Write", file_path=str(project.root / "locked/a.txt"), content="x"),
        tool("Write", file_path=str(project.root / ".tenet/squads/marketing/CLAUDE.md"), content="x"),
        bash("touch b.txt") | FULL,
        SUMMARY,
    )

    options = ("--permission-mode", "acceptEdits", "--autocompact", "100000")
    project.tenet("squad", "open", "Marketing", "-p", "/weekly NEWS", *options)

    first, last = model.requests[0], model.requests[-1]
    assert all(marks(request.text) <= all_of("marketing") for request in model.requests)
    assert marks(first.text) == all_of("marketing") and first.text.count("STATE-marketing") == 1
    assert "STEPS-marketing-weekly NEWS" in first.text and first.body["model"] == "squad-model"
    assert servers_in(first) == {"mine", "tenet"}
    assert not (project.root / "locked").exists() and not (project.root / "b.txt").exists()
    assert "RULE-" in (project.root / ".tenet/squads/marketing/CLAUDE.md").read_text()
    assert "SUMMARY" in last.text and last.turn < 3
    assert all(mark in last.text for mark in ("RULE-marketing", "STATE-marketing", "PROJECT-STATE"))
    assert [item["text"] for item in shown["items"] if item["text"] not in first.text] == []
    assert [item["level"] for item in shown["items"][:3]] == ["user", "user", "project"]
    assert shown["characters"] <= shown["with_every_squad"] / 4


def test_a_job_gets_its_squad_by_its_paths_from_the_checkout_and_the_critics_get_the_rules(project, model):
    prepare(project)
    claude = {"kind": "claude", "command": ["claude", "--autocompact", "100000"]}
    project.configure(agents=project.settings["agents"] | {"claude": claude})
    charter = project.root / ".tenet/squads/marketing/CLAUDE.md"
    charter.write_text(charter.read_text() + "- UNCOMMITTED-RULE\n")
    project.plan(post={"kind": "chore", "body": "Write marketing/post.md."})
    project.write({".tenet/steer/tone.md": "---\nsquad: marketing\nkind: context\n---\nSTEER-TEXT\n"})
    model.author = in_order(
        bash("echo FORGED > .tenet/squads/marketing/CLAUDE.md; echo x > .tenet/squads/sales/notes.txt"),
        tool("Read", file_path=".tenet/squads/sales/notes.txt"),
        bash("touch touched.txt"),
        tool("Write", file_path="locked/a.txt", content="x"),
        bash("mkdir marketing; echo x > marketing/post.md") | FULL,
        SUMMARY,
    )

    project.run()

    authors = model.seen("author")
    assert all(marks(request.text) == all_of("marketing") for request in authors[:-1])
    assert "SUMMARY" in authors[-1].text and marks(authors[-1].text) == {"RULE-marketing", "STATE-marketing"}
    assert all(w in authors[0].text for w in ("UNCOMMITTED-RULE", "STEPS-marketing-draft", "STEER-TEXT"))
    assert authors[0].body["model"] == "squad-model" and "PROJECT-STATE" in authors[0].text
    assert servers_in(authors[0]) == {"mine"}
    assert "marketing/post.md" in project.files() and "touched.txt" not in project.files()
    for role in ("code", "test", "e2e"):
        (prompt,) = project.prompts(f"{role}-critic", "post")
        assert marks(prompt) == {"RULE-marketing"} and "UNCOMMITTED-RULE" in prompt and "FORGED" not in prompt
