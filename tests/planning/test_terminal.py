"""One sentence to a landed run: a real terminal, the real Claude Code, a real browser, a scripted model."""

import os

import pexpect
import pytest

from tests.e2e.support import chromium
from tests.planning import shop
from tests.support.model import DONE, bash, tool, verdict

PHASES = {"overview": "learn", "open_topics": "judge", "recommended": "question", "sources": "research"}
PHASES |= {"parts": "architecture", "mockups": "mockups", "harness": "spec", "due": "jobs"}
TOOLS = {"Bash", "Edit", "Write", "Read", "WebFetch", "WebSearch"}


def script(model):
    """Tells the phases apart by the schema that each sends. Returns their requests, as they come."""
    answers, seen = shop.answers(), {}

    def judge(request):
        schema = next(t for t in request.body["tools"] if t["name"] == "StructuredOutput")["input_schema"]
        phases = [phase for key, phase in PHASES.items() if key in schema["properties"]]
        if not phases:
            return verdict()
        seen.setdefault(phases[-1], []).append(request)
        return tool("StructuredOutput", **answers[phases[-1]].pop(0))

    model.judge = judge
    model.author = lambda request: DONE if request.turn else bash(shop.WORK[request.job])
    return answers, seen


def converse(project, *exchanges):
    env = {**os.environ, **project.env, "TERM": "xterm", "DISPLAY": "", "WAYLAND_DISPLAY": ""}
    with pexpect.spawn(
        "tenet", ["new", shop.GOAL], cwd=project.root, env=env, encoding="utf-8", timeout=60
    ) as tty:
        for heard, prompt, said in exchanges:
            tty.expect_exact(heard)
            tty.expect_exact(prompt)
            tty.sendline(said)
        tty.expect(pexpect.EOF)
    assert tty.exitstatus == 0, tty.before
    return tty.before


@pytest.mark.parametrize("existing", [False, True], ids=["empty", "existing"])
def test_one_sentence_becomes_a_landed_run(project, model, existing):
    chromium()
    project.configure(
        roles={"default": "script", **dict.fromkeys(("interviewer", "designer", "planner"), "claude")}
    )
    answers, seen = script(model)
    for name, line in shop.WORK.items():
        project.script(f"author.{name}", line)
    if existing:
        project.commit(
            {
                "teas.py": "TEAS = []\n",
                "tests/__init__.py": "",
                "tests/test_teas.py": shop.unit_test("teas", "teas.TEAS", "[]"),
            }
        )
        project.configure(test=answers["spec"][0]["harness"].pop("test"))
        jobs = answers["jobs"][0]["jobs"][1:]
        answers["jobs"][0] |= {"bootstrap": "", "jobs": [j | {"needs": j["needs"][1:]} for j in jobs]}
        answers["spec"][0]["scenarios"][0] |= {"steps": [{"get": "/"}], "never": [{"output": "2 items"}]}
        del answers["judge"][1]
    before = project.git("status", "--porcelain")

    ending = converse(
        project,
        ("does this stop at the cart?", "> ", ""),
        *[("Where is the cart kept?", "> ", "In the browser, même hors ligne")] * (not existing),
        ("Which of the mockups", "> ", "b"),
        ("Approval", "> ", "approve"),
        ("The plan is in", "Run it now?", "y"),
    )

    assert project.landed(shop.NAME) == ["start", "prices", "page"][existing:], ending
    files, run = project.files(shop.NAME), f".tenet/runs/{shop.NAME}"
    assert "flowchart LR" in project.file(f"{run}/visuals/architecture.md", shop.NAME)
    assert "Scenario \\`add-to-cart\\` passed" in project.file(f"{run}/reviews/page.md", shop.NAME)
    assert (".tenet/project/testing.md" in files) == existing == ("learn" in seen)
    assert "Stop at the cart, with no payment" in seen["spec"][0].text
    for role in ("author", "e2e-critic"):
        assert "Order tea" in project.prompts(role, "page")[0]
        assert "Order tea" not in project.prompts(role, "prices")[0]
    assert TOOLS & set(seen["jobs"][0].tools) == {"Read"}
    if existing:
        assert "The testing of the teas." in seen["question"][0].text
        assert "The testing of the teas." in project.prompts("author", "page")[0]
    else:
        assert "même hors ligne" in project.file(f"{run}/interview.md", shop.NAME)
        assert TOOLS & set(seen["research"][0].tools) == {"WebFetch", "WebSearch"}
    assert project.git("status", "--porcelain") == before
