"""`tenet new` with a `command` agent and no terminal."""

import re

from tests.e2e.support import chromium
from tests.planning import shop
from tests.support.waiting import gone, until

CLEAR = [shop.judgement(9)]


def test_each_answer_is_taken_once_and_only_the_version_shown_is_approved(project, planning):
    first = planning.step()["question"]
    assert (first["id"], first["recommended"]) == ("q1", "Stop at the cart, with no payment")
    assert "goal: What is sold?" in planning.prompt("question")
    for _ in range(2):
        assert planning.step("q1", "B, in euros")["question"]["id"] == "q2"
    shown = planning.step("q2", "/done")["question"]["id"]
    assert re.search(r"(?s)B: Pay by card.*wrote:\s+B, in euros", planning.prompt("spec"))
    assert "topics not settled: data" in planning.text("interview.md")
    assert "has not been approved" in project.run(shop.NAME, code=2)

    (planning.folder / "spec.md").write_text(planning.text("spec.md") + "\nNo cookies.\n")
    assert "has changed since" in planning.new("--answer", shown, "approve", code=2)
    edited = planning.step()["question"]["id"]
    assert planning.step(edited, "")["state"] == "waiting"
    rewritten = planning.step(edited, "change: sell coffee too")["question"]["id"]
    assert all(words in planning.prompt("spec", 2) for words in ("sell coffee too", "No cookies."))
    assert "No cookies." in planning.text(".planning/version-1/spec.md")
    assert planning.step(rewritten, "approve", code=0)["next"] == f"tenet run {shop.FOLDER}"

    (planning.folder / "jobs/more.md").write_text("More.")
    assert "has changed since it was approved" in project.run(shop.FOLDER, code=2)


def test_killed_in_every_phase_it_repeats_no_finished_call(project, planning):
    chromium()
    project.commit({"teas.py": ""})
    planning.says(**shop.answers())
    phases = ["learn", "judge", "question", "research", "architecture", "mockups", "spec", "jobs"]
    for phase in phases:
        planning.says(**{phase: ["never printed", *shop.answers()[phase]]})
        planning.before(phase, 1, f"mark in-{phase} $$; sleep 600")
    project.write({".tenet/knowledge/known.md": f"NOTE-TEXT about: {shop.GOAL}"})
    status = project.git("status", "--porcelain")
    for phase in phases:
        started = project.start("new", shop.GOAL, "--yes")
        agent = int(project.marked(f"in-{phase}"))
        if phase == "learn":
            assert "Another `tenet new`" in planning.new(code=2)
        started.kill()
        until(lambda agent=agent: gone(agent))
    planning.new("--yes")

    whole = ["learn", "judge", "question", "judge", "research", "question", "judge", *phases[4:]]
    assert sorted(planning.asked) == sorted([*whole, *phases])
    assert planning.text("interview.md").count("Assumed: ") == 2
    assert "- Not asked: Where is the cart kept? In the browser" in planning.text("spec.md")
    assert "mockup: mockups/a.html" in planning.text("visuals/design.md")
    assert "NOTE-TEXT" in planning.prompt("question", 2) and "NOTE-TEXT" not in planning.prompt("research", 2)
    (note,) = project.root.glob(".tenet/knowledge/research-*")
    assert "<https://example.org/quotas>" in note.read_text()
    assert "About 5 MiB" in planning.prompt("spec", 2)
    assert (project.stage / "saw.research").read_text().split() == [".git"]
    assert project.git("status", "--porcelain") == status
    assert len(project.git("worktree", "list").splitlines()) == 1


def test_faulty_answers_go_back_with_their_errors(planning):
    def jobs(**changes):
        good = shop.answer("jobs")
        return good | {"jobs": [job | changes.get(job["id"], {}) for job in good["jobs"]]}

    story = shop.answer("spec")["scenarios"][0] | {"steps": [{"clack": "Add"}]}
    asked = shop.answer("question")
    planning.says(
        judge=["I think it is clear.", shop.judgement(11), *[shop.judgement(3)] * 2, *CLEAR],
        question=[asked, asked, shop.question("Which teas?", topic="Scope", alternatives="Black")],
        research=[{}],
        architecture=[
            shop.answer("architecture", links=[{"source": "Page", "target": "Bank"}]),
            shop.answer("architecture", ui=False),
        ],
        spec=[shop.answer("spec", scenarios=[story]), shop.answer("spec", harness={}), shop.answer("spec")],
        jobs=[
            jobs(start={"needs": ["page"]}),
            jobs(prices={"covers": []}),
            jobs(prices={"depends_on": ["start"]}),
            jobs(prices={"needs": []}),
            jobs(),
        ],
    )

    refusal = planning.new("--yes", code=1)
    assert "asked 3 times" in refusal and "depends_on" in refusal
    assert not (planning.folder / "jobs").exists()
    planning.new("--yes")

    for phase, call, error in [
        ("judge", 2, "it holds no JSON object"),
        ("judge", 3, "<= 10"),
        ("question", 3, "already been answered"),
        ("architecture", 2, "`Bank`, which is not a part"),
        ("spec", 2, "unknown step `clack`"),
        ("spec", 3, "no test command"),
        ("spec", 3, "`harness.serve` is empty"),
        ("jobs", 2, "is in a cycle"),
        ("jobs", 3, "No job covers: R1"),
        ("jobs", 4, "unknown key `jobs.depends_on`"),
        ("jobs", 5, "must need it: prices"),
    ]:
        assert error in planning.prompt(phase, call).partition("could not be used")[2]
    assert planning.asked.count("spec") == 3


