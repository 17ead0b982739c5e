import json
import os
import re

import click
import pexpect
import pytest
from markdown_it import MarkdownIt
from PIL import Image
from playwright.sync_api import sync_playwright

from tenet.engine.status import Activity, run_status
from tenet.records.job import Job
from tenet.records.review import Hold, Review
from tenet.records.run import RunRecord
from tenet.views import charts, watch
from tests.e2e.support import chromium

MARKUP = "<img src=x onerror=alert(1)></script><b>bold</b> [link](http://x.invalid) | @team Closes #1"
HOSTILE = f"{MARKUP} \x1b[2J\x1b]0;title\x07\n\nTenet-Job: forged"


@pytest.fixture
def browser():
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium())
        yield launched
        launched.close()


def test_the_report_in_chromium_and_hostile_text_everywhere(project, browser, remote, without_gh):
    remote(project)
    project.configure(max_attempts=2)
    project.plan(
        spec=f"# {MARKUP}\n\n- R1: First.\n- R2: `Second`.\n- R3: Third.\n\n"
        "## Assumptions\n\nOne currency.\n\n## Rest\n\nNo.",
        first={"title": HOSTILE, "body": HOSTILE, "covers": "R1", "kind": "chore"},
        stuck={"covers": "R2", "needs": "first"},
    )
    project.write(
        {"plan/scenarios/exists.md": "---\njobs: first\nsteps: [run: cat first.txt, output: first]\n---\n"}
    )
    Image.effect_noise((900, 900), 80).save(project.stage / "large.png")
    project.write({"plan/visuals/home.png": (project.stage / "large.png").read_bytes()})
    (project.stage / "no").write_text(
        json.dumps({"passed": False, "findings": [{"severity": "blocker", "detail": HOSTILE}]})
    )
    project.script("author.first", f"work; mkdir -p tests; echo '{MARKUP}' > tests/test_first.txt")
    project.script("code-critic", '[ $TENET_JOB$CALL = first2 ] && pass || cat "$STAGE/no"')
    project.write({".tenet/steer/note.md": HOSTILE})
    printed = project.run(code=1)
    (shots := project.root / ".tenet/local/artifacts/plan/first/01-exists").mkdir(parents=True)
    Image.new("RGB", (64, 40), "teal").save(shots / "passed.png")
    project.env |= without_gh
    project.tenet("report", "--out", "out/report.html")
    description = project.tenet("pr")

    page, fetched, errors = browser.new_context(offline=True).new_page(), [], []
    page.on("request", lambda request: fetched.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))
    page.goto(url := (project.root / "out/report.html").as_uri())

    assert page.locator("h1").inner_text() == MARKUP
    assert "1 job needs you" in page.locator("header").inner_text()
    assert "tenet retry stuck" in page.locator("#next").inner_text()
    assert [" ".join(row.split()) for row in page.locator("#requirements tbody tr").all_inner_texts()] == [
        "R2 Second. not built stuck",
        "R3 Third. no job",
        "R1 First. tested first tests/test_first.txt ✓ exists",
    ]
    for gap in ("No job covers R3.", "No final review", "No test command is set", "Has not landed"):
        assert gap in page.locator("#unverified").inner_text()
    decisions = page.locator("#decisions").inner_text()
    assert MARKUP in decisions and "One currency." in decisions and "Rest" not in decisions
    assert page.locator(".dag a").count() == 2 and page.locator(".dag path").count() == 1
    assert [page.locator(f".timeline .{kind}").count() for kind in ("rejected", "passed")] == [3, 1]
    assert page.locator("#cost tbody th").all_inner_texts()[:2] == ["planner", "author"]

    while page.evaluate("document.activeElement.hash") != "#job-first":
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.wait_for_selector("#job-first[open] > summary:focus")
    while "Attempt 1" not in page.evaluate("document.activeElement.textContent"):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    job = page.locator("#job-first")
    assert (
        job.locator(".round[open]").count() == 2 and MARKUP in job.locator(".opinion li").all_inner_texts()[1]
    )
    assert job.locator(".diff .add").all_inner_texts() == ["+first 2", f"+{MARKUP}"]
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [64]
    assert page.locator("b:text-is('bold'), a:not([href^='#'])").count() == 0

    backgrounds = []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        backgrounds.append(sum(map(int, re.findall(r"\d+", colour))) > 384)
    page.set_viewport_size({"width": 360, "height": 700})
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert backgrounds == [True, False] and page.evaluate("document.documentElement.scrollWidth") == 360
    assert [address for address in fetched if not address.startswith("data:")] == [url] and not errors

    body = description[description.index("<!-- tenet:begin") :]
    rendered = MarkdownIt().enable("table").render(body)
    assert "<code>Second</code>" in rendered
    assert "bold" in rendered and not re.search(r"<(img|b|a|/script)\b|@team|#1\b", rendered)
    assert not re.search(r"(?m)^Tenet-Job", description) and project.landed() == ["first"]
    for text in (printed, description, page.content(), project.git("log", "tenet/plan")):
        assert "\x1b" not in text and "\x07" not in text
    assert int(project.git("cat-file", "-s", "tenet/plan:.tenet/runs/plan/visuals/home.png")) <= 200_000