def test_bad_mockups_go_back_and_a_change_is_redrawn(planning):
    chromium()
    bad = [
        shop.mockup("Unseen", "<p style='color:#fff'>White words on a white page, many of them</p>"),
        shop.mockup("Linked", shop.LIST + "<img src=tea.png>"),
        shop.mockup("Broken", shop.STORY + "<script>pour()</script>"),
        shop.mockup("Green", shop.GRID),
        shop.mockup("Red", shop.GRID.replace("#14532d", "#7f1d1d").replace("#86c99a", "#e88")),
    ]
    good, _ = shop.answers()["mockups"]
    redrawn = {"mockups": [shop.mockup("<b>Blue</b>", shop.GRID.replace("#14532d", "#1e3a8a"))]}
    planning.says(
        judge=CLEAR,
        architecture=[shop.answer("architecture")],
        mockups=[{"mockups": good["mockups"][:2]}, {"mockups": bad}, good, redrawn],
    )

    assert len(planning.step()["question"]["options"]) == 3
    assert "at least 3" in planning.prompt("mockups", 2)
    for error in (
        "`Unseen` renders blank",
        "`Linked` is not self-contained: it loads tea.png",
        "`Broken` fails in a browser: pour is not defined",
        "`Green` and `Red` have the same layout",
    ):
        assert error in planning.prompt("mockups", 3)
    assert planning.step("mockups-1", "A, but in blue")["question"]["recommended"].startswith("<b>Blue")
    assert "A, but in blue" in planning.prompt("mockups", 4) and "#14532d" in planning.prompt("mockups", 4)
    page = planning.text("visuals/index.html")
    assert re.findall(r'<img src="mockups/(\w)\.png', page) == list("dabc") and "<b>Blue" not in page
    planning.step("mockups-2", "Mockup D.")
    assert "#1e3a8a" in planning.prompt("spec") and "A, but in blue" in planning.text("visuals/design.md")


def test_a_brief_is_planned_without_its_secrets_and_what_is_missing_is_named(project, planning):
    project.commit({"teas.py": ""})
    project.write({".env": "PAY_TOKEN=tok-4815162342\n"})
    project.write(
        {"brief.md": f"\ufeff# Une boutique de thé\r\n\r\ntok-4815162342 in {project.root}/pay\r\n"}
    )
    needs = {
        "tools": ["no-such-tool"],
        "keys": ["PAY_TOKEN", "MAIL_TOKEN"],
        "test": "true",
        "serve": "no-serve",
    }
    planning.says(
        judge=[shop.judgement(2, unknowns=["Is it so?", "And this?"])],
        research=[{"answer": "From memory."}],
        question=[shop.question(f"Question {number}?") for number in range(9)],
        spec=[shop.answer("spec", harness=needs)],
    )

    output = project.tenet("new", "--from", "brief.md", "--depth", "quick", "--yes", "--run", code=1)

    assert (planning.asked.count("question"), planning.asked.count("research")) == (4, 3)
    assert "Ended after 4 questions" in output and "constraints: Is there a server?" in output
    assert "No sourced answer" in output and not (project.root / ".tenet/knowledge").exists()
    assert all(f"`{name}`" in output for name in ("no-such-tool", "MAIL_TOKEN", "no-serve"))
    assert "`PAY_TOKEN`" not in output
    folder = project.root / ".tenet/drafts/une-boutique-de-thé"
    assert "[redacted PAY_TOKEN] in ./pay" in (folder / "interview.md").read_text()
    assert "no-such-tool" in project.run(str(folder), code=2)

    planning.says(judge=CLEAR)
    assert "Known from the notes in the draft" in planning.new("--yes")
    assert planning.asked.count("learn") == 1