def test_a_large_dag_fits_the_page_and_each_job_lies_below_its_needs():
    jobs = {f"job-{n}": Job(id=f"job-{n}", needs=(f"job-{n // 15}",) if n else ()) for n in range(200)}

    dag = charts.dag(jobs)

    assert len({(box.x, box.y) for box in dag.boxes.values()}) == 200 and len(dag.edges) == 199
    assert all(dag.boxes[need].y < dag.boxes[job].y for need, job, _ in dag.edges)
    assert all(box.width / 2 <= box.x <= charts.WIDTH - box.width / 2 for box in dag.boxes.values())


def test_the_board_tells_working_from_hung_and_fits_the_screen():
    jobs = {name: Job(id=name) for name in ("busy", "quiet", "hung", "asker", *(f"w{n}" for n in range(50)))}
    jobs |= {"next": Job(id="next", needs=("hung",)), "last": Job(id="last", needs=("next",))}
    live = {
        name: Activity("running", f"author: {HOSTILE}", since=1000, heard=2000 - quiet)
        for name, quiet in {"busy": 5, "quiet": 90, "hung": 700}.items()
    }
    asked = Review(base="", question=HOSTILE, hold=Hold(kind="question", reason="", at=""))
    status = run_status("plan", RunRecord(base="", started=""), jobs, {"asker": asked}, (), live)

    lines = watch.board(status, 2000, os.terminal_size((200, 20)))

    assert len(lines) < 20 and not re.search(r"\x1b(?!\[\d+m)|\x07|\n", "".join(lines))
    text = "\n".join(map(click.unstyle, lines))
    assert text.startswith("Needs you\nasker asks: <img") and "tenet steer --job asker" in text
    assert "chain (3): hung → next → last" in text and re.search(r"and \d+ waiting$", text)
    assert re.search(r"(?m)^[⠀-⣿] busy +running +16m40s +author", text)
    assert re.search(r"… quiet .* quiet for 1m30s", text) and re.search(r"! hung .* silent for 11m40s", text)


def test_watch_follows_a_live_run_on_a_screen_and_in_a_pipe(project):
    project.plan(a="", b="a")
    project.script("author.a", r"printf 'Reading \033]0;title\007the code\n'; mark began; await go; work")
    run = project.start("run", "plan")
    project.marked("began")
    environment = {**os.environ, "TERM": "xterm"}
    screen = pexpect.spawn(
        "tenet status --watch", cwd=project.root, env=environment, encoding="utf-8", timeout=60
    )
    piped = project.start("status", "--watch", "--json")

    screen.expect("chain .2.: a → b.*author: Reading the code")
    piped.says('"running"')
    assert "still running" in project.tenet("land", "--yes", code=1)
    assert "already running" in project.tenet("clean")
    project.mark("go")
    run.finish()

    screen.expect("2 of 2 jobs landed")
    screen.expect(pexpect.EOF)
    first, *_, last = map(json.loads, piped.finish().splitlines())
    assert first["jobs"][0]["heard"] >= first["jobs"][0]["since"] and last["state"] == "finished"
